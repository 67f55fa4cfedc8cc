import pytest

from tests.argocd.repositories import ORIGIN, write_chart
from tests.gate.repositories import git
from tests.support import tool


@pytest.fixture(autouse=True)
def _repository(here):
    tool("helm")
    tool("kustomize", "kubectl")
    git("init", "--initial-branch=main")
    git("remote", "add", "origin", ORIGIN)
    write_chart("charts/web")
