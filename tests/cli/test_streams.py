"""Standard streams that are closed, full or non-blocking."""

import json
import os
import shlex
import subprocess
import sys

import pytest

from tests.builders import GUARANTEED, container, pod, save
from tests.support import tool

pytestmark = [
    pytest.mark.slow,
    pytest.mark.usefixtures("here"),
    pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full"),
]

QOSLINT = (sys.executable, "-m", "qoslint")


def shell(arguments):
    save("good.yaml", pod(container(**GUARANTEED)))
    save("bad.yaml", pod(container(limits={"memory": "400m"})))
    command = [tool("bash"), "-c", f"{shlex.join(QOSLINT)} {arguments}"]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ("check good.yaml >&-", 0),
        ("check bad.yaml >&- 2>&- <&-", 1),
        ("check bad.yaml --diff 2>&-", 1),
        ("check bad.yaml --diff 2>/dev/full", 1),
        ("check bad.yaml --diff --fail-on never >&- 2>/dev/full", 0),
        ("check bad.yaml --report json=/dev/stdout >&-", 1),
        ("check --select nothing 2>/dev/full", 2),
        ("check --no-such-flag 2>/dev/full", 2),
        ("check - <&-", 2),
        ("explain good.yaml >&-", 0),
        ("--version >&-", 0),
    ],
)
def test_the_exit_code_is_the_runs_own(arguments, code):
    done = shell(arguments)
    assert done.returncode == code
    assert "has a bug" not in done.stdout + done.stderr


@pytest.mark.parametrize("arguments", ["check good.yaml", "check bad.yaml --diff", "rules", "--help", "check --help"])
def test_a_report_that_cannot_be_stored_is_exit_2(arguments):
    done = shell(f"{arguments} >/dev/full")
    assert done.returncode == 2
    assert done.stderr == "error: cannot write the report: no space left on device\n"


@pytest.mark.parametrize(("arguments", "code"), [("--help", 0), ("check --diff --fail-on never", 0), ("check no", 2)])
def test_pipes_that_nobody_reads(arguments, code):
    save("bad.yaml", pod(container(limits={"memory": "400m"})))
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*QOSLINT, *arguments.split()], stdout=writer, stderr=writer, timeout=60)
    os.close(writer)
    assert done.returncode == code


def test_a_non_blocking_pipe_gets_the_whole_report():
    save("pods.yaml", *(pod(name=f"web-{number}") for number in range(200)))
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with (
        subprocess.Popen([*QOSLINT, "check", "--format", "json"], stdout=writer) as process,
        open(reader, "rb", 0) as out,
    ):
        os.close(writer)
        text = b"".join(iter(lambda: out.read(16), b""))
    assert process.returncode == 0
    assert len(json.loads(text)["workloads"]) == 200
