import os
import tempfile

import pytest

from tests.support import tool


@pytest.fixture(autouse=True)
def _helm(here, tmp_path, monkeypatch):
    """Keeps helm from the user's repositories, and fails any test that leaves a temporary file."""
    tool("helm")
    for name in ("CONFIG", "CACHE", "DATA"):
        monkeypatch.setenv(f"HELM_{name}_HOME", str(tmp_path / "helm"))
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    yield
    assert os.listdir(scratch) == []
