import json
import os

import jsonschema
import pytest

from tests.builders import BURSTABLE, GUARANTEED, container, found, limit_range, pod, report, save
from tests.support import ROOT, qoslint, write

pytestmark = pytest.mark.usefixtures("here")


@pytest.mark.parametrize("path", sorted(ROOT.glob("qoslint/**/*schema*.json")), ids=lambda path: path.parent.name)
def test_schemas_are_valid(path):
    jsonschema.Draft202012Validator.check_schema(json.loads(path.read_text()))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("strict: true\nexlude: [a]\n", (".qoslint.yaml:2:1", "'exclude'")),
        ("rules:\n  best-efort: off\n", (".qoslint.yaml:2:3", "'best-effort'")),
        ("rules:\n  best-effort: loud\n", (".qoslint.yaml:2:16", "warning")),
        ("rules:\n  limit-overcommit: {max-ration: 2}\n", (".qoslint.yaml:2:22", "'max-ratio'")),
        ("rules:\n  limit-overcommit: {max-ratio: .inf}\n", (".qoslint.yaml:2:",)),
        ("kube-version: 1.20\n", (".qoslint.yaml:1:15", "1.29")),
        ("nodes:\n  - {memory: 16GB}\n", (".qoslint.yaml:2:5", "16GB")),
        ("nodes:\n  - {cpu: 4, label: {pool: db}}\n", (".qoslint.yaml:2:14", "key 'label'; did you mean 'labels'?")),
        ("nodes:\n  - {cpu: 4, taint: [a:NoSchedule]}\n", (".qoslint.yaml:2:14", "did you mean 'taints'?")),
        ("nodes:\n  - {example.com/gpu: 1, zone: a}\n", (".qoslint.yaml:2:26", "key 'zone'; use cpu, memory,")),
        ("nodes:\n  - cpu: 4\n    memory:\n", (".qoslint.yaml:3:", "nodes.memory has no value")),
        ("custom-rules:\n  a:\n    requires: x\n    message: x\n", (".qoslint.yaml:3:5", "did you mean 'require'?")),
        ("rules: [\n", (".qoslint.yaml:",)),
        ("strict: true\nstrict: false\n", (".qoslint.yaml:2:1",)),
        ("version: 2\n", (".qoslint.yaml:1:10",)),
        ("- a\n", (".qoslint.yaml:1:1",)),
    ],
)
def test_a_mistake_is_exit_2_with_its_line(text, words):
    write(".qoslint.yaml", text)
    ran = qoslint("check", save("pod.yaml", pod()))
    assert (ran.code, ran.out) == (2, "")
    assert [word for word in words if word not in ran.err] == []


def test_off_and_versions_are_text_without_quotes():
    write(".qoslint.yaml", "kube-version: 1.30\nrules: {best-effort: off}")
    assert found(pod()) == []
    assert found(pod(resources=GUARANTEED)) == ["error invalid-resources"]
    assert found(pod(resources=GUARANTEED), flags="--kube-version 1.34") == []


def test_it_is_found_from_a_folder_below_and_its_paths_are_its_own():
    write(".qoslint.yaml", "cluster-file: cluster.yaml")
    save("cluster.yaml", limit_range(default=GUARANTEED["limits"]))
    os.makedirs("a/b")
    os.chdir("a/b")
    assert report(pod())["workloads"][0]["qos"] == "Guaranteed"


@pytest.mark.parametrize(
    ("config", "flags", "expected"),
    [
        ("{best-effort: error}", "", ["error best-effort"]),
        ("{best-effort: note}", "", ["note best-effort"]),
        ("{no-memory-limit: error}", "", ["error no-memory-limit", "warning best-effort"]),
        ("{no-memory-limit: error}", "--ignore no-memory-limit", ["warning best-effort"]),
        ("{best-effort: off}", "--extend-select best-effort", ["warning best-effort"]),
        ("{}", "--select no-memory-limit", ["warning no-memory-limit"]),
        ("{}", "--select all --ignore best-effort,cpu-unit", ["warning no-memory-limit"]),
    ],
)
def test_choosing_rules(config, flags, expected):
    write(".qoslint.yaml", f"rules: {config}")
    assert found(pod(), flags=flags) == expected


def test_a_lowered_severity_caps_a_rule_that_can_be_an_error():
    write(".qoslint.yaml", "rules: {node-overcommit: warning}")
    spec = [pod(container(requests={"memory": "6Gi"}), name=name) for name in "ab"]
    assert found(*spec, flags="--node memory=8Gi,count=1") == ["warning node-overcommit"]


def test_a_nodes_label_stays_text_whatever_its_name():
    write(".qoslint.yaml", "nodes: [{cpu: 4, labels: {audit: true}}]")
    assert found(pod(container(**GUARANTEED), nodeSelector={"audit": "true"})) == []


def test_an_unknown_rule_on_the_command_line():
    ran = qoslint("check", "--select", "memroy-unit")
    assert (ran.code, "'memory-unit'" in ran.err) == (2, True)


def test_targets_are_the_default_and_each_is_a_scope():
    write(
        ".qoslint.yaml",
        """
        targets:
          - {name: dev, paths: [app]}
          - {name: prod, paths: [app], namespace: shop, cluster-file: prod.yaml}
        """,
    )
    save("app/pod.yaml", pod(container(**BURSTABLE)))
    save("prod.yaml", limit_range(default={"memory": "64Mi"}))
    document = qoslint("check", "--format", "json").json
    assert [(each["scope"], each["namespace"], each["admitted"]) for each in document["workloads"]] == [
        ("dev", "default", True),
        ("prod", "shop", False),
    ]
    assert qoslint("check", "app").code == 0


def test_a_config_stored_with_version_1_still_opens():
    save("app/pod.yaml", pod(container(**GUARANTEED)))
    write(".qoslint.yaml", (ROOT / "tests" / "config" / "version-1.yaml").read_text())
    ran = qoslint("explain", "--format", "json")
    assert [(each["scope"], each["node_memory"]) for each in ran.json["workloads"]] == [("prod", "16Gi")]
