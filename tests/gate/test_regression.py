"""qos-regression: each way that a class falls, and each way to accept that."""

import os
import re

import pytest

from qoslint.check.catalogue import all_rules
from tests.gate.repositories import BARE, BURSTABLE, GUARANTEED, changes, commit, deployment, limit_range, since
from tests.support import qoslint, write

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("repository")]
SIDECAR = "{name: logs, image: logs}"


def change(before, after, *arguments):
    write("web.yaml", before)
    commit()
    write("web.yaml", after)
    return since(*arguments)


def test_the_manual_s_examples():
    failing, passing = re.findall(r"```yaml\n(.*?)```", all_rules()["qos-regression"].manual, flags=re.DOTALL)
    assert change(passing, failing).rules == ["qos-regression"]
    assert change(passing, passing).rules == []


@pytest.mark.parametrize(
    ("before", "after", "cause"),
    [
        (deployment(), deployment(resources=BURSTABLE), "before, container 'app' had limits.cpu 500m"),
        (deployment(), deployment(more=SIDECAR), "container 'logs' is new"),
        (deployment(), deployment(pod=f"initContainers: [{SIDECAR}]"), "init container 'logs' is new"),
        (deployment(), deployment(pod="resources: {requests: {memory: 1Gi}}"), "the pod-level block is new"),
        (deployment(resources=BURSTABLE), deployment(resources=BARE), "before, container 'app' had requests.cpu 500m"),
        (
            deployment(resources=BARE, pod=f"resources: {GUARANTEED}"),
            deployment(resources=BURSTABLE),
            "the pod-level block is gone",
        ),
        (
            deployment(resources=BARE, more=f"{{name: b, image: b, resources: {BURSTABLE}}}"),
            deployment(resources=BARE),
            "container 'b' is gone",
        ),
    ],
)
def test_a_fall_is_one_finding_that_names_its_cause(before, after, cause):
    ran = change(before, after)
    (finding,) = ran.json["findings"]
    assert (ran.code, finding["rule"]) == (1, "qos-regression")
    assert any(note.startswith(cause) for note in finding["notes"]), finding["notes"]


def test_a_deleted_limit_range_hurts_an_untouched_workload():
    write("web.yaml", deployment(resources=BARE))
    write("policy/limits.yaml", limit_range())
    commit()
    os.remove("policy/limits.yaml")
    ran = since()
    (finding,) = ran.json["findings"]
    assert (ran.code, finding["location"]["path"]) == (1, "web.yaml")
    assert changes(ran) == [("web", "Guaranteed", "BestEffort")]
    assert "LimitRange shop/defaults" in finding["notes"][0]


def test_a_namespace_s_label_injects_a_sidecar():
    namespace = "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop, labels: {istio-injection: %s}}\n"
    write("web.yaml", deployment())
    write("namespace.yaml", namespace % "disabled")
    commit()
    write("namespace.yaml", namespace % "enabled")
    assert (since().rules, since("--no-inject").rules) == (["qos-regression"], [])


def test_a_rise_passes():
    ran = change(deployment(resources=BARE), deployment())
    assert (ran.code, ran.rules, changes(ran)) == (0, [], [("web", "BestEffort", "Guaranteed")])


def test_a_refusal_or_a_new_unit_mistake_speaks_alone():
    refused = "{requests: {memory: 1Gi}, limits: {memory: 512Mi}}"
    assert change(deployment(), deployment(resources=refused)).rules == ["request-exceeds-limit"]
    tiny = "{requests: {memory: 512m}, limits: {cpu: 500m, memory: 512Mi}}"
    assert change(deployment(), deployment(resources=tiny)).rules == ["memory-unit"]


def test_an_old_unit_mistake_hides_no_fall():
    old = "{limits: {cpu: 1, memory: 400m}}"
    assert change(deployment(resources=old), deployment(resources=old, more=SIDECAR)).rules == ["qos-regression"]


@pytest.mark.parametrize(
    ("after", "config"),
    [
        (deployment(resources=BURSTABLE, annotations={"qoslint/ignore": "qos-regression"}), ""),
        (deployment(resources=BURSTABLE, annotations={"qoslint/ignore.app": "qos-regression"}), ""),
        (deployment(resources=BURSTABLE + "  # qoslint: ignore[qos-regression] no CPU limits"), ""),
        (deployment(resources=BURSTABLE), "ignore: [{rule: qos-regression, name: web, reason: no CPU limits}]"),
    ],
)
def test_it_is_suppressed_as_any_rule_and_that_is_never_a_new_finding(after, config):
    write(".qoslint.yaml", config)
    ran = change(deployment(), after)
    assert (ran.code, ran.rules, ran.json["summary"]["suppressed"]) == (0, [], 1)
    assert qoslint("check", "--format", "json").rules == []
    commit()
    assert since().rules == []


def test_a_suppression_that_the_change_does_not_need_is_unused():
    needless = deployment(annotations={"qoslint/ignore": "qos-regression"})
    assert change(deployment(), needless).rules == ["unused-suppression"]


def test_declaring_the_new_class_accepts_only_that_fall():
    declared = {"qoslint/expect-qos": "Burstable"}
    lower = deployment(resources=BURSTABLE, annotations=declared)
    assert change(deployment(), lower).rules == []
    assert change(lower, deployment(resources=BARE, annotations=declared)).rules == ["qos-regression"]
    assert change(deployment(annotations=declared), lower).rules == ["qos-regression"]


def test_what_it_speaks_for_comes_back_when_it_is_off_or_softer():
    assert change(deployment(), deployment(name="web", more=SIDECAR), "--ignore", "qos-regression").rules == [
        "sidecar-downgrade"
    ]
    write(".qoslint.yaml", "rules: {qos-regression: warning}")
    ran = since()
    assert (ran.code, ran.rules) == (1, ["qos-regression", "sidecar-downgrade"])


def test_the_net_change_stays_readable_beside_a_unit_mistake():
    change(*(deployment(resources=f"{{requests: {{memory: {size}}}}}", replicas=2) for size in ("512Mi", "512m")))
    assert "about -1Gi" in qoslint("check", "--since", "HEAD").out
