import pytest

from tests.support import tool


@pytest.fixture(autouse=True)
def _kustomize(here):
    tool("kustomize", "kubectl")
