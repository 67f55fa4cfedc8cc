"""The answers that a healthy server cannot be made to give. tests/conformance has the real one."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from qoslint.cluster.live import client
from qoslint.model.result import RunError
from tests.support import write

SILENCE = (0, None)


def page(*names, token=""):
    return 200, {"metadata": {"continue": token}, "items": [{"metadata": {"name": name}} for name in names]}


@pytest.fixture
def ask(here):
    """Lists Nodes from a server that gives these answers in turn. `ask.paths` are the requests that it got."""
    script, ended = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            run.paths.append(self.path)
            status, body = script.pop(0)
            if not status:
                ended.wait()
                return
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

        def log_message(self, *arguments):
            pass

    def run(*answers, token="abc"):
        script.extend(answers)
        config = {
            "current-context": "a",
            "clusters": [{"name": "a", "cluster": {"server": f"http://127.0.0.1:{server.server_port}"}}],
            "users": [{"name": "a", "user": {"token": token}}],
            "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
        }
        with client.connect(str(write("config", json.dumps(config))), None) as connected:
            return [item["metadata"]["name"] for item in connected.items("/api/v1/nodes")]

    run.paths = []
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield run
        ended.set()
        server.shutdown()


def test_an_empty_page_is_not_the_last(ask):
    assert ask(page("a", token="x y"), page(token="z"), page("b")) == ["a", "b"]
    assert ask.paths[:2] == ["/api/v1/nodes?limit=500", "/api/v1/nodes?limit=500&continue=x+y"]


def test_a_list_that_expires_is_started_again(ask):
    assert ask(page("old", token="x"), (410, {}), page("a", token="y"), page("b")) == ["a", "b"]


def test_a_busy_server_is_asked_again(ask):
    assert ask((429, {}), page("a")) == ["a"]


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ([page("a", token="x"), page("a", token="x")], "again and again"),
        ([(410, {})] * 3, "answered 410"),
        ([page("a", token="x"), (500, {"kind": "Status", "message": "etcd is down"})], "500 .*: etcd is down"),
        ([(200, "<html>Sign in</html>")], "as a Kubernetes API server does"),
        ([(200, {})], "as a Kubernetes API server does"),
        ([(200, {"items": [1]})], "as a Kubernetes API server does"),
        ([(302, "")], "answered 302"),
    ],
)
def test_half_a_list_is_never_taken_for_the_whole(ask, answers, message):
    with pytest.raises(RunError, match=message):
        ask(*answers)
    assert len(ask.paths) == len(answers)


def test_a_silent_server_is_given_up_on(ask, monkeypatch):
    monkeypatch.setattr(client, "READ_SECONDS", 0.05)
    with pytest.raises(RunError, match=r"no answer within 0\.05 seconds"):
        ask(SILENCE)


def test_a_token_that_no_header_can_hold_is_not_shown(ask):
    with pytest.raises(RunError, match=r"its address or its token is malformed$"):
        ask(token="first\nsecond")
