import tempfile

import pytest

from tests.gate.repositories import git


@pytest.fixture
def repository(here, tmp_path, monkeypatch):
    """The working directory, with no commit yet. No test may leave a temporary file."""
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.delenv("PRE_COMMIT", raising=False)
    git("init", "--quiet", "--initial-branch", "main")
    yield here
    assert list(scratch.iterdir()) == []
