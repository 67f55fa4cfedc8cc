import pytest

from tests.helm.charts import MISTAKE, SIZED, chart, check, load, places, reasons, workloads
from tests.support import qoslint, write

ECHO = """
- name: {{ .Release.Namespace }}-{{ .Capabilities.KubeVersion.Minor }}-{{ .Capabilities.APIVersions.Has "x.io/v1" }}
  image: app
"""
REQUIRING = '- {name: app, image: {{ required "image is needed" .Values.image }}}'


def identity(ran):
    (workload,) = ran.json["workloads"]
    return workload["name"], workload["namespace"], workload["containers"][0]["name"]


def test_defaults_and_flags_reach_helm():
    chart(containers=ECHO)
    assert identity(check()) == ("release-name-shop", "default", "default-34-false")
    ran = check("--release-name", "eu", "-n", "sales", "--kube-version", "1.31", "--api-versions", "x.io/v1")
    assert identity(ran) == ("eu-shop", "sales", "sales-31-true")


def test_a_release_name_is_never_an_option():
    chart()
    ran = check("--release-name=--output-dir=out")
    assert ran.code == 2
    assert "release name" in reasons(ran)["shop"]


@pytest.mark.slow
def test_empty_defaults_are_a_note_until_values_are_supplied():
    chart()
    assert (check().rules, places(check(), "best-effort")) == ([], ["shop/values.yaml:1"])
    assert check("--set", "replicas=2").rules == ["best-effort"]


def test_targets_render_one_chart_for_each_environment():
    chart()
    write("env/prod.yaml", MISTAKE)
    write("env/test.yaml", SIZED)
    write(
        ".qoslint.yaml",
        """
        targets:
          - {name: prod, paths: [shop], values: [env/prod.yaml], namespace: prod, release-name: a}
          - {name: test, paths: [shop], values: [env/test.yaml], set: [replicas=3]}
        """,
    )
    ran = check()
    found = sorted((each["name"], each["namespace"], each["replicas"]) for each in ran.json["workloads"])
    assert found == [("a-shop", "prod", 1), ("release-name-shop", "default", 3)]
    assert places(ran, "memory-unit") == ["env/prod.yaml:3"]


@pytest.mark.slow
def test_ci_values_are_opt_in_with_a_render_for_each_file():
    chart()
    write("shop/ci/small.yaml", MISTAKE)
    write("shop/ci/two-values.yaml", "replicas: 2")
    assert check().code == 0
    ran = check("--ci-values")
    scopes = sorted(workload["scope"] for workload in ran.json["workloads"])
    assert scopes == ["shop", "shop (ci/small.yaml)", "shop (ci/two-values.yaml)"]
    assert (ran.rules, places(ran, "memory-unit")) == (["memory-unit"], ["shop/ci/small.yaml:3"])


@pytest.mark.slow
def test_a_ci_file_stands_in_for_defaults_that_fail():
    chart(containers=REQUIRING)
    write("shop/ci/a.yaml", "replicas: 2")
    write("shop/ci/b.yaml", "image: app")
    assert workloads(check()) == ["release-name-shop"]
    assert "checked with shop/ci/b.yaml" in reasons(check())["shop"]
    assert (check().code, check("--strict").code) == (0, 2)
    assert "image is needed" in reasons(check("--set", "replicas=2"))["shop"]
    write("shop/templates/more.yaml", "{{ if not .Values.image }}{{ .Values.no.such }}{{ end }}")
    assert "checked with shop/ci/b.yaml" in reasons(check())["shop"]


def test_the_step_for_defaults_that_fail_beside_a_values_file_settles_them():
    chart(containers=REQUIRING)
    write("shop/values-prod.yaml", "image: app")
    assert "replace the defaults with a target's values" in qoslint("check").out
    write(".qoslint.yaml", "targets: [{name: prod, paths: [shop], values: [shop/values-prod.yaml]}]")
    assert qoslint("check", "--strict").code == 0


def test_a_missing_values_file_is_exit_2():
    chart()
    ran = qoslint("check", "--values", "nowhere.yaml")
    assert ran.code == 2
    assert "nowhere.yaml" in ran.err


def test_values_with_no_chart_are_remarked_on():
    write("map.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}")
    assert "were not used" in qoslint("check", "--set", "replicas=2").out


def test_pending_contents_replace_the_files_on_disk():
    chart(values=MISTAKE)
    write("mine.yaml", "resources: {requests: {cpu: 1}}")
    pending = {"shop/values.yaml": SIZED.encode(), "mine.yaml": b"resources: {requests: {cpu: 2}}"}
    (part,) = load("shop", values=("mine.yaml",), pending=pending)
    (container,) = part.contents.manifests[0].pod.containers
    assert ({name: value.text for name, value in container.requests.items()}, container.limits) == (
        {"cpu": "2", "memory": "64Mi"},
        {},
    )
