"""Random claims under storage quotas and LimitRanges, and critical pods under GKE's admission, on a real API server."""

import json
import os
import random
from collections import Counter

import pytest

from tests.builders import report
from tests.conformance import random_additions, random_policies
from tests.conformance.control_plane import ControlPlane
from tests.conformance.oracle import Oracle
from tests.conformance.random_pods import workload

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("here")]

NAMESPACES = int(os.environ.get("QOSLINT_CONFORMANCE_NAMESPACES", "150"))
CRITICAL = ["system-node-critical", "system-cluster-critical"]
RULES = "--select limitrange-violation,quota-violation,quota-exceeded"


@pytest.fixture(scope="module")
def oracle(tmp_path_factory):
    """Its server is set up as GKE's is: a pod of a critical class needs a quota that covers it."""
    scopes = [{"scopeName": "PriorityClass", "operator": "In", "values": CRITICAL}]
    quota = {"kind": "ResourceQuotaConfiguration", "limitedResources": [{"resource": "pods", "matchScopes": scopes}]}
    version = {"apiVersion": "apiserver.config.k8s.io/v1"}
    plugins = [{"name": "ResourceQuota", "configuration": version | quota}]
    path = tmp_path_factory.mktemp("admission") / "admission.json"
    path.write_text(json.dumps(version | {"kind": "AdmissionConfiguration", "plugins": plugins}))
    with ControlPlane(flags=[f"--admission-control-config-file={path}"]) as plane:
        yield Oracle(plane)


def claims_of(item):
    """Yields the claims that the StatefulSet controller would create, or the claim itself."""
    if item["kind"] != "StatefulSet":
        yield item
    for ordinal in range(item["spec"].get("replicas", 0)):
        for template in item["spec"]["volumeClaimTemplates"]:
            name = f"{template['metadata']['name']}-{item['metadata']['name']}-{ordinal}"
            yield template | {"metadata": template["metadata"] | {"name": name}}


def first_refusal(plane, items):
    """Creates the claims one by one. As the controller does, it skips one that exists."""
    claims = {}
    for claim in (claim for item in items for claim in claims_of(item)):
        claims.setdefault(claim["metadata"]["name"], claim)
    replies = (plane.submit(claim) for claim in claims.values())
    return next((reply.body["message"] for reply in replies if not reply.ok), "")


def errors(objects, flags=""):
    return [each for each in report(*objects, flags=f"{RULES} {flags}")["findings"] if each["severity"] == "error"]


def test_qoslint_agrees_on_whether_all_claims_are_admitted(oracle):
    cases = []
    for number in range(NAMESPACES):
        rng, namespace = random.Random(number), f"claims{number}"
        oracle.plane.create_namespace(namespace)
        policies = list(random_additions.storage_policies(rng, namespace))
        for policy in policies:
            oracle.install(policy).checked()
        cases.append((policies, random_additions.claimants(rng, namespace)))
    oracle.settle()

    tally, disagreements = Counter(), []
    for policies, items in cases:
        message = first_refusal(oracle.plane, items)
        rules = {each["rule"] for each in errors([*policies, *items])}
        reason = next((each for each in ("exceeded quota", "maximum", "minimum") if each in message), message)
        tally[reason or "admitted"] += 1
        if bool(message) != bool(rules) or (reason in ("maximum", "minimum") and "limitrange-violation" not in rules):
            disagreements.append((message, rules, json.dumps([*policies, *items])))
    print(dict(tally))
    assert disagreements == []
    assert tally.keys() == {"admitted", "exceeded quota", "maximum", "minimum"}


def test_qoslint_agrees_on_critical_pods_in_gke(oracle):
    cases = []
    for number in range(NAMESPACES):
        rng, namespace = random.Random(number), f"critical{number}"
        oracle.plane.create_namespace(namespace)
        quotas = (random_policies.quota(rng, f"quota{index}", namespace, 0, CRITICAL[1:] * 2) for index in range(2))
        roomy = ({**each, "spec": each["spec"] | {"hard": {"pods": "9"}}, "status": {}} for each in quotas)
        spec = {"containers": [{"name": "app", "image": "app"}], "priorityClassName": rng.choice((*CRITICAL, ""))}
        cases.append(([each for each in roomy if oracle.install(each).ok], workload("Pod", "web", namespace, spec)))
    oracle.settle()

    tally, disagreements = Counter(), []
    for quotas, pod in cases:
        reply = oracle.plane.submit(pod, dry_run=True)
        tally[bool(pod["spec"]["priorityClassName"]), reply.ok] += 1
        if reply.ok == bool(errors([*quotas, pod], "--node cpu=4,memory=16Gi,provider=gke")):
            disagreements.append((reply.body.get("message"), json.dumps([*quotas, pod])))
    print(dict(tally))
    assert disagreements == []
    assert tally.keys() == {(True, True), (True, False), (False, True)}
