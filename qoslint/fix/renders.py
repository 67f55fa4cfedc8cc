"""Compares what helm or kustomize made before and after some edits, to find the uses that no rule reads."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from qoslint.fix import uses
from qoslint.fix.source import received
from qoslint.model.finding import Edit, Finding
from qoslint.model.scope_id import ScopeId
from qoslint.syntax.documents import documents
from qoslint.syntax.splitting import split

_CHECKSUM = re.compile(r"[0-9a-f]{8,}")


class FieldChange(NamedTuple):
    document: int
    route: uses.Route
    old: str | None  # None where there is no such field
    new: str | None


class Stray(NamedTuple):
    """A change that the edits were not meant to make."""

    reason: str
    edits: tuple[Edit, ...]  # that may have made it; none if that is unknown
    where: tuple[int, uses.Route] | None = None  # if it may have changed by itself, as a generated password does


def changes(before: str, after: str) -> Iterator[FieldChange]:
    parts = ([part for part, _, _ in split(text, 1)] for text in (before, after))
    for number, (old, new) in enumerate(zip_longest(*parts, fillvalue="")):
        if old != new:
            was, now = _scalars(old), _scalars(new)
            routes = (route for route in was | now if was.get(route) != now.get(route))
            yield from (FieldChange(number, route, was.get(route), now.get(route)) for route in routes)


def _scalars(text: str) -> dict[uses.Route, str]:
    roots = (document.root for document in documents(text) if document.root is not None)
    return {
        route: received(node) for root in roots for route, node in uses.descendants(root) if isinstance(node.value, str)
    }


def strays(before: str, after: str, findings: Sequence[Finding], scope: ScopeId) -> Iterator[Stray]:
    """The findings are all those being fixed, in any scope."""
    edits: dict[tuple[str | None, str | None], list[Edit]] = {}
    for edit in dict.fromkeys(edit for finding in findings if finding.fix for edit in finding.fix.edits):
        edits.setdefault((edit.old, edit.new), []).append(edit)
    renames = [own[0] for own in edits.values() if own[0].is_key]
    matched: dict[tuple[str | None, str | None], list[uses.Route]] = {}
    found = list(changes(before, after))
    for change in found:
        if (change.old, change.new) in edits:
            matched.setdefault((change.old, change.new), []).append(change.route)
        elif not _is_checksum(change) and not any(_is_under(change.route, each, found) for each in renames):
            suspects = (edit for own in edits.values() for edit in own if edit.old in (change.old or ""))
            reason = f"it would also change {uses.dotted(change.route)} in {scope}"
            yield Stray(reason, tuple(suspects), change[:2])
    for texts, routes in matched.items():
        edit = edits[texts][0]
        wanted = uses.asked(findings, edit)[scope]
        if not uses.is_meaningful(edit) and all(uses.role(route, is_key=False) for route in routes):
            wanted = max(wanted, 1)  # a misspelling that is hidden behind another mistake is wrong there too
        if objection := uses.objection(edit, routes, wanted):
            yield Stray(f"in {scope} {objection}", tuple(edits[texts]))


def _is_checksum(change: FieldChange) -> bool:
    """Charts put one in an annotation so that pods restart. It follows from another change."""
    is_hash = all(_CHECKSUM.fullmatch(text or "") for text in (change.old, change.new))
    return is_hash and change.route[-2:-1] in (("annotations",), ("labels",))


def _is_under(route: uses.Route, rename: Edit, found: Sequence[FieldChange]) -> bool:
    """Whether it moved with the key, or was a default that the renamed key now overrides."""
    if rename.old not in route and rename.new not in route:
        return False
    depth = route.index(rename.old if rename.old in route else rename.new)
    if rename.new in ("requests", "limits") and uses.role(route[: depth + 1], is_key=True) != "resources":
        return False
    return any(each.route[: depth + 1] == (*route[:depth], rename.old) for each in found)
