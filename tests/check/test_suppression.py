import pytest

from tests.builders import BURSTABLE, container, controller, found, pod, report, save
from tests.support import qoslint, write

pytestmark = pytest.mark.usefixtures("here")

BAD = container(limits={"memory": "400m"})
POD = """
    apiVersion: v1
    kind: Pod
    metadata: {{name: web}}
    spec:
      containers:
        - name: app
          image: app
          args: ["# qoslint: ignore[memory-unit]"]
          resources:
            limits: {far}
              {above}
              memory: 400m {beside}
    """


def ignoring(rules, key="qoslint/ignore"):
    return {"annotations": {key: rules}}


def rules(*paths):
    return qoslint("check", "--format", "json", *paths).rules


def test_an_annotation_on_the_workload_or_its_template():
    assert found(controller(BAD, metadata=ignoring("memory-unit"))) == []
    document = report(controller(BAD, pods={"metadata": ignoring("memory-unit")}))
    assert (document["findings"], document["summary"]["suppressed"]) == ([], 1)


def test_an_annotation_for_one_container():
    spec = pod(BAD, BAD | {"name": "other"}, metadata=ignoring("memory-unit", "qoslint/ignore.other"))
    assert [each["container"] for each in report(spec)["findings"]] == ["app"]


@pytest.mark.parametrize(
    ("place", "expected"), [("beside", []), ("above", []), ("far", ["memory-unit", "unused-suppression"])]
)
def test_a_comment_covers_its_line_or_the_next(place, expected):
    comments = {"far": "", "above": "", "beside": ""} | {place: "# qoslint: ignore[memory-unit] on purpose"}
    write("pod.yaml", POD.format(**comments))
    assert rules() == expected


@pytest.mark.parametrize(
    ("entry", "is_hidden"),
    [
        ("", True),
        ("kind: Pod, name: 'w*', namespace: default, container: app", True),
        ("path: legacy/", True),
        ("path: '*.yaml'", True),
        ("namespace: batch", False),
        ("container: other", False),
        ("path: modern/", False),
    ],
)
def test_the_config(entry, is_hidden):
    write(".qoslint.yaml", f"ignore: [{{rule: memory-unit, reason: old, {entry}}}]")
    save("legacy/pod.yaml", pod(BAD))
    assert rules() == ([] if is_hidden else ["memory-unit", "unused-suppression"])


def test_the_config_is_not_judged_on_a_part_of_the_repository():
    write(".qoslint.yaml", "ignore: [{rule: memory-unit}, {rule: memroy-unit}]")
    save("a/pod.yaml", pod(container(**BURSTABLE)))
    assert (rules("a"), rules()) == (["unused-suppression"], ["unused-suppression"] * 2)


@pytest.mark.parametrize(
    ("rule", "flags", "is_reported"),
    [
        ("best-effort", "", True),
        ("best-effort", "--ignore best-effort", False),
        ("no-memory-limit", "", False),
        ("unschedulable", "", False),
        ("unschedulable", "--node cpu=4", True),
        ("quota-exceeded", "", False),
        ("best-efort", "", True),
        ("", "", True),
    ],
)
def test_unused_is_said_only_where_the_rule_could_fire(rule, flags, is_reported):
    spec = pod(container(**BURSTABLE), metadata=ignoring(rule))
    assert found(spec, flags=flags) == ["warning unused-suppression"] * is_reported


def test_a_refused_pod_says_nothing_about_its_suppressions():
    assert found(pod(container(limits={"memory": "1GB"}), metadata=ignoring("best-effort"))) == [
        "error invalid-quantity"
    ]


def test_suppressing_a_rule_does_not_bring_back_the_one_that_it_replaces():
    assert found(pod(priorityClassName="system-cluster-critical", metadata=ignoring("priority-best-effort"))) == []
