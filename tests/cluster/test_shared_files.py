"""Targets share one reading of the cluster's files, and each is given the namespaces that it uses."""

import json

import pytest

from tests.builders import GUARANTEED, container, found, limit_range, pod, quota, save, thing
from tests.support import qoslint, write

pytestmark = pytest.mark.usefixtures("here")

TEAMS = ("shop", "billing")


def classes_in_each_target(*cluster):
    save("cluster.yaml", *cluster)
    for team in TEAMS:
        save(f"{team}/app.yaml", pod())
    targets = [{"name": team, "paths": [team], "namespace": team} for team in TEAMS]
    write(".qoslint.yaml", json.dumps({"cluster-file": "cluster.yaml", "targets": targets}))
    return {each["namespace"]: each["qos"] for each in qoslint("check", "--format", "json").json["workloads"]}


def test_a_policy_applies_to_the_target_in_its_namespace():
    defaults = limit_range(metadata={"namespace": "billing"}, default=GUARANTEED["limits"])
    assert classes_in_each_target(defaults) == {"shop": "BestEffort", "billing": "Guaranteed"}


def test_a_policy_without_a_namespace_takes_that_of_each_target():
    assert classes_in_each_target(limit_range(default=GUARANTEED["limits"])) == dict.fromkeys(TEAMS, "Guaranteed")


def test_a_claim_meets_the_quota_of_a_namespace_without_workloads():
    save("cluster.yaml", quota({"requests.storage": "1Gi"}, metadata={"namespace": "data"}))
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "5Gi"}}}
    claim = thing("PersistentVolumeClaim", "disk", metadata={"namespace": "data"}, spec=spec)
    (finding,) = found(claim, pod(container(**GUARANTEED)), flags="--cluster-file cluster.yaml")
    assert finding.startswith("error quota-")


@pytest.mark.parametrize("rule", ["quota-violation", "quota-exceeded"])
def test_a_suppression_is_unused_when_only_another_namespace_has_a_quota(rule):
    save("cluster.yaml", quota({"pods": "1"}, metadata={"namespace": "billing"}))
    write(".qoslint.yaml", f"ignore: [{{rule: {rule}}}]")
    save("apps/web.yaml", pod(container(**GUARANTEED)))
    ran = qoslint("check", "--cluster-file", "cluster.yaml", "--exclude", "cluster.yaml", "--format", "json")
    assert [each["rule"] for each in ran.json["findings"]] == ["unused-suppression"]
