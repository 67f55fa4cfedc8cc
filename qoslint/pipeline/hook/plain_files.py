"""Compares changed plain files with what they were, for the policies that reach beyond them."""

from collections.abc import Collection
from typing import NamedTuple

from qoslint.model.policy import Policy
from qoslint.model.scope import Contents
from qoslint.model.span import Span, map_spans
from qoslint.pipeline.hook.commit import Commit
from qoslint.pipeline.run import Run
from qoslint.read.manifests import read_bytes as read_manifest
from qoslint.read.objects import ReadOptions
from qoslint.system.files import UnreadableError


class PlainEdits(NamedTuple):
    files: frozenset[str]  # those that hold something to check
    policies: tuple[Policy, ...]  # added, changed or deleted: both as they were and as they are
    is_unknown: bool  # a file is gone, and nothing tells what it held


def compare_plain_files(run: Run, commit: Commit, paths: Collection[str], namespace: str | None) -> PlainEdits:
    before, options = commit.before(paths), run.read_options._replace(namespace=namespace or "default")
    files, policies, is_unknown = set(), [], False
    for path in sorted(paths):
        is_gone = not (run.workspace.exists(path) or run.workspace.is_link(path)) or (
            path not in commit.named and path in commit.untracked
        )
        is_unknown |= is_gone and path not in before
        try:
            data = b"" if is_gone else run.workspace.read(path)
        except UnreadableError:
            files.add(path)  # the check says why
            continue
        now = _read(data, path, options)
        if now.objects or now.others or now.unchecked:
            files.add(path)
        # A file that is named though it has not changed, as under --all-files, counts as new.
        old = _policies(_read(before[path], path, options)) if before.get(path, data) != data else []
        new = _policies(now)
        policies += [each for each in old if each not in new] + [each for each in new if each not in old]
    return PlainEdits(files=frozenset(files), policies=tuple(policies), is_unknown=is_unknown)


def _read(data: bytes, path: str, options: ReadOptions) -> Contents:
    contents = Contents()
    read_manifest(data, path, options, contents)
    return contents


def _policies(contents: Contents) -> list[Policy]:
    """Returns the policies without their places, so that one which only moved within its file has not changed."""
    return [map_spans(defined.policy, lambda _: Span("")) for defined in contents.policies]
