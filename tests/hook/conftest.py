import os
import shutil

import pytest
from filelock import FileLock

from tests.hook.scratch import PreCommit, git, run
from tests.support import ROOT, tool

_PUBLISHED = ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml", "qoslint", "rules")


@pytest.fixture
def repository(here, monkeypatch):
    """An empty git repository, as the working directory."""
    tool("git")
    for name in [name for name in os.environ if name.startswith("PRE_COMMIT") or name == "SKIP"]:
        monkeypatch.delenv(name)
    git("init", "--quiet")
    return here


@pytest.fixture
def pre_commit(repository, tmp_path_factory, monkeypatch):
    """Call its `install` with the ids of the hooks. Their environment is built once for all workers of a test run."""
    shared = tmp_path_factory.getbasetemp()
    shared = shared.parent if "PYTEST_XDIST_WORKER" in os.environ else shared
    source = shared / "published"
    with FileLock(shared / "published.lock"):
        if not source.exists():
            _publish(source)
    monkeypatch.setenv("PRE_COMMIT_HOME", str(shared / "pre-commit"))
    return PreCommit(source, run("git", "-C", source, "rev-parse", "HEAD").out.strip())


def _publish(source):
    """The files as they are now, committed or not."""
    source.mkdir()
    for name in _PUBLISHED:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / name, source)
    for arguments in (["init"], ["add", "--all"], ["commit", "--message", "Publish"]):
        git("-C", source, *arguments)
