from pathlib import Path

import pytest

from qoslint.system import process
from tests.gate.repositories import git
from tests.support import tool


@pytest.fixture(autouse=True)
def _programs(here):
    tool("kustomize", "kubectl")
    tool("helm")


@pytest.fixture
def repository(here, monkeypatch):
    """An empty git repository, as the working directory."""
    monkeypatch.delenv("PRE_COMMIT", raising=False)
    git("init", "--quiet", "--initial-branch=main")


@pytest.fixture
def programs_run(monkeypatch):
    """Collects the name of each helm or kustomize that is started."""
    names, run = [], process.run

    def record(argv, *arguments, **options):
        names.append(Path(argv[0]).stem)
        return run(argv, *arguments, **options)

    monkeypatch.setattr(process, "run", record)
    return names
