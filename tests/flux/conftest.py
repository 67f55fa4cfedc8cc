import pytest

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
