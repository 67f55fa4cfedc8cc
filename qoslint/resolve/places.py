"""Tells in which folder each object is, and what its files are named."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property

from qoslint.model.folders import Folder, Place, Words, folders_down_to, place_of, shared_depth, words_in
from qoslint.model.objects import Declaration, ObjectRef
from qoslint.model.scope import Part
from qoslint.resolve.reach import Naming


class Places:
    """Where the objects of a target are, which decides the policies that they meet."""

    def __init__(self, parts: Sequence[Part]) -> None:
        self._parts, self._place_of = parts, cache(place_of)

    def of(self, part: Part, declaration: Declaration) -> Place:
        if part.id.is_rendered:
            return self._of_render(part)
        return (*self.folder_of(part, declaration), declaration.span.path.rpartition("/")[2])

    def folder_of(self, part: Part, declaration: Declaration) -> Folder:
        if part.id.is_rendered:
            return self._of_render(part)[:-1]
        folder, slash, _ = declaration.span.path.rpartition("/")
        return self._place_of(folder or slash)

    def _of_render(self, part: Part) -> Place:
        return (*self._place_of(part.id.path), part.id.variant) if part.has_folder else ("",)

    @cached_property
    def _workloads(self) -> list[tuple[ObjectRef, Place]]:
        manifests = ((part, it) for part in self._parts for it in part.contents.manifests)
        return [(manifest.ref, self.of(part, manifest.declaration)) for part, manifest in manifests]

    def inhabited(self) -> set[Folder]:
        """Returns the folders that have workloads in or below them."""
        # What was not rendered in full may hold workloads.
        unknown = (self._of_render(part) for part in self._parts if part.id.is_rendered and part.contents.unchecked)
        homes = {place[:-1] for _, place in self._workloads} | {place[:-1] for place in unknown}
        return {folder for home in homes for folder in folders_down_to(home)}

    @cached_property
    def _depth(self) -> int:
        policies = (self.of(part, each.declaration) for part in self._parts for each in part.contents.policies)
        return shared_depth([each for each in (*policies, *(place for _, place in self._workloads)) if each[:-1]])

    @cached_property
    def _words(self) -> dict[ObjectRef | None, Words]:
        names: dict[ObjectRef | None, list[str]] = defaultdict(list)
        for ref, place in self._workloads:
            names[ref] += place[self._depth :]
        return {ref: words_in(each) for ref, each in names.items()}

    def naming(self, part: Part, declaration: Declaration) -> Naming:
        own = words_in(self.of(part, declaration)[self._depth :])
        return Naming(own=own, of_all=self._words.get(declaration.ref, own))
