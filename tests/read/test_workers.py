"""Results do not depend on how many processes read the files."""

import shutil
import subprocess
import sys
import time

import pytest

from qoslint.sources import plain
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
    monkeypatch.setattr(plain, "FILES_PER_BATCH", 4)
    return expected


@pytest.mark.parametrize("cores", [1, 2, 5])
def test_any_number_of_workers(alone, cores, monkeypatch):
    here, read_bytes = [], plain.read_bytes

    def slowly(path):  # so that the workers get their turn
        here.append(path)
        time.sleep(0.1)
        return read_bytes(path)

    monkeypatch.setattr(process, "cores", lambda: cores)
    monkeypatch.setattr(plain, "read_bytes", slowly)
    assert qoslint("check", "--format", "json") == alone
    assert (len(here) < alone.json["summary"]["files"]) is (cores > 1)


@pytest.mark.parametrize("program", ["absent", shutil.which("false"), shutil.which("cat")])
def test_a_worker_that_fails_loses_nothing(alone, program, monkeypatch):
    monkeypatch.setattr(process, "cores", lambda: 2)
    monkeypatch.setattr(sys, "executable", program or "absent")
    assert qoslint("check", "--format", "json") == alone


def test_an_interruption_ends_the_workers(monkeypatch):
    started, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: started.append(start(*a, **k)) or started[-1])
    with pytest.raises(KeyboardInterrupt):
        workers.shared_out(exec, ["raise KeyboardInterrupt", "import time; time.sleep(600)"], 1)
    assert started[0].returncode not in (None, 0)
