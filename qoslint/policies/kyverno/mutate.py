"""A policy's `mutate` rules. Mirrors pkg/engine/handlers/mutation."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from qoslint.cel import CannotEvaluateError
from qoslint.model.span import Span
from qoslint.model.written import written_at
from qoslint.policies import relevance
from qoslint.policies.defaults import template_route
from qoslint.policies.engine import CannotTell, Changed, Json, Refused, Request
from qoslint.policies.kyverno.anchored_patches import without_anchors
from qoslint.policies.kyverno.conditions import conditions_hold
from qoslint.policies.kyverno.errors import RuleError
from qoslint.policies.kyverno.patterns import Anchor, read_key
from qoslint.policies.kyverno.queries import MissingKeyError, charge_for
from qoslint.policies.kyverno.rule import Rule
from qoslint.policies.kyverno.scalars import fits, is_same
from qoslint.policies.kyverno.selection import when
from qoslint.policies.kyverno.variables import Context
from qoslint.policies.patches import MERGE_KEYS, PatchError, apply_json_patch, strategic_merge
from qoslint.policies.values import children, get, items, mapping, text
from qoslint.syntax.documents import single
from qoslint.syntax.scalars import scalar
from qoslint.syntax.tree import Node

_KEYS = ("patchStrategicMerge", "patchesJson6902", "foreach")
_OTHER_KEYS = ("list", "order", "context", "preconditions", "mutateExistingOnPolicyUpdate", "targets")
# A variable that stands for a whole spec, for containers, or for the start of a path.
_OPEN_ENDED = re.compile(r"""(?:spec|template|ontainers)\)?": \[?"\{\{|path\\?"?: [\\"']*(?:/spec/)?\{\{""")
_LABEL_PATH = re.compile(r"/(?:labels|annotations)/([\w.~-]+)")


def matters(rule: Json) -> bool:
    """A patch may also take a whole container, or a field's name, from a variable."""
    mutation = mapping(rule, "mutate")
    patches = list(_patches_in(mutation))
    is_unusual = not patches and mutation.keys() - _OTHER_KEYS
    literals = [get(each, "variable", "value") for each in items(rule, "context")] if patches else []
    if _OPEN_ENDED.search(json.dumps(patches)):
        return True
    return relevance.may_change_pods([_without_replaced_images(patches), literals, mutation if is_unusual else None])


def _patches_in(owner: Json) -> Iterator[object]:
    yield from filter(None, (get(owner, key) for key in ("patchStrategicMerge", "patchesJson6902", "lost")))
    for loop in items(owner, "foreach"):
        yield from _patches_in(mapping(loop))


def _without_replaced_images(part: Any) -> Any:
    """Drops the images that are set on existing containers. Any other image in a patch means a new container."""
    if isinstance(part, list):
        return [_without_replaced_images(item) for item in part]
    if not isinstance(part, dict):
        return part
    exists = any(read_key(key)[0] in (Anchor.CONDITION, Anchor.GLOBAL) for key in part)
    exists = exists or re.fullmatch(r"\{\{\s*element[0-9]*\.name\s*\}\}", str(part.get("name"))) is not None
    return {key: _without_replaced_images(part[key]) for key in part if not (exists and read_key(key)[1] == "image")}


def labels_set(part: object) -> Iterator[str]:
    """Lists the keys of the labels and annotations in the patches of a rule."""
    if isinstance(part, str):
        yield from (key.replace("~1", "/") for key in _LABEL_PATH.findall(part))
    for key, value in part.items() if isinstance(part, dict) else ():
        if read_key(key)[1] in ("labels", "annotations") and isinstance(value, dict):
            yield from (name for anchor, name in map(read_key, value) if anchor in (None, Anchor.ADD))
    for child in children(part):
        yield from labels_set(child)


def mutate(rules: Sequence[Rule], request: Request, *, only_first: bool) -> Changed | Refused | CannotTell | None:
    """After an error in one rule, Kyverno keeps nothing that the policy's other rules did."""
    changed = None
    for rule in rules:
        current = request._replace(object=changed.object) if changed else request
        try:
            answer = _apply_later(rule, request) or _apply_now(rule, current)
        except RuleError as error:
            return error.answer(rule.policy)
        if isinstance(answer, CannotTell):
            return answer
        changed = answer or changed
        if changed and only_first:
            break
    return changed


def _apply_later(rule: Rule, request: Request) -> CannotTell | None:
    """With `targets`, a rule changes objects that exist already, whenever something else triggers it."""
    found = {"kind": request.kind, "namespace": request.namespace_name, "name": request.object["metadata"].get("name")}

    def may_fit(target: Json, key: str) -> bool:
        wanted = text(target, key)
        return not wanted or "{{" in wanted or not isinstance(found[key], str) or fits(wanted, found[key])

    if any(all(may_fit(target, key) for key in found) for target in items(rule.body, "mutate", "targets")):
        return CannotTell("it changes objects after they are created", rule.span)
    return None


def _apply_now(rule: Rule, request: Request) -> Changed | CannotTell | None:
    mutation = mapping(rule.body, "mutate")

    def act(context: Context) -> Changed | None:
        if not get(mutation, "foreach"):
            context.substitute(get(rule.body, "preconditions"))  # Kyverno substitutes in the whole rule, and may fail
        return _changed(_mutate(mutation, request.object, context, 0), request.object, rule.span)

    return None if get(mutation, "targets") else rule.apply(request, act)


def _changed(new: Json, old: Json, span: Span) -> Changed | None:
    return None if new is old or is_same(new, old) else Changed(new, span)


def _mutate(owner: Json, subject: Json, context: Context, depth: int) -> Json:
    if "lost" in owner:
        raise CannotEvaluateError("has a loop in a loop, which Kyverno mishandles for a template", "it")
    if unknown := sorted(owner.keys() - {*_KEYS, *_OTHER_KEYS}):
        raise CannotEvaluateError("is a field of `mutate` that qoslint does not know", f"`{unknown[0]}`")
    for loop in items(owner, "foreach"):
        before, subject = subject, _loop(mapping(loop), subject, context, depth)
        context = context if subject is before else context.with_object(subject)
    if items(owner, "foreach"):
        return subject
    if patch := get(owner, "patchStrategicMerge"):
        return _merge(mapping(context.substitute(patch)), subject, context)
    return _apply_operations(text(owner, "patchesJson6902"), subject, context)


def _loop(loop: Json, subject: Json, context: Context, depth: int) -> Json:
    """A merge moves its item to the front of a list, so Kyverno goes backwards to keep the order."""
    try:
        elements = context.elements_of(loop)
    except MissingKeyError:
        raise context.missing_key(loop["list"], context.span(loop["list"])) from None
    order = text(loop, "order") or ("Descending" if get(loop, "patchStrategicMerge") else "Ascending")
    for index, element in reversed(elements) if order == "Descending" else elements:
        inner = context.with_element(element, index, depth).with_entries(loop)
        is_meant = partial(conditions_hold, get(loop, "preconditions"), inner)
        changed = when(is_meant, partial(_mutate_element, loop, subject, inner, depth + 1))
        subject = changed.object if changed else subject
    return subject


def _mutate_element(loop: Json, subject: Json, context: Context, depth: int) -> Changed | None:
    return _changed(_mutate(loop, subject, context, depth), subject, context.policy.span)


def _merge(anchored: Json, subject: Json, context: Context) -> Json:
    patch = without_anchors(anchored, subject, context.request.budget)
    for key, members in _lists_in(patch):
        if template_route(subject) is None:
            raise CannotEvaluateError("merges a list in a kind whose schema qoslint does not have", "a patch")
        if not all(get(each, MERGE_KEYS[key][0]) for each in members):
            raise CannotEvaluateError(f"has an item of `{key}` without its `{MERGE_KEYS[key][0]}`", "a patch")
    context.request.budget.spend(100)
    return strategic_merge(subject, patch)


def _lists_in(part: object) -> Iterator[tuple[str, list[Any]]]:
    """Finds the lists that are merged item by item."""
    if isinstance(part, dict):
        yield from ((key, each) for key, each in part.items() if key in MERGE_KEYS and isinstance(each, list))
    for child in children(part):
        yield from _lists_in(child)


def _apply_operations(template: str, subject: Json, context: Context) -> Json:
    written = context.substitute(template)
    context.request.budget.spend(2 * len(text(written)))
    root = single(written).root
    if root is None or not isinstance(root.value, list):
        raise CannotEvaluateError("is not a list of operations", "`patchesJson6902`")
    operations = _with_places(root, _placer(template, written, context))
    for operation in operations:
        try:
            subject = apply_json_patch(subject, [mapping(operation)], is_lenient=True)
        except PatchError as error:
            raise RuleError(str(error), context.span(operation)) from None
        if text(operation, "op") == "copy":  # a few copies of copies would make a gigantic object
            charge_for(subject, context.request.budget)
    return subject


def _placer(template: str, written: str, context: Context) -> Callable[[Node], Span]:
    """Finds the place in the policy of a node of the patch. Lines can be counted only in a `|` block."""
    span, source = context.span(template)._replace(length=0), context.policy.source
    lines = source.text.splitlines()[max(span.line - source.line, 0) :]
    context.request.budget.spend(len(lines) // 10)
    first = template.partition("\n")[0]
    is_block = len(lines) > 1 and "|" in lines[0] and lines[1].endswith(first)
    if not is_block or written.count("\n") != template.count("\n"):
        return lambda _: span
    return lambda node: span._replace(line=span.line + node.line, column=len(lines[1]) - len(first) + node.column)


def _with_places(node: Node, place: Callable[[Node], Span]) -> Any:
    if isinstance(node.value, dict):
        return written_at({key: _with_places(each, place) for key, each in node.value.items()}, place(node))
    if isinstance(node.value, list):
        return written_at([_with_places(each, place) for each in node.value], place(node))
    return written_at(scalar(node), place(node))
