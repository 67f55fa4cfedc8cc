"""Holds a deploying object against its whole schema, so that no field is skipped without a word.

A field is applied, is known not to matter, or is listed. A fault that would make qoslint read something else than what
was meant, as a forgotten dash does, is fatal. Any other is listed, and the object is still rendered.
"""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

from qoslint.model.record import Record
from qoslint.model.scope import Gap
from qoslint.model.spelling import closest, excerpted, listed
from qoslint.read.placeholders import has_placeholder
from qoslint.sources.gitops.deployments import Deployment
from qoslint.sources.gitops.objects import FoundObject
from qoslint.sources.placed import Placed

# An example of a field that is applied:
#   "", False, 0     a string, a boolean, a whole number
#   SINGLE, ANY      any single value, and anything at all
#   {"a", "b"}       one of these words
#   [example]        a list
#   {name: example}  a mapping with these fields. OTHERS stands for every other name, and {} is any mapping
Example: TypeAlias = "dict[str, Example] | list[Example] | set[str] | str | bool | int | Harmless | NotApplied | None"

OTHERS = "*"
SINGLE = "a single value"
ANY = None

# Parts that Flux and Argo CD share.
TEXTS: dict[str, Example] = {OTHERS: ""}
LABEL_SELECTOR: Example = {"matchLabels": TEXTS, "matchExpressions": [{"key": "", "operator": "", "values": [""]}]}
PATCH_TARGET: Example = dict.fromkeys(
    ("group", "version", "kind", "name", "namespace", "labelSelector", "annotationSelector"), ""
)


class Harmless(Record):
    """A field that changes no pod."""

    example: Example


class NotApplied(Record):
    """A field that may change pods, and that qoslint does not apply. It is listed if it is set."""

    example: Example = ANY


def harmless(names: str, example: Example = "") -> dict[str, Example]:
    """Returns fields that change no pod. `names` are separated by spaces."""
    return dict.fromkeys(names.split(), Harmless(example))


def find_wrong_fields(found: FoundObject, spec: Example) -> list[Gap]:
    """Compares the object's `spec` with an example of it. After a fatal gap, the object must not be rendered."""
    faults = _compare(found.body.at("spec"), spec, "spec", is_applied=True)
    return [
        found.gap(f"was not rendered: {fault}" if is_fatal else f"was not checked in full: {fault}", at, fatal=is_fatal)
        for fault, at, is_fatal in faults
    ]


def with_field_gaps(results: Sequence[Deployment | Gap], gaps: Sequence[Gap]) -> list[Deployment | Gap]:
    """Adds the gaps that are not fatal to what following gave. Beside a deployment, a gap would stand for all of it."""
    first = next((each for each in results if isinstance(each, Deployment)), None)
    if first is None or not gaps:
        return [*results, *gaps]
    return [first.with_gaps(*gaps) if each is first else each for each in results]


_Fault: TypeAlias = tuple[str, Placed, bool]  # what is wrong, where, and whether that is fatal
_TYPE_NAMES = {dict: "a mapping", list: "a list", bool: "a boolean", int | float: "a number", str | set: "a string"}


def _compare(field: Placed | None, example: Example, key: str, *, is_applied: bool) -> Iterator[_Fault]:
    if field is None or not field.node.value:
        return
    if isinstance(example, NotApplied) and field.data:
        yield f"qoslint does not apply {key}", field, False
    if isinstance(example, Harmless | NotApplied):
        yield from _compare(field, example.example, key, is_applied=False)
    elif example is ANY or has_placeholder(field.string()):
        return
    elif isinstance(example, dict | list) or not field.string():
        yield from _compare_collection(field, example, key, is_applied=is_applied)
    elif isinstance(example, set) and field.string() not in example:
        yield f"{key} is {excerpted(field.string())}, but must be {listed(sorted(example), 'or')}", field, is_applied
    elif example != SINGLE and (written := _type_name(field.data)) != (wanted := _type_name(example)):
        # Text is read as it is spelt, so with quotes it would give the same.
        is_text = isinstance(example, str)
        remedy = "; put it in quotes" if is_text else ""
        yield f"{key} is {written}, but must be {wanted}{remedy}", field, is_applied and not is_text


def _compare_collection(field: Placed, example: Example, key: str, *, is_applied: bool) -> Iterator[_Fault]:
    if isinstance(example, list) and field.items():
        for index, item in enumerate(field.items()):
            yield from _compare(item.at(), example[0], f"{key}[{index}]", is_applied=is_applied)
    elif isinstance(example, dict) and field.entries():
        for name, inner in field.entries().items() if example else ():
            if name in example or OTHERS in example:
                own = example.get(name, example.get(OTHERS))
                yield from _compare(inner.at(), own, f"{key}.{name}", is_applied=is_applied)
            else:
                yield _describe_unknown(name, inner, example, key, is_applied=is_applied)
    else:
        shapes = (field.node.value, example)
        written, wanted = (_type_name(each) if isinstance(each, dict | list) else SINGLE for each in shapes)
        yield f"{key} is {written}, but must be {wanted}", field, is_applied


def _describe_unknown(name: str, field: Placed, known: dict[str, Example], key: str, *, is_applied: bool) -> _Fault:
    meant = closest(name, known, cutoff=0.85)
    if meant is None:
        return f"{excerpted(name)} is not a field of {key} that qoslint knows", field, False
    is_fatal = is_applied and not isinstance(known[meant], Harmless | NotApplied)
    return f"{excerpted(name)} is not a field of {key}; did you mean {meant!r}?", field, is_fatal


def _type_name(value: object) -> str:
    return next(name for each, name in _TYPE_NAMES.items() if isinstance(value, each))
