"""Reads a repository's history. Nothing here writes to the repository, its index or its work tree."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence

from qoslint.model.record import Record
from qoslint.system.git import GitError, detached_environment, fields, git

# With these, git starts none of the repository's hooks.
_SETTINGS = ("-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}")


class Stored(Record):
    """What a commit or the index has at a path."""

    mode: str
    name: str  # of the object. For a submodule, that is its commit

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")

    @property
    def is_submodule(self) -> bool:
        return self.mode == "160000"


class Repository(Record):
    """A git repository. Its paths are from the top, with forward slashes."""

    top: str
    git_dir: str
    index_file: str = ""  # `git commit --all` gives its hooks another one than the usual

    @classmethod
    def around(cls, folder: str | None = None) -> "Repository":
        """Finds the repository that holds the working directory, or else the submodule in this folder."""
        env = detached_environment() if folder else None
        found = git("rev-parse", "--show-toplevel", "--absolute-git-dir", "--git-path", "index", cwd=folder, env=env)
        top, git_dir, index = os.fsdecode(found).splitlines()
        return cls(os.path.realpath(top), git_dir, os.path.abspath(os.path.join(folder or "", index)))

    def with_submodules(self) -> Iterator["Repository"]:
        """Yields it and each submodule that it ever had. git keeps those by name, which need not be their path."""
        yield self
        for folder, below, files in os.walk(os.path.join(self.git_dir, "modules")):
            if "HEAD" in files:
                below.clear()
                yield Repository(top=self.top, git_dir=folder)

    def run(self, *arguments: str, stdin: bytes = b"") -> bytes:
        own = {"GIT_DIR": self.git_dir, "GIT_WORK_TREE": self.top, "GIT_OPTIONAL_LOCKS": "0"}
        env = detached_environment() | own | ({"GIT_INDEX_FILE": self.index_file} if self.index_file else {})
        return git(*_SETTINGS, *arguments, stdin=stdin, cwd=self.top, env=env)

    def commit(self, revision: str) -> str | None:
        # In two steps, since a suffix would become part of a search such as `:/fix`.
        found = self._answer("rev-parse", "--verify", "--quiet", "--end-of-options", revision)
        return self._answer("rev-parse", "--verify", "--quiet", f"{found}^{{commit}}") if found.isalnum() else None

    def merge_base(self, revision: str) -> str:
        """Returns the merge base, which is empty before the first commit. A GitError says what to fetch."""
        head, other = self.commit("HEAD"), self.commit(revision)
        if not head and revision == "HEAD":
            return ""
        if not other:
            raise GitError(f"this clone does not have that revision; {self._remedy(revision)}")
        # During a merge, the work tree holds what the other branch brought as well.
        heads = [each for each in (head, self.commit("MERGE_HEAD")) if each]
        if base := heads and self._answer("merge-base", other, *heads):
            return base
        if self._is_shallow():
            raise GitError(f"this shallow clone does not reach the merge base; {self._remedy(revision)}")
        raise GitError("it has no commit in common with HEAD")

    def staged_changes(self, commit: str) -> dict[str, Stored | None]:
        """Returns what the commit has at each path where the index has something else."""
        return {path: old for path, old, _ in self._compare("diff-index", "--cached", self._tree(commit))}

    def changes_on_disk(self, commit: str | None = None) -> dict[str, Stored | None]:
        """Returns what the commit, or else the index, has at each tracked path where the disk has something else."""
        rows = self._compare("diff-files") if commit is None else self._compare("diff-index", self._tree(commit))
        # git has not looked into a file whose time stamp has changed, and `git diff` would write its findings down.
        unsure = [path for path, old, mode in rows if old and old.is_file and old.mode == mode and "\n" not in path]
        hashes = dict(zip(unsure, self.hashes_of(unsure), strict=True))
        return {path: old for path, old, _ in rows if old is None or old.name != hashes.get(path)}

    def hashes_of(self, paths: Sequence[str]) -> list[str]:
        """Returns the names that git would store these files under."""
        listing = b"".join(os.fsencode(f"./{path}\n") for path in paths)
        return self.run("hash-object", "--stdin-paths", stdin=listing).decode().split() if paths else []

    def files_in(self, commit: str) -> dict[str, Stored | None]:
        rows = (row.partition("\t") for row in fields(self.run("ls-tree", "-r", "-z", commit)))
        return {path: Stored(mode=facts.split()[0], name=facts.split()[2]) for facts, _, path in rows}

    def contents_of(self, files: Mapping[str, Stored]) -> dict[str, bytes]:
        """Returns the files as a checkout would write them, with their filters and line endings."""
        # git gives each size as it was before the filters, so a random line separates the files.
        separator = os.urandom(16).hex()
        names = {path: path.replace("\n", " ") if each.is_file else "." for path, each in files.items()}
        listing = b"".join(os.fsencode(f"{each.name} {names[path]}\n") for path, each in files.items())
        output = b"\n" + self.run("cat-file", f"--batch={separator}", "--filters", stdin=listing)
        contents = output.removesuffix(b"\n").split(f"\n{separator}\n".encode())[1:]
        if len(contents) != len(files):
            raise GitError("this clone lacks some of that revision's files")
        return dict(zip(files, contents, strict=True))

    def tracked(self) -> set[str]:
        return set(fields(self.run("ls-files", "-z", "--recurse-submodules")))

    def untracked(self) -> list[str]:
        """Lists the untracked files, without those that git ignores."""
        return fields(self.run("ls-files", "-z", "--others", "--exclude-standard"))

    def left_out(self) -> set[str]:
        """Lists what a sparse checkout does not have."""
        skipped = (row[2:] for row in fields(self.run("ls-files", "-z", "-t")) if row.startswith("S "))
        return {path for path in skipped if not os.path.lexists(os.path.join(self.top, path))}

    def renames(self, commit: str, *, staged: bool) -> dict[str, str]:
        """Finds the files that moved since the commit. Unlike `git diff`, this never refreshes the index."""
        options = ("-M", "--diff-filter=R", "--name-status", "--ignore-submodules", "-z")
        found = fields(self.run("diff-index", *options, *(["--cached"] if staged else []), self._tree(commit), "--"))
        return dict(zip(found[1::3], found[2::3], strict=True))

    def _compare(self, *command: str) -> list[tuple[str, Stored | None, str]]:
        """Lists each path that may differ, with what it was and the mode that it has now."""
        name, *what = command
        found = fields(self.run(name, "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none", "-z", *what))
        rows = []
        for facts, path in zip(found[::2], found[1::2], strict=True):
            old_mode, new_mode, old_name, _, status = facts.removeprefix(":").split()
            if status != "U":  # of a file with a merge conflict, the index has no one version
                rows.append((path, Stored(mode=old_mode, name=old_name) if int(old_mode) else None, new_mode))
        return rows

    def _tree(self, commit: str) -> str:
        """Before the first commit, the tree is empty."""
        return commit or self._answer("hash-object", "-t", "tree", "--stdin")

    def _answer(self, *arguments: str) -> str:
        try:
            return self.run(*arguments).decode(errors="replace").strip()
        except (GitError, ValueError):
            return ""

    def _is_shallow(self) -> bool:
        return self._answer("rev-parse", "--is-shallow-repository") == "true"

    def _remedy(self, revision: str) -> str:
        remotes, is_shallow = self._answer("remote").split(), self._is_shallow()
        name = re.split(r"[~^]|@\{", revision)[0].removeprefix("refs/").removeprefix("remotes/")
        remote = next((each for each in remotes if name.startswith(f"{each}/")), None)
        if remote is not None:
            branch = name.removeprefix(f"{remote}/")
            wanted = [f"+{'HEAD' if branch == 'HEAD' else 'refs/heads/' + branch}:refs/remotes/{name}"]
        elif name in ("HEAD", "") or self.commit(name):
            wanted = []
        elif re.fullmatch("[0-9a-f]{7,64}", name):
            wanted = [name if len(name) >= 40 else "+refs/heads/*:refs/remotes/origin/*"]
        elif self.commit(f"origin/{name}"):
            return f"did you mean origin/{revision}?"
        elif re.match(r"tags/|v?[0-9]+\.[0-9]", name):
            wanted = ["tag", name.removeprefix("tags/")]
        else:
            wanted = [f"refs/heads/{name}:refs/heads/{name}"]
        if not remotes or not (wanted or is_shallow):
            return "check its spelling"
        remote = remote or ("origin" if "origin" in remotes else remotes[0])
        return "fetch it with:\n  " + shlex.join(
            ["git", "fetch", *(["--unshallow"] if is_shallow else []), remote, *wanted]
        )
