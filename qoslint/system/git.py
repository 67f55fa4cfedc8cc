"""Asks git about the repository that holds the working directory."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from qoslint.system import process

_TIME_LIMIT_SECONDS = 120
# git sets these for its hooks. They would turn any other git that is started from there to the user's repository.
_REPOSITORY_VARIABLES = frozenset(
    "GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_COMMON_DIR GIT_DIR GIT_GRAFT_FILE GIT_IMPLICIT_WORK_TREE GIT_INDEX_FILE "  # noqa: SIM905
    "GIT_OBJECT_DIRECTORY GIT_PREFIX GIT_SHALLOW_FILE GIT_WORK_TREE".split()
)


class GitError(Exception):
    """git is missing, or refused. Its text is git's own reason."""


class ChangedPath(NamedTuple):
    status: str  # git's letter: A, D, M, T or U. A rename is a deletion and an addition.
    path: str  # from the top of the work tree


def git(*arguments: str, stdin: bytes = b"", cwd: str | None = None, env: Mapping[str, str] | None = None) -> bytes:
    try:
        done = process.run(["git", *arguments], timeout=_TIME_LIMIT_SECONDS, cwd=cwd, env=env, stdin=stdin)
    except process.ToolError as error:
        raise GitError(str(error)) from None
    if done.code:
        reason = done.stderr.strip().partition("\n")[0].removeprefix("fatal: ")
        raise GitError(reason or f"git {arguments[0]} ended with exit code {done.code}")
    return done.stdout


def detached_environment() -> dict[str, str]:
    """Returns the environment for a program that must not touch the index of the commit being made."""
    return {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}


def top_level() -> str | None:
    """Returns the work tree's folder, or None outside one, and without git."""
    try:
        return os.path.normpath(os.fsdecode(git("rev-parse", "--show-toplevel").rstrip(b"\r\n")))
    except GitError:
        return None


def fields(output: bytes) -> list[str]:
    """Splits what a command prints under -z."""
    return [os.fsdecode(field) for field in output.split(b"\0")[:-1]]


def changes(*what: str) -> list[ChangedPath]:
    """Lists the changed paths. `what` tells `git diff` what to compare, as in `--cached`."""
    found = fields(git("-c", "diff.relative=false", "diff", "--name-status", "--no-renames", "-z", *what, "--"))
    return list(map(ChangedPath, found[::2], found[1::2]))


def contents_at(revision: str, paths: Sequence[str]) -> dict[str, bytes]:
    """Returns the files as they were, by path from the top. One that the revision lacks is left out."""
    paths = [path for path in paths if "\n" not in path]
    if not paths:
        return {}
    output = git("cat-file", "--batch", stdin=b"".join(os.fsencode(f"{revision}:{path}\n") for path in paths))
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
