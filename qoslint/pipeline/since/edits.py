"""Tells which files and renders a change has touched, for the things whose workloads cannot be compared."""

from collections.abc import Sequence
from functools import cached_property

from qoslint.compare.renames import Renames
from qoslint.model.scope_id import ScopeId
from qoslint.pipeline.plan import Plan
from qoslint.pipeline.since.base import Base
from qoslint.sources.protocol import affected_units
from qoslint.system.files import shown
from qoslint.workspace import Workspace


class Edits:
    """git is asked only when something could not be checked, which in most runs is nothing."""

    def __init__(self, today: Workspace, base: Base, plans: Sequence[Plan], renames: Renames) -> None:
        self._today, self._base, self._plans, self._renames = today, base, plans, renames

    @cached_property
    def files(self) -> set[str]:
        """The paths that were added, deleted or edited. A file that only moved is not among them."""
        repository, revision, back = self._base.repository, self._base.revision, self._renames.reversed()
        listed = (*repository.differing(self._base.commit), *repository.untracked())

        def is_same(path: str) -> bool:
            old, new = back.files.get(path, path), self._renames.files.get(path, path)
            are_files = self._today.is_file(new) and revision.is_file(old)
            return are_files and self._today.read_if_there(new) == revision.read_if_there(old)

        return {path for each in listed if not is_same(path := shown(f"{repository.top}/{each}"))}

    @cached_property
    def reached(self) -> set[ScopeId]:
        """The renders that read a changed file."""
        return {unit.scope for plan in self._plans for unit in affected_units(plan.units, self.files)}

    def is_edited(self, scope: ScopeId) -> bool:
        return any(plan.has_own_edit(scope, self.files) for plan in self._plans)
