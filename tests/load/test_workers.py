"""Results do not depend on how many processes read the files."""

import os
import shutil
import sys

import pytest

from qoslint.load import plain
from qoslint.system import process, workers
from tests.support import CASES, ROOT, qoslint, write


@pytest.fixture
def alone(here, monkeypatch):
    shutil.copytree(CASES / "manifests", "samples")
    shutil.copytree(ROOT / "examples" / "mistakes", "mistakes")
    write("pickle.py", "raise SystemExit('the folder that is checked must never be imported from')")
    write("samples/broken.yaml", "apiVersion: v1\nkind: Pod\nspec: [  # qoslint: ignore[best-effort]\n")
    expected = qoslint("check", "--format", "json")
    monkeypatch.setattr(plain, "FILES_PER_WORKER", 5)
    return expected


@pytest.mark.parametrize("cores", [1, 2, 5])
def test_any_number_of_workers(alone, cores, monkeypatch):
    here, read_bytes = [], plain.read_bytes
    monkeypatch.setattr(process, "cores", lambda: cores)
    monkeypatch.setattr(plain, "read_bytes", lambda path: here.append(path) or read_bytes(path))
    assert qoslint("check", "--format", "json") == alone
    assert len(here) < 1.4 * alone.json["summary"]["files"] / cores


@pytest.mark.parametrize("program", ["absent", shutil.which("false"), shutil.which("true")])
def test_a_worker_that_fails_loses_nothing(alone, program, monkeypatch):
    monkeypatch.setattr(process, "cores", lambda: 2)
    monkeypatch.setattr(sys, "executable", program or "absent")
    assert qoslint("check", "--format", "json") == alone


def test_an_interruption_ends_the_workers(monkeypatch):
    started, start = [], workers._start
    monkeypatch.setattr(workers, "_start", lambda *arguments: started.append(start(*arguments)) or started[-1])
    with pytest.raises(KeyboardInterrupt):
        workers.shared_out(exec, ["raise KeyboardInterrupt", "import time; time.sleep(600)"])
    assert started[0].returncode not in (None, os.EX_OK)
