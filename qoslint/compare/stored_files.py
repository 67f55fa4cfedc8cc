"""Turns git's list of differences into the files of a Revision. A submodule stands for the files in it."""

import os
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from qoslint.system.files import UnreadableError, shown
from qoslint.system.git import GitError
from qoslint.system.history import Repository, Stored
from qoslint.system.memo import Memo
from qoslint.workspace import Workspace
from qoslint.workspace.revision import StoredFile


class StoredFiles:
    """What git has where the disk has something else. Paths are absolute."""

    def __init__(self, disk: Workspace, repository: Repository, differences: Mapping[str, Stored | None]) -> None:
        self._disk, self._memo = disk, Memo()
        self.files: dict[str, StoredFile | None] = {}
        self.changed: set[str] = set()  # those, and the submodules that differ and are not checked out
        self.missing_submodules: dict[str, str] = {}  # each with the commit that the clone lacks
        self._add(repository, repository.top, differences)

    def _add(self, repository: Repository, top: str, differences: Mapping[str, Stored | None]) -> None:
        lacks_files = not all(os.path.lexists(os.path.join(top, path)) for path in differences)
        left_out = repository.left_out() if lacks_files and top == repository.top else ()
        # Files with one suffix are read together. That takes few calls of git, and loads no image that is not needed.
        batches: dict[str, dict[str, Stored]] = defaultdict(dict)
        for path, stored in differences.items():
            place = os.path.normpath(os.path.join(top, path))
            if stored and stored.is_submodule:
                self._add_submodule(repository, place, stored.name)
            elif path not in left_out:
                batch = batches[os.path.splitext(path)[1]]
                batch.update({path: stored} if stored else {})
                read = partial(self._read, repository, batch, path)
                self.files[place] = stored and StoredFile(read=read, is_link=not stored.is_file)
                self.changed.add(place)

    def _read(self, repository: Repository, batch: Mapping[str, Stored], path: str) -> bytes:
        try:
            return self._memo.once(id(batch), partial(repository.contents_of, batch))[path]
        except GitError as error:
            raise UnreadableError(f"git cannot give this file: {error}") from None

    def _add_submodule(self, parent: Repository, place: str, commit: str) -> None:
        submodule = None
        if is_there := self._disk.is_repository(place):
            with suppress(GitError):
                submodule = Repository.around(place)
        elif os.path.isdir(place) and not os.listdir(place):
            self.changed.add(place)
            return
        candidates = [submodule] if submodule else parent.with_submodules()
        if not (submodule := next((each for each in candidates if each.commit(commit)), None)):
            self.files[place], self.missing_submodules[shown(place)] = None, commit
            self.changed.add(place)
        elif is_there:
            self._add(submodule, place, dict.fromkeys(submodule.untracked()) | submodule.changes_on_disk(commit))
        else:
            self._add(submodule, place, submodule.files_in(commit))
