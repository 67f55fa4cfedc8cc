"""What an editor sees: diagnostics, hover and hints, from a server in its own process."""

import asyncio
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from lsprotocol import types

from qoslint.model.span import Span
from qoslint.server.places import Lines
from tests.server.editor import LIMIT_RANGE, POD, SERVER, start_editor, uri
from tests.support import tool, write

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("here")]

CHART = {
    "web/Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0}\n",
    "web/values.yaml": "image: app\nresources:\n  limits:\n    cpu: 500m\n    memory: 512Mi\n",
    "web/templates/pod.yaml": POD.partition("resources:")[0]
    + "resources: {{- toYaml .Values.resources | nindent 8 }}\n",
}


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.05)


async def test_an_unsaved_edit_is_checked_in_every_file_that_it_affects():
    write("pod.yaml", POD)
    write("limits.yaml", LIMIT_RANGE)
    async with start_editor() as editor:
        await editor.open("limits.yaml")
        assert editor.rules("pod.yaml") == []

        await editor.type("limits.yaml", "\n" + LIMIT_RANGE.replace("1Gi", "256Mi"))
        (found,) = editor.diagnostics("pod.yaml")
        assert found.code == "limitrange-violation"
        assert found.severity == types.DiagnosticSeverity.Error
        assert str(found.range) == "12:18-12:23"
        assert found.related_information[0].location.uri == uri("limits.yaml")
        assert found.related_information[0].location.range.start.line == 6

        await editor.close("limits.yaml")
        assert editor.rules("pod.yaml") == []


@pytest.mark.parametrize(("encoding", "column"), [("utf-16", 57), ("utf-8", 60), ("utf-32", 56)])
async def test_columns_are_in_the_editors_units(encoding, column):
    general = types.GeneralClientCapabilities(position_encodings=[encoding])
    line = "    - {name: a, image: 😀é, resources: {limits: {memory: 400m}}}\n"
    async with start_editor(types.ClientCapabilities(general=general), has_folder=False) as editor:
        await editor.type("new.yaml", POD.partition("    - name")[0] + line)
        (found,) = editor.diagnostics("new.yaml")
        assert found.range.start == types.Position(7, column)
        assert found.range.end == types.Position(7, column + 4)


async def test_it_follows_the_disk_and_the_config():
    write("pod.yaml", POD)
    async with start_editor() as editor:
        await editor.open("pod.yaml")
        write("policies/limits.yaml", LIMIT_RANGE.replace("1Gi", "256Mi"))
        await until(lambda: editor.rules("pod.yaml") == ["limitrange-violation"])

        write(".qoslint.yaml", "exclude: [policies]\n")
        await until(lambda: editor.rules("pod.yaml") == [])

        await editor.type(".qoslint.yaml", "strict: false\nexclud: [policies]\n")
        (found,) = editor.diagnostics(".qoslint.yaml")
        assert found.range.start.line == 1
        assert editor.messages == ["qoslint: nothing is checked: .qoslint.yaml has a mistake"]

        await editor.type(".qoslint.yaml", "strict: false\n")
        assert editor.rules(".qoslint.yaml") == []
        assert editor.rules("pod.yaml") == ["limitrange-violation"]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_lines_are_counted_as_an_editor_counts_them(ending):
    text = f"\ufeffa: b{ending}# \u2028\f\nc: d\n"
    lines, third = Lines(text, len), text.count("\n")
    assert str(lines.range_of(Span("", 1, 4, 1))) == "0:4-0:5"
    assert str(lines.range_of(Span("", third))) == "2:0-2:4"
    assert lines.line_at(types.Position(2, 0)) == third


async def test_hover_and_hints_explain_a_workload():
    write("pod.yaml", POD.replace("          memory: 512Mi\n", ""))
    write("limits.yaml", LIMIT_RANGE)
    async with start_editor() as editor:
        await editor.open("pod.yaml")
        text = await editor.hover("pod.yaml", 10)
        assert "class          Guaranteed" in text
        assert "oom_score_adj  -997" in text
        assert "limits.yaml:6:" in text
        assert [line for line in range(12) if await editor.hover("pod.yaml", line)] == [1, 3, 7, 9, 10, 11]
        (hint,) = await editor.hints("pod.yaml")
        assert hint.label == "Guaranteed"
        assert hint.position == types.Position(3, 11)


