"""A workspace that ends at the edge of a repository, for the paths that a pull request may choose."""

import os
from collections.abc import Iterable, Mapping, Sequence

from qoslint.system.files import MAX_FILE_BYTES, UnreadableError, is_within
from qoslint.workspace import Entry, Workspace

OUTSIDE = "it leads outside the repository, and no path under `sources` in the config holds it"


class Confined(Workspace):
    """Refuses to read or list a path that, with its links followed, is in none of some folders.

    It also refuses git's own folder, where CI systems keep their token.
    """

    def __init__(self, lower: Workspace, roots: Iterable[str]) -> None:
        super().__init__()
        self._lower, self._roots = lower, tuple(map(lower.real, roots))

    def allows(self, path: str) -> bool:
        if "\0" in path:
            return False
        real = self.real(path)
        inner = (real.removeprefix(root) for root in self._roots if is_within(real, root))
        return any(".git" not in each.lower().split(os.sep) for each in inner)

    def read(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes:
        if not self.allows(path):
            raise UnreadableError(OUTSIDE)
        return self._lower.read(path, limit)

    def entries(self, folder: str) -> Mapping[str, Entry]:
        if not self.allows(folder):
            raise OSError(OUTSIDE)
        return self._lower.entries(folder)

    def disk_path(self, path: str) -> str:
        return self._lower.disk_path(path)

    def disk_prefix(self, real_paths: Iterable[str]) -> str | None:
        return self._lower.disk_prefix(real_paths)

    def real(self, path: str) -> str:
        return self._lower.real(path)

    def tracked(self, top: str) -> Sequence[str]:
        return self._lower.tracked(top)

    def is_file(self, path: str) -> bool:
        return self._lower.is_file(path)

    def is_folder(self, path: str) -> bool:
        return self._lower.is_folder(path)

    def exists(self, path: str) -> bool:
        return self._lower.exists(path)
