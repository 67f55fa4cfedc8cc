import pytest

from tests.support import tool


@pytest.fixture(autouse=True)
def _programs(here):
    tool("kustomize", "kubectl")
    tool("helm")
