"""The workspace of a commit, or of what is staged. It is the disk, with only the files that differ taken from git."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from qoslint.model.record import Record
from qoslint.system.files import MAX_FILE_BYTES, UnreadableError, relative_to, too_large
from qoslint.workspace import Entry, T, Workspace
from qoslint.workspace.edge import MAX_LINKS

_ABSENT = "no such file or directory"


class StoredFile(Record):
    """A file as git has it."""

    read: Callable[[], bytes]
    is_link: bool = False  # then its contents are where it leads


class _StoredEntry(Record):
    name: str
    path: str
    workspace: Workspace

    def is_dir(self) -> bool:
        return self.workspace.is_folder(self.path)

    def is_file(self) -> bool:
        return self.workspace.is_file(self.path)

    def is_symlink(self) -> bool:
        return self.workspace.is_link(self.path)

    def stat(self) -> None:
        if not self.workspace.exists(self.path):
            raise FileNotFoundError(_ABSENT)


class Revision(Workspace):
    """Whatever git does not track is read from the disk, so a downloaded chart serves every revision."""

    def __init__(
        self,
        disk: Workspace,
        files: Mapping[str, StoredFile | None],
        unlisted: Collection[str] = (),
        also_tracked: Collection[str] = (),
    ) -> None:
        """All paths are absolute, and None in `files` stands for a file or a folder that is not there.

        No folder lists the `unlisted` files, but they can be read by name, since a render may need a generated file.
        """
        super().__init__(disk.edge)
        self._disk, self._files, self._unlisted = disk, files, frozenset(unlisted)
        self._also_tracked = also_tracked
        self._added: dict[str, set[str]] = {}  # the names of stored files and of the folders above them, by folder
        for path in (path for path, file in files.items() if file):
            for folder, name in _steps_up_from(path):
                self._added.setdefault(folder, set()).add(name)
        gone = (*unlisted, *(path for path, file in files.items() if file is None))
        self._may_be_empty = {folder for path in gone for folder, _ in _steps_up_from(path)} - self._added.keys()
        self._replaced_folders = tuple(os.path.join(path, "") for path in files if os.path.isdir(path))
        self._is_empty: dict[str, bool] = {}
        self._has_other_links = any((file and file.is_link) or disk.is_link(path) for path, file in files.items())
        self.unlisted_files_read: set[str] = set()

    def real(self, path: str) -> str:
        if not self._has_other_links or "\0" in path:
            return self._disk.real(path)
        if path not in self._real_paths:
            self._real_paths[path] = self._follow(os.path.join(os.getcwd(), path), [MAX_LINKS])
        return self._real_paths[path]

    def _follow(self, path: str, links_left: list[int]) -> str:
        folder, name = os.path.split(path)
        if folder == path:
            return path
        step = os.path.normpath(os.path.join(self._follow(folder, links_left), name))
        target = self._link_at(step) if links_left[0] else None
        if target is None:
            return step
        links_left[0] -= 1
        return self._follow(os.path.join(os.path.dirname(step), target), links_left)

    def _link_at(self, place: str) -> str | None:
        """Returns where a link leads. The folder of `place` has had its links followed."""
        if file := self._files.get(place):
            return os.fsdecode(file.read()) if file.is_link else None
        return os.readlink(place) if self._is_on_disk(place) and os.path.islink(place) else None

    def _is_on_disk(self, real: str) -> bool:
        """Whether the disk decides what is at this path."""
        return real not in self._files and not real.startswith(self._replaced_folders)

    def read(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes:
        real = self.real(path)
        if self._is_on_disk(real):
            data = self._disk.read(path if self._disk.real(path) == real else real, limit)
        elif (reason := self.refusal(path)) or not (file := self._files.get(real)) or file.is_link:
            raise UnreadableError(reason or _ABSENT)
        elif len(data := file.read()) > limit:
            raise too_large(limit)
        self._read_paths.add(real)
        if real in self._unlisted:
            self.unlisted_files_read.add(real)
        return data

    def derive(self, path: str, function: Callable[[bytes], T]) -> T:
        is_same = not self._has_other_links and self._is_on_disk(real := self.real(path)) and real not in self._unlisted
        return self._disk.derive(path, function) if is_same else super().derive(path, function)

    def entries(self, folder: str) -> Mapping[str, Entry]:
        real = self.real(folder)
        if real not in self._added and real not in self._may_be_empty and self._is_on_disk(real):
            listed = self._disk.entries(real)
            if not any(each.is_symlink() for each in listed.values()):  # what a link leads to may differ here
                return listed
        if reason := self.refusal(folder):
            raise OSError(reason)
        on_disk = self._disk.entries(real) if self._is_on_disk(real) and self._disk.is_folder(real) else {}
        names = {name for name in on_disk if self._is_listed(os.path.join(real, name))}
        return {
            name: _StoredEntry(name, os.path.join(real, name), self) for name in names.union(self._added.get(real, ()))
        }

    def _is_listed(self, place: str) -> bool:
        return place not in self._files and place not in self._unlisted and not self._is_emptied(place)

    def _is_emptied(self, real: str) -> bool:
        """Whether all that the disk has in a folder is missing here. git keeps no empty folder."""
        if real in self._may_be_empty and real not in self._is_empty:
            names = os.listdir(real) if os.path.isdir(real) else ()
            self._is_empty[real] = not any(self._is_listed(os.path.join(real, name)) for name in names)
        return self._is_empty.get(real, False)

    def is_file(self, path: str) -> bool:
        real = self.real(path)
        if file := self._files.get(real):
            return not file.is_link
        return self._is_on_disk(real) and os.path.isfile(real)

    def is_folder(self, path: str) -> bool:
        real = self.real(path)
        return real in self._added or (self._is_on_disk(real) and os.path.isdir(real) and not self._is_emptied(real))

    def is_link(self, path: str) -> bool:
        folder, name = os.path.split(os.path.abspath(path))
        return self._link_at(os.path.join(self.real(folder), name)) is not None

    def exists(self, path: str) -> bool:
        return self.is_file(path) or self.is_folder(path) or self.is_stream(path)

    def is_stream(self, path: str) -> bool:
        return self._disk.is_stream(path)

    def tracked(self, top: str) -> Sequence[str]:
        if top not in self._tracked:
            stored = (*self._also_tracked, *(path for path, file in self._files.items() if file))
            self._tracked[top] = sorted({*self._disk.tracked(top), *(relative_to(top, path) for path in stored)})
        return self._tracked[top]


def _steps_up_from(path: str) -> Iterable[tuple[str, str]]:
    """Yields each folder above a path, with the name in it that leads to the path."""
    folder, name = os.path.split(path)
    while name:
        yield folder, name
        folder, name = os.path.split(folder)
