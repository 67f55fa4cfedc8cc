"""Tells which charts, kustomizations and clusters may share a cluster with a pod that is rendered apart from them."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property

from qoslint.model.folders import Words, place_of, shared_depth, words_in
from qoslint.model.scope import Part
from qoslint.model.scope_id import ScopeId
from qoslint.model.workload import Manifest

Home = ScopeId | str  # a render, or a plain file


def home_of(part: Part, manifest: Manifest) -> Home:
    return part.id if part.id.is_rendered else manifest.declaration.span.path


class Neighbours:
    """Two homes that have the same workload are alternatives, like the overlays `prod` and `dev` of one base."""

    def __init__(self, parts: Sequence[Part]) -> None:
        self._parts = parts
        self._apart: dict[ScopeId, set[Home]] = {}

    def may_share_a_cluster(self, source: ScopeId, home: Home) -> bool:
        if source not in self._apart:
            self._apart[source] = set(self._find_apart(source))
        return home not in self._apart[source]

    def _find_apart(self, source: ScopeId) -> Iterator[Home]:
        """From each set of alternatives, yields all but the source itself, or else all but the most like it in name."""
        for homes in self._alternatives:
            likeness = {each: (each == source, len(self._words[each] & self._words[source])) for each in homes}
            best = max(likeness.values())
            yield from (each for each in homes if likeness[each] < best)

    @cached_property
    def _alternatives(self) -> set[frozenset[Home]]:
        homes: dict[Hashable, set[Home]] = defaultdict(set)
        for part in self._parts:
            homes[part.id.source, part.id.path].add(part.id)  # one chart with other values
            for manifest in part.contents.manifests:
                for key in _keys_of(part, manifest):
                    homes[key].add(home_of(part, manifest))
        return {frozenset(each) for each in homes.values() if len(each) > 1}

    @cached_property
    def _words(self) -> dict[Home, Words]:
        homes = {home_of(part, each) for part in self._parts for each in part.contents.manifests}
        homes.update(part.id for part in self._parts if part.id.is_rendered)
        places = {each: place_of(each) if isinstance(each, str) else each.place for each in homes}
        depth = shared_depth(list(places.values()))
        return {home: words_in(place[depth:]) for home, place in places.items()}


def _keys_of(part: Part, manifest: Manifest) -> Iterator[Hashable]:
    """An overlay may move a workload to another namespace, and may rename it too. Its base stays the same."""
    yield manifest.ref.kind, manifest.ref.name
    if part.lists_its_files and part.trace:
        yield part.trace().move(manifest.pod.span)
