import pytest

from tests.gate.repositories import git
from tests.support import tool


@pytest.fixture(autouse=True)
def _repository(here, tmp_path, monkeypatch):
    """Keeps helm from the user's repositories and logins, and all requests away from a proxy."""
    tool("helm")
    for name in ("CONFIG", "CACHE", "DATA"):
        monkeypatch.setenv(f"HELM_{name}_HOME", str(tmp_path / "helm"))
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path / "docker"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    git("init", "--initial-branch=main")
