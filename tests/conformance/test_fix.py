"""What --fix writes, the real kubectl sends and the real API server admits, with the sizes that were meant."""

import json
import subprocess
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from kubernetes.utils import parse_quantity

from tests.fix.generated import samples
from tests.fix.samples import fix, pod
from tests.support import tool, write

pytestmark = pytest.mark.slow

GUARANTEED = "{requests: {cpu: 1, memory: 1Gi}, limits: {cpu: 1, memory: 1Gi}}"


@pytest.fixture
def create(plane, here, tmp_path):
    """Gives the objects as the server would store them, and its complaints."""
    kubectl = [tool("kubectl"), f"--kubeconfig={plane.kubeconfig()}", f"--cache-dir={tmp_path / 'cache'}"]

    def create(path):
        argv = [*kubectl, "create", "--dry-run=server", "--output=json", f"--filename={path}"]
        done = subprocess.run(argv, capture_output=True, encoding="utf-8", check=False)
        return json.loads("[" + done.stdout.replace("}\n{", "},{") + "]"), done.stderr

    return create


def test_generated_manifests_are_admitted_once_fixed(create):
    drawn = []

    @settings(max_examples=200, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
    @given(samples(unsafe=True))
    def draw(sample):
        drawn.append(sample)

    draw()
    for number, sample in enumerate(drawn):
        Path(f"{number}.yaml").write_bytes(sample.before)
    before, complaints = create(".")
    assert "quantities must match" in complaints
    assert "unknown field" in complaints

    ran = fix("--unsafe-fixes")
    after, complaints = create(".")
    assert (ran.code, complaints) == (0, "")
    assert len(before) < len(after) == len(ran.json["workloads"])
    for item in after:
        for container in item["spec"].get("template", item)["spec"]["containers"]:
            limits = container["resources"]["limits"]
            assert 400e6 <= parse_quantity(limits["memory"]) <= 700 * 2**20
            assert 400 <= parse_quantity(limits.get("cpu", "400m")) * 1000 <= 700


def test_raised_requests_make_the_pod_guaranteed(create):
    write("web.yaml", pod(GUARANTEED, "{requests: {cpu: 50m, memory: 32Mi}, limits: {cpu: 0.5, memory: 64Mi}}"))
    assert create("web.yaml")[0][0]["status"]["qosClass"] == "Burstable"
    fix("--unsafe-fixes")
    assert create("web.yaml")[0][0]["status"]["qosClass"] == "Guaranteed"


def test_a_clusters_objects_are_never_edited(plane, create):
    plane.create_namespace("running")
    container = {"name": "app", "image": "app", "resources": {"limits": {"memory": "400m"}}}
    metadata = {"name": "web", "namespace": "running"}
    stored = plane.create(
        {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {"containers": [container]}}
    )
    ran = fix("--running", "--namespace", "running", "--kubeconfig", plane.kubeconfig())
    assert (ran.code, {each["fix"] for each in ran.json["findings"]}) == (1, {None})
    assert ran.json["fixes"]["dropped"][0]["reason"] == "a cluster's objects are never edited"
    assert plane.get("/api/v1/namespaces/running/pods/web") == stored
