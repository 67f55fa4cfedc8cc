"""Compares changed plain files with what they were, for the policies that reach beyond them."""

from collections.abc import Collection
from typing import NamedTuple

from qoslint.model.policy import Policy
from qoslint.model.policy_changes import differing_policies, policies_of
from qoslint.model.scope import Contents
from qoslint.pipeline.hook.commit import Commit
from qoslint.pipeline.run import Run
from qoslint.read.manifests import read_bytes as read_manifest
from qoslint.read.objects import ReadOptions
from qoslint.system.files import UnreadableError


class PlainEdits(NamedTuple):
    files: frozenset[str]  # those that hold something to check
    policies: tuple[Policy, ...]  # added, changed or deleted: both as they were and as they are
    policy_files: frozenset[str]  # those whose policies have changed
    is_unknown: bool  # a file is gone, and nothing tells what it held


def compare_plain_files(run: Run, commit: Commit, paths: Collection[str], namespace: str | None) -> PlainEdits:
    before, options = commit.before(paths), run.read_options._replace(namespace=namespace or "default")
    files, policies, policy_files, is_unknown = set(), [], set(), False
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
        old = read_policies(before[path], path, options) if before.get(path, data) != data else []
        if changed := differing_policies(old, policies_of(now)):
            policies += changed
            policy_files.add(path)
    return PlainEdits(
        files=frozenset(files), policies=tuple(policies), policy_files=frozenset(policy_files), is_unknown=is_unknown
    )


def read_policies(data: bytes, path: str, options: ReadOptions) -> list[Policy]:
    return policies_of(_read(data, path, options))


def _read(data: bytes, path: str, options: ReadOptions) -> Contents:
    contents = Contents()
    read_manifest(data, path, options, contents)
    return contents
