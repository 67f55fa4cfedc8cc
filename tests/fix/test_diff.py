"""--diff writes nothing, and the real git applies what it prints."""

import base64
import json
import os
import subprocess
import sys
import zlib
from pathlib import Path

import pytest

from tests.fix.samples import git, memory, read
from tests.support import qoslint, tool, write

pytestmark = pytest.mark.slow

SECRET = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "stringData": {"word": "hunter2"}}
YAML_SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\ndata:\n  word: >\n    hunter2\n    hunter2\n"


@pytest.fixture(autouse=True)
def _git(here):
    tool("git")


def diff(*arguments):
    """In a process of its own, where nothing touches the line endings, and with a locale that has only ASCII."""
    argv, env = [sys.executable, "-m", "qoslint", "check", "--diff", *arguments], {"PYTHONIOENCODING": "ascii"}
    return subprocess.run(argv, capture_output=True, env=os.environ | env, check=False).stdout


def mended_by_git(before, name="web.yaml", codec="utf-8"):
    Path(name).write_bytes(before.encode(codec))
    patch = diff()
    assert Path(name).read_bytes() == before.encode(codec)
    git("apply", stdin=patch)
    assert Path(name).read_bytes() == before.replace("400m", "400Mi").encode(codec)
    return patch.decode()


def listed(*items):
    return {"apiVersion": "v1", "kind": "List", "items": list(items)}


def json_pod(name):
    container = {"name": "a", "image": "a", "resources": {"limits": {"memory": "400m"}}}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": {"containers": [container]}}


def test_the_patch_is_alone_on_standard_output_and_every_finding_remains():
    write("web.yaml", memory("400m"))
    ran = qoslint("check", "--diff", "--fix")
    assert ran.out == (
        "diff --git a/web.yaml b/web.yaml\n--- a/web.yaml\n+++ b/web.yaml\n@@ -5,4 +5,4 @@\n"
        "   containers:\n     - name: web\n       image: app\n"
        "-      resources: {limits: {memory: 400m}}\n+      resources: {limits: {memory: 400Mi}}\n"
    )
    assert "error[memory-unit]" in ran.err
    assert "The patch fixes 1 finding in 1 file." in ran.err
    assert (ran.code, read()) == (1, memory("400m"))


def test_with_nothing_to_fix_the_patch_is_empty():
    write("web.yaml", memory("400Mi"))
    assert qoslint("check", "--diff")[:2] == (0, "")


@pytest.mark.parametrize(
    "before",
    [
        memory("400m").replace("\n", "\r\n"),
        memory("400m").rstrip(),
        memory("400m") + "# größe",
        "\ufeff" + json.dumps(json_pod("a")),
        "---\n".join(memory("400m", name=name) for name in "abc"),
    ],
    ids=["CRLF", "no final newline", "no newline after the context", "BOM", "three hunks"],
)
def test_text_is_patched_as_text(before):
    assert "\n@@ " in mended_by_git(before)


@pytest.mark.parametrize("name", ["a b.yaml", "größe.yaml", 'a"b\\c.yaml', "a\tb\nc.yaml", "-a.yaml", "\x1b[0m.yaml"])
@pytest.mark.parametrize("codec", ["utf-8", "utf-16"])
def test_odd_names(name, codec):
    assert mended_by_git(memory("400m"), name, codec).replace("\n", "").replace("\t", "").isprintable()


def test_utf_16_in_a_repository_that_uses_sha_256():
    git("init", "--quiet", "--object-format=sha256")
    assert "GIT binary patch" in mended_by_git("# pad\n" * 20_000 + memory("400m"), codec="utf-16")


def test_a_line_that_could_act_on_a_terminal_is_not_printed():
    assert "\u202e" not in mended_by_git(memory("400m").rstrip() + " # \u202e\n")


@pytest.mark.parametrize(
    ("before", "is_readable"),
    [
        (f"{YAML_SECRET}---\n{json.dumps(json_pod('a'))}\n---\n{json.dumps(SECRET)}\n", True),
        (f"{memory('400m')}---\n{{{{ broken\n{YAML_SECRET}", True),
        (json.dumps(listed(SECRET, json_pod("a"), SECRET), indent=1), True),
        (
            "apiVersion: v1\nkind: List\nitems:\n- "
            + YAML_SECRET.replace("\n", "\n  ").rstrip(" ")
            + f"- {json.dumps(json_pod('a'))}\n- data:\n    word: hunter2\n  kind: Secret\n  apiVersion: v1\n",
            True,
        ),
        (f"{json.dumps(json_pod('a'))}\n{json.dumps(SECRET)}\n", False),
        (json.dumps(listed(json_pod("a"), SECRET, json_pod("b"))), False),
        (memory("400m", extra="env: [{name: PASSWORD, value: hunter2}]"), True),
    ],
)
def test_nothing_of_a_secret_is_in_the_patch(before, is_readable):
    patch = mended_by_git(before)
    assert "hunter2" not in patch
    assert ("\n@@ " in patch) is is_readable
    if not is_readable:
        packed = "".join(line[1:] for line in patch.splitlines()[4:])
        assert b"hunter2" not in zlib.decompressobj().decompress(base64.b85decode(packed))


@pytest.mark.parametrize("where", [".", ".."])
def test_from_a_folder_of_a_repository_and_through_a_link(here, monkeypatch, where):
    git("init", "--quiet")
    write("deploy/real.txt", memory("400m")).chmod(0o755)
    os.symlink("real.txt", "deploy/web.yaml")
    monkeypatch.chdir("deploy")
    git("apply", stdin=diff(), cwd=where)
    assert (read(), os.path.islink("web.yaml"), os.access("real.txt", os.X_OK)) == (memory("400Mi"), True, True)


def test_a_file_outside_the_folder_needs_gits_leave(monkeypatch):
    write("web.yaml", memory("400m"))
    os.mkdir("elsewhere")
    monkeypatch.chdir("elsewhere")
    git("apply", "--unsafe-paths", stdin=diff("../web.yaml"))
    assert read("../web.yaml") == memory("400Mi")
