"""Decides which requests Kyverno sees, and which of them a rule is meant for. Mirrors pkg/engine/utils/match.go."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from qoslint.cel import CannotEvaluateError, LimitError, PartlyKnown
from qoslint.policies.engine import Json, Request
from qoslint.policies.expressions import ExpressionFailedError, Expressions
from qoslint.policies.kyverno.errors import RuleError
from qoslint.policies.kyverno.scalars import fits, has_wildcard
from qoslint.policies.matching import Test, all_hold, any_holds, selects
from qoslint.policies.values import get, items, mapping, text, updated

T = TypeVar("T")
# The chart's default `resourceFilters`, with Kyverno installed in the namespace that its manual names.
_FILTERED_NAMESPACES = ("kube-system", "kube-public", "kube-node-lease", "kyverno")
_FILTERED_KINDS = ("ReplicaSet",)
_USER_KEYS = ("roles", "clusterRoles", "subjects")
_SELECTORS = ("selector", "namespaceSelector")  # an empty one matches everything
_KEYS = ("kinds", "operations", "name", "names", "namespaces", "annotations", *_SELECTORS)
_VERSION = re.compile(r"v[0-9]+(?:(?:alpha|beta)[0-9]+)?|\*")


def is_filtered(request: Request) -> bool:
    return request.kind in _FILTERED_KINDS or request.namespace_name in _FILTERED_NAMESPACES


def when(is_meant: Test, apply: Callable[[], T | None]) -> T | None:
    """Applies a rule if it is meant for the request. A doubt about that is raised only if the rule would act."""
    try:
        if not is_meant():
            return None
    except LimitError:
        raise
    except CannotEvaluateError:
        with suppress(RuleError):
            if apply() is None:
                return None
        raise
    return apply()


def surely_matches(expressions: Expressions, request: Request, inputs: Json) -> bool:
    """Evaluates the `matchConditions` of a webhook or an exception. What comes of an error there is not known."""
    try:
        return expressions.matches(request, inputs)
    except ExpressionFailedError as failure:
        raise CannotEvaluateError(str(failure.error)) from None


def filters_of(block: Json) -> list[Json]:
    """Lists the filters of a `match` or an `exclude`. The oldest form is itself one."""
    return items(block, "any") or items(block, "all") or [block]


def kinds_of(block: Json) -> list[str]:
    return [text(kind) for each in filters_of(block) for kind in items(each, "resources", "kinds")]


def kind_fits(selector: str, request: Request) -> bool:
    wanted = split_kind(selector)
    return all(map(fits, wanted, (request.group, request.version, request.kind, "")))


def split_kind(selector: str) -> tuple[str, ...]:
    """Returns the group, the version, the kind and the subresource. Mirrors ParseKindSelector."""
    *start, last = selector.split("/")
    parts = [*start, *last.split(".")]
    if len(parts) in (2, 3) and _VERSION.fullmatch(parts[0]) and not (parts[0] == "*" and parts[1].islower()):
        return ("*", *parts, "")[:4]
    return ("*", "*", *parts, "")[:4] if len(parts) < 3 else (*parts, "")[:4]


def rule_matches(rule: Json, request: Request) -> bool:
    match, exclude = mapping(rule, "match"), mapping(rule, "exclude")
    return all_hold((lambda: block_matches(match, request), lambda: not block_matches(exclude, request)))


def block_matches(block: Json, request: Request, ignored: Iterable[str] = ()) -> bool:
    combine = any_holds if items(block, "any") else all_hold
    return combine(partial(_filter_matches, each, request, tuple(ignored)) for each in filters_of(block))


def _filter_matches(criteria: Json, request: Request, ignored: tuple[str, ...]) -> bool:
    """An empty filter matches nothing."""
    resources = mapping(criteria, "resources")
    request.budget.spend(5 + sum(len(each) for each in resources.values() if isinstance(each, list)))
    keys = [key for key in resources if resources[key] or (key in _SELECTORS and resources[key] is not None)]
    tests: list[Test] = [partial(_has, key, resources, request) for key in keys if key not in ignored]
    if any(get(criteria, key) for key in _USER_KEYS):
        tests.append(_is_user)
    return bool(tests) and all_hold(tests)


def _is_user() -> bool:
    raise CannotEvaluateError("depends on who makes the request", "it")


def _has(key: str, resources: Json, request: Request) -> bool:
    if key not in _KEYS:
        raise CannotEvaluateError("is a field of `match` that qoslint does not know", f"`{key}`")
    if key == "selector":
        return label_selector_fits(mapping(resources, key), request.object)
    if key == "namespaceSelector":
        return request.kind != "Namespace" and label_selector_fits(mapping(resources, key), request.namespace)
    if key == "annotations":
        return _entries_fit(mapping(resources, key), mapping(request.object, "metadata", "annotations"))
    wanted = [text(resources, key)] if key == "name" else [text(each) for each in items(resources, key)]
    if key == "kinds":
        return any(kind_fits(each, request) for each in wanted)
    if key == "operations":
        return "CREATE" in wanted
    if key == "namespaces":
        return any(fits(each, request.namespace_name) for each in wanted)
    return any_holds(partial(_name_fits, each, mapping(request.object, "metadata")) for each in wanted)


def _name_fits(wildcard: str, metadata: Json) -> bool:
    """Of the name of a controller's pod only the start is known, which is the controller's own name and a hyphen."""
    if isinstance(name := metadata.get("name"), str):
        return fits(wildcard, name)
    start = prefix if isinstance(prefix := metadata.get("generateName"), str) else ""
    if wildcard.endswith("*") and fits(wildcard, start):
        return True
    literal = re.split(r"[*?]", wildcard)[0]
    if not (literal.startswith(start) or (start.startswith(literal) and literal != wildcard)):
        return False
    raise CannotEvaluateError("is selected by its name, which is made up when it is created", "the pod")


def label_selector_fits(selector: Json, subject: Json) -> bool:
    """Unlike Kubernetes' own, its `matchLabels` may have wildcards."""
    labels = mapping(selector, "matchLabels")
    wild = {key: labels[key] for key in labels if has_wildcard(key + text(labels, key))}
    exact = updated(selector, {"matchLabels": updated(labels, dict.fromkeys(wild))})
    return all_hold(
        (lambda: selects(exact, subject), lambda: _entries_fit(wild, mapping(subject, "metadata", "labels")))
    )


def _entries_fit(wanted: Json, entries: Json) -> bool:
    def has_entry(key: str) -> bool:
        if not has_wildcard(key):
            return get(entries, key) is not None and fits(text(wanted, key), text(entries, key))
        names = (name for name in entries if fits(key, name))
        is_found = any_holds(partial(_value_fits, text(wanted, key), entries, name) for name in names)
        if not is_found and isinstance(entries, PartlyKnown):
            raise CannotEvaluateError("may or may not be set", f"`{key}`")
        return is_found

    return all_hold(partial(has_entry, key) for key in wanted)


def _value_fits(wildcard: str, entries: Json, name: str) -> bool:
    return fits(wildcard, text(entries, name))
