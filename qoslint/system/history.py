"""Reads a repository's history. Nothing here writes to the repository, its index or its work tree."""

import os
import re
import shlex
from collections.abc import Iterable
from typing import NamedTuple

from qoslint.system.git import GitError, detached_environment, fields, git

# With these, work on an index of our own leaves nothing in the repository, and starts none of its hooks.
_SETTINGS = ("core.splitIndex=false", "core.fsmonitor=false", f"core.hooksPath={os.devnull}")
_WHOLE_TREE = ("core.sparseCheckout=false", "index.sparse=false")


class Repository(NamedTuple):
    """A git repository. Its paths are from the top, with forward slashes."""

    top: str
    git_dir: str

    @classmethod
    def around(cls, folder: str | None = None) -> "Repository":
        """Finds the repository that holds the working directory, or else the submodule in this folder."""
        env = detached_environment() if folder else None
        found = git("rev-parse", "--show-toplevel", "--absolute-git-dir", cwd=folder, env=env)
        top, _, git_dir = os.fsdecode(found).rstrip("\r\n").partition("\n")
        return cls(os.path.realpath(top), git_dir)

    def run(self, *arguments: str, stdin: bytes = b"", index: str | None = None) -> bytes:
        own = {"GIT_DIR": self.git_dir, "GIT_WORK_TREE": self.top, "GIT_OPTIONAL_LOCKS": "0"}
        env = detached_environment() | own | ({"GIT_INDEX_FILE": index} if index else {})
        settings = (word for setting in (*_SETTINGS, *(_WHOLE_TREE if index else ())) for word in ("-c", setting))
        return git(*settings, *arguments, stdin=stdin, cwd=self.top, env=env)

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

    def entries(self, commit: str) -> list[tuple[str, str, str]]:
        """Lists the mode, the object and the path of everything in a commit."""
        rows = (row.partition("\t") for row in fields(self.run("ls-tree", "-r", "-z", commit)))
        return [(facts.split()[0], facts.split()[2], path) for facts, _, path in rows]

    def contents_at(self, revision: str, paths: Iterable[str]) -> dict[str, bytes]:
        """Returns the files as they were. One that the revision lacks is left out."""
        paths = [path for path in paths if "\n" not in path]
        if not paths:
            return {}
        output = self.run("cat-file", "--batch", stdin=b"".join(os.fsencode(f"{revision}:{path}\n") for path in paths))
        found, offset = {}, 0
        for path in paths:
            end = output.index(b"\n", offset)
            *_, kind, size = output[offset:end].split(b" ")
            offset = end + 1
            if size.isdigit():  # otherwise the line ends in "missing"
                if kind == b"blob":
                    found[path] = output[offset : offset + int(size)]
                offset += int(size) + 1
        return found

    def tracked(self) -> set[str]:
        return set(fields(self.run("ls-files", "-z", "--recurse-submodules")))

    def untracked(self) -> list[str]:
        """Lists the untracked files, without those that git ignores."""
        return fields(self.run("ls-files", "-z", "--others", "--exclude-standard"))

    def left_out(self) -> set[str]:
        """Lists what a sparse checkout does not have."""
        skipped = (row[2:] for row in fields(self.run("ls-files", "-z", "-t")) if row.startswith("S "))
        return {path for path in skipped if not os.path.lexists(os.path.join(self.top, path))}

    def renames(self, commit: str) -> dict[str, str]:
        """Finds the files that moved since the commit. Unlike `git diff`, this never refreshes the index."""
        options = ("-M", "--diff-filter=R", "--name-status", "--ignore-submodules", "-z")
        found = fields(self.run("diff-index", *options, commit, "--"))
        return dict(zip(found[1::3], found[2::3], strict=True))

    def differing(self, commit: str) -> list[str]:
        """Lists the tracked paths that may differ from the commit. One that was only touched may be among them."""
        if not commit:
            return sorted(self.tracked())
        return fields(self.run("diff-index", "--name-only", "--no-renames", "--ignore-submodules=dirty", "-z", commit))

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
