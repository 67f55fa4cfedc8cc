"""The two versions of the files that are compared."""

import os
from collections.abc import Mapping
from types import MappingProxyType

from qoslint.compare.pairing.renames import Renames
from qoslint.config import FILE_NAMES
from qoslint.config.settings import Settings
from qoslint.model.record import Record
from qoslint.system.files import is_within, shown
from qoslint.workspace import Workspace


class Diff(Record):
    """Its paths are as reports show them."""

    base: Workspace
    head: Workspace
    # Added, edited, moved or deleted. For a hook, only those that start a check. None if any file may differ.
    paths: frozenset[str] | None
    renames: Renames = Renames({})
    label: str = ""  # how the user named the base
    commit: str = ""  # that the label led to
    unchanged: frozenset[str] = frozenset()  # among `paths`: the files that a hook was given though they are the same
    missing_submodules: Mapping[str, str] = MappingProxyType({})  # each with the base's commit, which the clone lacks

    def edited_paths(self) -> frozenset[str]:
        """Returns the paths, less those of the files that have only moved."""
        moves = (move for move in self.renames.files.items() if self._is_same(*move))
        return (self.paths or frozenset()).difference(*moves)

    def _is_same(self, old: str, new: str) -> bool:
        return self.base.read_if_there(old) == self.head.read_if_there(new)

    def changed_config(self, settings: Settings) -> str | None:
        """Returns the run's config file if it is among the paths. One that was deleted counts too."""
        paths = self.paths or ()
        own = settings.config.path
        for path in (shown(self.head.real(own)), own) if own else ():  # it may be a link
            if path in paths:
                return path
        found = (path for path in paths if os.path.basename(path) in FILE_NAMES and settings.options.config is None)
        return next((path for path in found if is_within(".", os.path.dirname(path) or ".")), None)


def name_in_repository(path: str, workspace: Workspace) -> str:
    """Returns a path as reports show it. It may lead into the repository through a link, as /tmp does on macOS."""
    top = workspace.repository_top() or "."
    return shown(path if is_within(path, top) or not is_within(workspace.real(path), top) else workspace.real(path))
