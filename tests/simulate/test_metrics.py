"""--live, against a server on loopback that stands in for an API server with metrics-server."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.simulate.objects import column, controller, node, run, simulated

METRICS = "/apis/metrics.k8s.io/v1beta1/namespaces/{}/pods"
WORKLOADS = [controller(name, 1, {"cpu": "1"}, {"cpu": "2"}, namespace=name) for name in ("shop", "tools")]


@pytest.fixture
def answers(here, monkeypatch):
    """By path: a list's items, or the status of a refusal. Any other list is empty."""
    by_path = {"/api/v1/nodes": [node("a")]}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            answer = by_path.get(self.path.partition("?")[0], [])
            body = json.dumps({"gitVersion": "v1.34.3", "items": answer}).encode()
            self.send_response(answer if isinstance(answer, int) else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        config = {
            "current-context": "test",
            "clusters": [{"name": "test", "cluster": {"server": f"http://127.0.0.1:{server.server_port}"}}],
            "users": [{"name": "test", "user": {"token": "test"}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        }
        (here / "kubeconfig").write_text(json.dumps(config))
        monkeypatch.setenv("KUBECONFIG", str(here / "kubeconfig"))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield by_path
        server.shutdown()


def measured(name, cpu):
    return {"metadata": {"name": name}, "containers": [{"name": "app", "usage": {"cpu": cpu, "memory": "20480Ki"}}]}


def cpu(document):
    return [used["cpu"] for used in column(document, "used").values()]


def test_usage_comes_from_the_metrics_api(answers):
    answers[METRICS.format("shop")] = [measured("shop-6d5f8-bbbbb", "249100000n"), measured("stranger", "0")]
    document = simulated(WORKLOADS, "--live")
    assert column(document, "used")["shop-0"] == {"cpu": "250m", "memory": "20Mi"}
    assert (document["usage"], document["unchecked"]) == ("from the metrics API", [])
    assert [entry["reason"].split()[0] for entry in document["unmatched_usage"]] == ["shop/stranger"]
    assert any("taken as the usage of tools/tools-0" in each for each in document["assumptions"])


@pytest.mark.parametrize("status", [404, 503])
def test_without_metrics_server_the_requests_are_assumed_and_that_is_said(answers, status):
    answers[METRICS.format("shop")] = status
    document = simulated(WORKLOADS, "--live")
    assert (cpu(document), document["usage"]) == (["1", "1"], "assumed to be the requests")
    assert "metrics-server" in document["unchecked"][0]["reason"]


def test_a_forbidden_namespace_does_not_lose_the_others(answers):
    answers.update({METRICS.format("shop"): 403, METRICS.format("tools"): [measured("tools-6d5f8-bbbbb", "5m")]})
    document = simulated(WORKLOADS, "--live")
    assert cpu(document) == ["1", "5m"]
    assert "may not list pods.metrics.k8s.io in shop" in document["unchecked"][0]["reason"]


def test_a_file_or_at_limits_takes_the_place_of_the_metrics(answers):
    answers[METRICS.format("tools")] = [measured("tools-6d5f8-bbbbb", "5m")]
    assert cpu(simulated(WORKLOADS, "--live", "--at-limits")) == ["2", "2"]
    assert cpu(simulated(WORKLOADS, "--live", usage={"shop": {"cpu": "7m"}})) == ["7m", "1"]


def test_figures_that_make_no_sense_stop_the_run(answers):
    answers[METRICS.format("shop")] = [measured("shop-6d5f8-bbbbb", "lots")]
    ran = run(WORKLOADS, "--live")
    assert (ran.code, ran.err) == (
        2,
        "error: the metrics API sent figures for shop/shop-6d5f8-bbbbb that cannot be read\n",
    )
