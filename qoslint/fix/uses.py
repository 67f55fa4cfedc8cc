"""Finds every use of a value that is written once, since an edit must be right for them all."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from qoslint.model.finding import Edit, Finding
from qoslint.model.quantity import QuantityError, parse
from qoslint.model.scope_id import ScopeId
from qoslint.model.spelling import excerpted
from qoslint.syntax.documents import documents
from qoslint.syntax.tree import Node, Route, descendants

_SIDES = ("request", "requests", "limit", "limits")
_HOLDERS = ("hard", "overhead", "podFixed", "default", "defaultRequest", "min", "max", "annotations")
_MOST_STEPS = 5


def dotted(route: Route) -> str:
    text = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in route[-_MOST_STEPS:])
    return excerpted(text.removeprefix("."), 100)


def _may_have_aliases(text: str) -> bool:
    return "*" in text and "&" in text and re.search(r"(?<![^\s\[{,:])\*[\w-]", text) is not None


def routes_by_place(text: str) -> dict[tuple[int, int, bool], list[Route]]:
    """Maps each scalar (line, column, whether it is a key) to its uses, in the documents that have aliases."""
    found: dict[tuple[int, int, bool], list[Route]] = {}
    for route, node in _nodes(text, _may_have_aliases):
        if isinstance(route[-1], str):
            found.setdefault((node.key_line, node.key_column, True), []).append(route)
        if isinstance(node.value, str):
            found.setdefault((node.line, node.column, False), []).append(route)
    return found


def neighbours(text: str, key: str) -> dict[tuple[int, int], set[str]]:
    """Maps each place where this key is written to the keys beside it."""
    found: dict[tuple[int, int], set[str]] = {}
    for _, node in _nodes(text, lambda part: key in part):
        if isinstance(node.value, dict) and (own := node.value.get(key)):
            found.setdefault((own.key_line, own.key_column), set()).update(node.value)
    return found


def _nodes(text: str, matters: Callable[[str], bool]) -> Iterator[tuple[Route, Node]]:
    """Yields the nodes of a file, and those of YAML in its blocks of text, such as patches and Argo CD's values."""
    if not (nodes := _parse(text, matters)):
        return
    yield from nodes
    lines = text.split("\n")
    blocks = {node.line: node.value for _, node in nodes if isinstance(node.value, str) and "\n" in node.value}
    for line, value in blocks.items():
        if matters(value):
            written = lines[line : line + value.rstrip("\n").count("\n") + 1]
            yield from _parse("\n" * line + "\n".join(written), matters)


def _parse(text: str, matters: Callable[[str], bool]) -> list[tuple[Route, Node]]:
    roots = (each.root for each in documents(text, lambda _, part: not matters(part))) if matters(text) else ()
    return [each for root in roots if root is not None for each in descendants(root)]


def measure(name: str | int) -> str | None:
    """Guesses from a key's name whether its quantity is cpu or bytes."""
    word = str(name).lower()
    return "cpu" if "cpu" in word else "bytes" if re.search(r"mem|storage|hugepages|sizelimit", word) else None


def role(route: Route, *, is_key: bool) -> str | None:
    """Says what a use is for, or None if that is unknown. Uses with the same role need the same spelling."""
    *_, above, holder, name = map(str, ("", "", *route))
    if is_key:
        return "resources" if holder.lower().endswith("resources") else above if holder.isdigit() else holder
    is_sizing = holder in _HOLDERS or (holder in _SIDES and above.lower().endswith("resources"))
    return measure(name) if is_sizing or (holder, name) == ("emptyDir", "sizeLimit") else None


def is_meaningful(edit: Edit) -> bool:
    """Whether Kubernetes takes the old text, so that some use may mean just what it says."""
    try:
        parse(edit.old)
    except QuantityError:
        return False
    return not edit.is_key


def asked(findings: Iterable[Finding], edit: Edit) -> Counter[ScopeId]:
    """Counts, by scope, the uses for which findings ask for this change. Two rules may ask for the same use."""
    by_object: dict[tuple[ScopeId, object], Counter[str]] = {}
    for finding in findings:
        times = sum(each.old == edit.old and each.new == edit.new for each in finding.fix.edits) if finding.fix else 0
        by_object.setdefault((finding.scope, finding.object), Counter())[finding.rule] += times
    totals: Counter[ScopeId] = Counter()
    for (scope, _), by_rule in by_object.items():
        totals[scope] += max(by_rule.values())
    return totals


def objection(edit: Edit, routes: Sequence[Route], wanted: int | None) -> str | None:
    """Says why the edit is wrong for one of these uses. Findings ask for it in `wanted` of them, if that is known."""
    if wanted is not None and len(routes) <= wanted:
        return None
    roles = [role(route, is_key=edit.is_key) for route in routes]
    if len(routes) > 1 and None in roles:
        return f"it is also used as {dotted(routes[roles.index(None)])}"
    if other := next((route for route, its in zip(routes, roles, strict=True) if its != roles[0]), None):
        return f"it is used both as {dotted(routes[0])} and as {dotted(other)}"
    if wanted is not None and (is_meaningful(edit) or not wanted):
        return "it is also used where no finding asks for this change"
    return None
