"""--since with --live, against a real server."""

import pytest

from qoslint.cluster.live.client import Client
from tests.conformance.control_plane import ControlPlane
from tests.conformance.samples import limit_range
from tests.gate.repositories import BARE, changes, commit, deployment, documents, since
from tests.support import write

pytestmark = pytest.mark.slow


def test_both_sides_see_one_cluster_which_is_asked_each_question_once(repository, monkeypatch):
    asked, request = [], Client._request
    monkeypatch.setattr(Client, "_request", lambda *arguments: asked.append(arguments[1:]) or request(*arguments))
    write("web.yaml", documents(deployment(resources=BARE), deployment("same", namespace="sales")))
    commit()
    write("web.yaml", documents(deployment(resources=BARE, namespace="sales"), deployment("same", namespace="sales")))
    with ControlPlane() as plane:
        for namespace in ("shop", "sales"):
            plane.create_namespace(namespace)
        plane.create(limit_range("defaults", "shop", default={"cpu": "200m", "memory": "256Mi"}))
        ran = since("--live", "--kubeconfig", plane.kubeconfig())
    assert (ran.rules, changes(ran)) == (["qos-regression"], [("web", "Guaranteed", "BestEffort")])
    assert len(asked) == len(set(asked)) > 0