async def test_a_values_file_is_rendered_before_it_is_saved():
    tool("helm")
    for path, text in CHART.items():
        write(path, text)
    async with start_editor() as editor:
        await editor.open("web/values.yaml")
        assert "Guaranteed" in await editor.hover("web/values.yaml", 2)
        assert [(each.position.line, each.label) for each in await editor.hints("web/values.yaml")] == [
            (1, "Guaranteed")
        ]

        await editor.type("web/values.yaml", CHART["web/values.yaml"].replace("512Mi", "400m"))
        assert editor.rules("web/values.yaml") == ["memory-unit"]
        await editor.choose((await editor.actions("web/values.yaml", 4))["Change '400m' to '400Mi'"])
        assert editor.texts["web/values.yaml"] == CHART["web/values.yaml"].replace("512Mi", "400Mi")

        await editor.type("web/templates/pod.yaml", "{{ broken\n")
        (found,) = editor.diagnostics("web/templates/pod.yaml")
        assert found.code == "not-checked"
        assert found.severity == types.DiagnosticSeverity.Error


async def test_text_from_a_secret_is_hidden():
    tool("kustomize")
    write("app/pod.yaml", POD.replace("512Mi", "400m"))
    write("app/secret.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {name: swordfish}}\n")
    write(
        "app/kustomization.yaml",
        """
        resources: [pod.yaml, secret.yaml]
        replacements:
          - source: {kind: Secret, fieldPath: stringData.name}
            targets: [{select: {kind: Pod}, fieldPaths: [spec.containers.0.name, metadata.namespace]}]
        """,
    )
    async with start_editor() as editor:
        await editor.open("app/pod.yaml")
        await editor.type("other.yaml", "a: b\n")  # this pass takes the render from the one before
        answers = (editor.diagnostics("app/pod.yaml"), await editor.hover("app/pod.yaml", 12))
        for answer in (*answers, await editor.hints("app/pod.yaml"), await editor.actions("app/pod.yaml", 12)):
            assert "***" in str(answer)
            assert "swordfish" not in str(answer)


async def test_nothing_is_downloaded():
    tool("kustomize")
    connections = []
    async with await asyncio.start_server(lambda *streams: connections.append(streams), "127.0.0.1") as listener:
        port = listener.sockets[0].getsockname()[1]
        write("app/kustomization.yaml", f"resources: ['http://127.0.0.1:{port}/pod.yaml']\n")
        async with start_editor() as editor:
            await editor.open("app/kustomization.yaml")
            assert editor.rules("app/kustomization.yaml") == ["not-checked"]
            await editor.type(".qoslint.yaml", "allow-network: true\n")
            assert len(editor.diagnostics(".qoslint.yaml")) == 1
    assert connections == []


async def test_a_config_cannot_make_it_read_the_editors_messages():
    write(".qoslint.yaml", "targets: [{name: all, paths: ['-', pod.yaml]}]\n")
    async with start_editor() as editor:
        await editor.type("pod.yaml", POD.replace("512Mi", "400m"))
        assert editor.rules("pod.yaml") == ["memory-unit"]


async def test_a_folder_without_kubernetes_is_left_in_peace():
    write("compose.yaml", "a: b\n")
    async with start_editor() as editor:
        await editor.open("compose.yaml")
        assert editor.rules("compose.yaml") == []
        assert editor.messages == []


# The server, with a thread that passes SIGUSR1 on to itself as SIGTERM once the loop waits. That interrupts no wait.
SERVER_WITH_A_THREAD = """
import signal, sys, threading, time
from qoslint.__main__ import main

def take_the_signal():
    signal.sigwait([signal.SIGUSR1])
    while sys._current_frames()[threading.main_thread().ident].f_code.co_name != "select":
        time.sleep(0.01)
    time.sleep(0.2)
    signal.pthread_kill(threading.get_ident(), signal.SIGTERM)

signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
threading.Thread(target=take_the_signal, daemon=True).start()
main()
"""


@pytest.mark.parametrize(
    ("command", "number"),
    [(SERVER, signal.SIGTERM), ([sys.executable, "-c", SERVER_WITH_A_THREAD, "server"], signal.SIGUSR1)],
    ids=["the process", "another thread"],
)
def test_a_signal_ends_it_while_the_editor_keeps_its_input_open(command, number):
    request = b'{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"capabilities": {}}}'
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(request), request))
        server.stdin.flush()
        assert server.stdout.readline().startswith(b"Content-Length")
        server.send_signal(number)
        assert server.wait(timeout=60) == 1


@pytest.mark.parametrize("arguments", [["--help"], ["check", "pod.yaml"]])
def test_no_other_command_imports_pygls(arguments):
    Path("pod.yaml").write_text(POD)
    done = subprocess.run([sys.executable, "-X", "importtime", "-m", "qoslint", *arguments], capture_output=True)
    assert b"qoslint.cli" in done.stderr
    assert b"pygls" not in done.stderr
    assert b"lsprotocol" not in done.stderr
