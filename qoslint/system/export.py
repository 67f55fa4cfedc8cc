"""A temporary copy of an earlier revision. `git archive` would not do, since it leaves out export-ignore paths."""

import filecmp
import os
import posixpath
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import chdir, contextmanager, suppress
from typing import NamedTuple

from qoslint.system.files import is_within, shown
from qoslint.system.git import GitError
from qoslint.system.history import Repository

_LINK, _SUBMODULE = "120000", "160000"


class Wanted(NamedTuple):
    """What to copy. A repository may be mostly source code, which no run reads."""

    is_input: Callable[[str], bool]  # by a file's name
    markers: tuple[str, ...]  # a folder with a file of such a name is copied whole
    paths: tuple[str, ...]  # files to copy whatever their names, as reports show them


class _Tree(NamedTuple):
    repository: Repository
    commit: str
    prefix: str  # for a submodule, its folder and a slash
    paths: list[str]  # from the top of the outermost repository


@contextmanager
def exported(repository: Repository, commit: str, wanted: Wanted) -> Iterator["Export"]:
    with tempfile.TemporaryDirectory(prefix="qoslint-") as scratch:
        export = Export(repository, commit, os.path.realpath(scratch))
        export.fill(wanted)
        yield export


class Export:
    """It lies as deep in its folder as the repository does on the disk, so relative paths read the same in both.

    Its methods take and give paths as reports show them, and are called from the real working directory.
    """

    def __init__(self, repository: Repository, commit: str, scratch: str) -> None:
        self._repository, self._commit, self._scratch = repository, commit, scratch
        self._root = self.place_of(repository.top)
        self._trees: list[_Tree] = []
        self._links: list[str] = []
        self._copied: set[str] = set()
        self.missing_submodules: dict[str, str] = {}  # each with the commit that the clone lacks
        self.renames: dict[str, str] = {}

    def place_of(self, path: str) -> str:
        """Where the copy has, or would have, a path."""
        return os.path.join(self._scratch, "tree", os.path.splitdrive(os.path.abspath(path))[1].lstrip(os.sep))

    def has(self, path: str) -> bool:
        return os.path.exists(self.place_of(path))

    def lend(self, path: str, *, to: str | None = None) -> None:
        """Adds a file or folder from the disk, unless the revision has its own."""
        place = self.place_of(to or path)
        if os.path.exists(path) and not os.path.lexists(place) and self._make_folder(os.path.dirname(place)):
            if os.path.isdir(path):
                shutil.copytree(path, place, ignore=shutil.ignore_patterns(".git"), ignore_dangling_symlinks=True)
            elif os.path.isfile(path):
                shutil.copyfile(path, place)

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Makes the copy of the working directory the working directory."""
        programs = os.environ.get("PATH", os.defpath)
        os.environ["PATH"] = os.pathsep.join(map(os.path.abspath, programs.split(os.pathsep)))
        try:
            with chdir(self.place_of(".")):
                yield
        finally:
            os.environ["PATH"] = programs

    def fill(self, wanted: Wanted) -> None:
        os.makedirs(os.path.join(self._root, ".git"))  # marks the top, for those who look upward
        top = self._repository.top
        self.lend(os.path.join(top, ".git", "info", "exclude"))
        if self._commit:
            self._list(self._repository, self._commit, "")
            moves = self._repository.renames(self._commit)
            paths = [path for tree in self._trees for path in tree.paths]
            named = {_from(top, path) for path in wanted.paths}
            named |= {old for old, new in moves.items() if new in named}
            inputs = (path for path in paths if path in named or wanted.is_input(posixpath.basename(path)))
            folders = {posixpath.dirname(path) for path in paths if posixpath.basename(path) in wanted.markers}
            self._copy({*inputs, *self._links, *_below(folders, paths)})
            self._copy(set(_below(self._mend_links(), paths)))
            moves |= self._unstaged_moves(moves)
            self.renames = {shown(os.path.join(top, old)): shown(os.path.join(top, new)) for old, new in moves.items()}
        self._make_folder(self.place_of("."))

    def _list(self, repository: Repository, commit: str, prefix: str) -> None:
        tree, absent = _Tree(repository, commit, prefix, []), repository.left_out()
        self._trees.append(tree)
        for mode, name, path in repository.entries(commit):
            if mode == _SUBMODULE:
                self._list_submodule(repository, path, name, f"{prefix}{path}/")
            elif path not in absent:
                tree.paths.append(prefix + path)
                self._links += [prefix + path] * (mode == _LINK)

    def _list_submodule(self, parent: Repository, path: str, commit: str, prefix: str) -> None:
        folder = os.path.join(parent.top, path)
        # git keeps the history of one that was moved or removed under its first path.
        submodule = Repository(parent.top, os.path.join(parent.git_dir, "modules", path))
        if os.path.exists(os.path.join(folder, ".git")):
            with suppress(GitError):
                submodule = Repository.around(folder)
        elif os.path.isdir(folder) and not os.listdir(folder):
            return  # it is not checked out, so neither side has it
        if submodule.commit(commit):
            self._list(submodule, commit, prefix)
        else:
            self.missing_submodules[shown(folder)] = commit

    def _copy(self, chosen: set[str]) -> None:
        """Through an index of our own, so that filters and line endings make the files what a checkout would."""
        for number, (repository, commit, prefix, paths) in enumerate(self._trees):
            fresh = [path for path in paths if path in chosen and path not in self._copied]
            folder, index = os.path.join(self._root, prefix), os.path.join(self._scratch, f"index-{number}")
            if fresh and self._make_folder(folder):
                if not os.path.exists(index):
                    repository.run("read-tree", commit, index=index)
                names = b"".join(os.fsencode(path.removeprefix(prefix)) + b"\0" for path in fresh)
                repository.run("checkout-index", "-f", "-z", "--stdin", f"--prefix={folder}", stdin=names, index=index)
                self._copied.update(fresh)

    def _mend_links(self) -> set[str]:
        """A link into the repository must stay in the copy, and any other leave it. Gives what the former reach."""
        top = self._repository.top
        places = {path: os.path.join(self._root, path) for path in self._links}
        for path, place in places.items():
            if os.path.islink(place) and is_within(os.path.realpath(os.path.dirname(place)), self._scratch):
                written = os.readlink(place)
                target = os.path.normpath(os.path.join(top, os.path.dirname(path), written))
                if os.path.isabs(written) or not is_within(target, top):
                    real = os.path.realpath(target)
                    os.remove(place)
                    os.symlink(self.place_of(real) if is_within(real, top) else target, place)
        return {_from(self._root, os.path.realpath(place)) for place in places.values()}

    def _unstaged_moves(self, known: dict[str, str]) -> dict[str, str]:
        """git knows nothing of a file that was moved without `git add`."""
        top = self._repository.top
        gone: dict[int, list[str]] = defaultdict(list)
        for path in sorted(self._copied - known.keys()):
            if not os.path.lexists(os.path.join(top, path)) and os.path.isfile(old := os.path.join(self._root, path)):
                gone[os.path.getsize(old)].append(path)
        moves = {}
        for path in self._repository.untracked() if gone else ():
            new = os.path.join(top, path)
            with suppress(OSError):
                candidates = gone[os.path.getsize(new)]
                for each in candidates:
                    if each not in moves and filecmp.cmp(os.path.join(self._root, each), new, shallow=False):
                        moves[each] = path
                        break
        return moves

    def _make_folder(self, folder: str) -> bool:
        """Never through a link of the revision's that leads out of the copy."""
        if not is_within(os.path.realpath(folder), self._scratch):
            return False
        os.makedirs(folder, exist_ok=True)
        return True


def _from(top: str, path: str) -> str:
    try:
        relative = os.path.relpath(path, top).replace(os.sep, "/")
    except ValueError:  # on another drive
        return ".."
    return "" if relative == "." else relative


def _below(roots: set[str], paths: Iterable[str]) -> Iterator[str]:
    for path in paths if roots else ():
        above = path
        while above and above not in roots:
            above = posixpath.dirname(above)
        if above in roots:
            yield path
