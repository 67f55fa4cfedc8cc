"""tools/compare_builds.py, run on the examples with builds that differ in known ways."""

import shlex
import subprocess
import sys

import pytest

from tests.support import ROOT, tool, write

QOSLINT = f'{shlex.quote(sys.executable)} -m qoslint "$@"'
pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("here")]


def compare(old, new):
    """Each build is the text of a shell script."""
    tool("helm")
    tool("kustomize")
    for name, script in {"old": old, "new": new}.items():
        write(name, f"#!/bin/sh\n{script}\n").chmod(0o755)
    arguments = ["./old", "./new", ROOT / "examples", "--only", "since", "--recordings", "recordings"]
    return subprocess.run(
        [sys.executable, ROOT / "tools/compare_builds.py", *arguments], capture_output=True, text=True
    )


def test_a_build_equals_itself_and_the_edits_give_the_gate_an_error():
    done = compare(QOSLINT, QOSLINT)
    assert done.returncode == 0
    assert done.stdout.startswith("same    examples: since (exit 1, ")
    assert "helm calls" in done.stdout


@pytest.mark.parametrize(
    ("new", "reported"),
    [
        ("echo other", "+other"),
        ("echo text; echo warning >&2", "+warning"),
        ("echo text; exit 2", "the exit code was 0 and is 2"),
        ("echo text; helm version >/dev/null", "helm is called more often"),
    ],
)
def test_each_kind_of_difference_is_reported(new, reported):
    done = compare("echo text", new)
    assert done.returncode == 1
    assert f"    {reported}\n" in done.stdout


def test_the_old_build_is_recorded_once_and_every_copy_is_the_same():
    describe_copy = "pwd; git rev-parse HEAD; git diff --cached"
    compare(describe_copy, describe_copy)
    assert compare("exit 3", describe_copy).returncode == 0
