"""Every file ends as checked, used, harmless, excluded or not checked, and the last is the default."""

import json
from pathlib import Path

import pytest

from tests.gate.repositories import chart, commit, deployment, git, kustomize_base
from tests.support import qoslint, tool, write

pytestmark = pytest.mark.usefixtures("here")

VALUES = "resources:\n  limits: {memory: 400m}\n"
JSONNET = "{apiVersion: 'apps/v1', kind: 'Deployment', spec: import '../sizes.json'}"
CUE = 'package shop\nweb: {apiVersion: "apps/v1", kind: "Deployment"}'


@pytest.fixture(autouse=True)
def _manifest(here):
    write("web.yaml", deployment())


def check(*arguments):
    return qoslint("check", "--format", "json", *arguments).json


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("env/live.yaml", VALUES),
        ("env/live.json", '{"web": {"resources": {"requests": {"cpu": "1", "memory": "1Gi"}}}}'),
        ("env/live.yaml.j2", "resources:\n  limits:\n    memory: {{ memory }}\n"),
        ("env/live.tfvars", 'resources = {\n  limits = {\n    memory = "1Gi"\n  }\n}\n'),
        ("env/scale.yaml", "replicaCount: 30\n"),
        ("patch.yaml", "- {op: replace, path: /spec/template/spec/containers/0/resources/limits/memory, value: 1Gi}"),
        ("pipeline.yaml", "steps:\n  - spec:\n      containers:\n        - name: e2e\n"),
        ("web.yaml.bak", deployment()),
        ("web.unheard-of", deployment()),
        ("play.yaml", "- k8s:\n    definition:\n      apiVersion: v1\n      kind: Pod\n"),
        ("main.tf", 'resource "helm_release" "web" {\n  chart = "web"\n}\n'),
        ("main.tf", 'resource "kubernetes_deployment_v1" "web" {}\n'),
        ("index.ts", 'import * as k8s from "@pulumi/kubernetes";\n'),
        ("pods.go", 'import "k8s.io/api/core/v1"\nvar memory = resource.MustParse("1Gi")\n'),
        ("Makefile", "deploy:\n\thelm upgrade web shop/web --set resources.limits.memory=400m\n"),
        ("deploy.sh", f"kubectl apply -f - <<EOF\n{deployment()}EOF\n"),
    ],
)
def test_a_file_that_may_decide_pods_and_was_not_read_is_listed(path, text):
    write(path, text)
    report = check("--strict")
    assert [gap["path"] for gap in report["unchecked"]] == [path]
    assert report["account"]["files"]["not_checked"] == [path]
    assert report["findings"] == []
    assert report["summary"]["exit_code"] == 2


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("compose.yaml", "services:\n  web:\n    deploy:\n      resources:\n        limits: {memory: 512m}\n"),
        ("spark.yaml", "driver: {memory: 512m}\n"),
        ("api.yaml", "limits: {requests: 100}\n"),
        ("old.yaml", "image: web\n# resources:\n#   limits: {memory: 1Gi}\n"),
        ("schema.json", '{"$schema": "https://json-schema.org/schema", "properties": {"replicaCount": {}}}'),
        ("main.tf", 'resource "google_cloud_run_service" "web" {\n  limits = {memory = "512Mi"}\n}\n'),
        ("client.py", "import requests\nlimits = {'memory': 5}\n"),
        ("pods_test.go", 'import "k8s.io/api/core/v1"\nvar memory = resource.MustParse("1Gi")\n'),
        ("dashboard.jsonnet", "{title: 'containers', panels: []}"),
        ("schema.cue", "package api\n#User: {name: string}"),
        ("program", "\x7fELF\0resources limits: {memory: 1}"),
    ],
)
def test_a_file_that_is_not_about_pods_is_harmless(path, text):
    write(path, text)
    report = check("--strict")
    assert report["account"]["files"]["harmless"] == [path]
    assert report["summary"]["exit_code"] == 0


def test_a_saved_report_is_harmless():
    write("report.json", qoslint("check", "--format", "json").out)
    assert check()["unchecked"] == []


def test_what_is_excluded_is_in_the_account_and_is_not_listed():
    write("samples/values.yaml", VALUES)
    write(".qoslint.yaml", "exclude: [samples/]")
    report = check("--strict")
    assert report["account"]["files"]["excluded"] == ["samples"]
    assert report["account"]["files"]["used"] == [".qoslint.yaml"]
    assert report["summary"]["exit_code"] == 0


def test_the_text_report_shows_the_account_with_v():
    write("env/live.yaml", VALUES)
    write("role.yaml", "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: web}\n")
    out = qoslint("check", "-v").out
    assert "Files:\n       2 checked\n       1 not checked: env/live.yaml\n" in out
    assert "Objects:\n       1 checked: Deployment.apps (1)\n       1 harmless: ServiceAccount (1)\n" in out
    assert out.endswith("No findings in what was read (1 not checked).\n")
    assert "Files:" not in qoslint("check").out


def test_a_tanka_project_is_listed_once_with_what_it_may_read():
    write("jsonnetfile.json", "{}")
    write("lib/web.libsonnet", JSONNET)
    write("sizes.json", json.dumps({"resources": {"limits": {"memory": "1Gi"}}}))
    for name in ("live", "trial"):
        write(f"environments/{name}/main.jsonnet", "{kind: 'Environment', apiVersion: 'tanka.dev/v1alpha1'}")
    (gap,) = check()["unchecked"]
    assert "`tk show --dangerous-allow-redirect environments/live | qoslint check -`" in gap["reason"]
    assert gap["inputs"] == [
        "environments/live/main.jsonnet",
        "environments/trial/main.jsonnet",
        "jsonnetfile.json",
        "lib/web.libsonnet",
        "sizes.json",
    ]


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"deploy/web.jsonnet": JSONNET, "deploy/lib/a.libsonnet": "{}"}, "kubecfg show deploy/web.jsonnet"),
        ({"deploy/web.cue": CUE, "deploy/live/size.cue": "package shop"}, "cue export ./deploy "),
        ({"web/timoni.cue": CUE, "web/cue.mod/module.cue": ""}, "timoni build NAME web "),
        ({"all.cue": 'bundle: {apiVersion: "v1alpha1"}'}, "timoni bundle build -f all.cue"),
    ],
)
def test_a_project_is_listed_with_the_command_that_checks_it(files, command):
    for path, text in files.items():
        write(path, text)
    report = check()
    (gap,) = report["unchecked"]
    assert command in gap["reason"]
    assert report["account"]["files"]["not_checked"] == sorted(files)


def test_a_program_that_is_named_fails_the_run_and_is_not_read_as_yaml():
    write("web.jsonnet", JSONNET)
    report = check("web.yaml", "web.jsonnet")
    assert report["findings"] == []
    assert report["summary"]["exit_code"] == 2


@pytest.mark.slow
def test_a_chart_uses_only_the_files_that_go_into_its_render():
    tool("helm")
    chart("shop")
    write("shop/templates/_pod.tpl", '{{ define "sizes" }}' + VALUES + "{{ end }}")
    write("shop/templates/old.yaml", deployment("old"))
    write("shop/.helmignore", "templates/old.yaml\n")
    write("shop/ci/big-values.yaml", VALUES.replace("400m", "4Gi"))
    files = check()["account"]["files"]
    assert "shop/templates/_pod.tpl" in files["used"]
    assert files["not_checked"] == ["shop/ci/big-values.yaml", "shop/templates/old.yaml"]
    assert check("--ci-values")["account"]["files"]["not_checked"] == ["shop/templates/old.yaml"]


@pytest.mark.slow
def test_what_lies_in_the_folder_of_a_deployed_chart_is_not_taken_for_deployed():
    tool("helm")
    chart("shop")
    write("shop/examples/pod.yaml", deployment("example"))
    write("shop/values-live.yaml", VALUES)
    source = "{chart: ./shop, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}"
    head = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: shop}\n"
    write("cluster/shop.yaml", f"{head}spec: {{chart: {{spec: {source}}}}}\n")
    report = check()
    assert {each["name"]: each["scope"] for each in report["workloads"]} == {
        "example": "",
        "web": "",
        "shop": "cluster",
    }
    assert [gap["path"] for gap in report["unchecked"]] == ["shop/values-live.yaml"]


@pytest.mark.slow
def test_the_files_of_a_root_that_does_not_build_are_not_checked_and_not_listed_again():
    tool("kustomize")
    kustomize_base()
    assert "base/web.yaml" in check()["account"]["files"]["used"]
    Path("base/kustomization.yaml").write_text("resources: [web.yaml, ../absent]\n")
    report = check()
    assert "base/web.yaml" in report["account"]["files"]["not_checked"]
    assert len(report["unchecked"]) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("changed", "listed"),
    [("app/web.jsonnet", "app/web.jsonnet"), ("sizes.json", "app/web.jsonnet"), ("main.tf", "main.tf"), ("a.go", None)],
)
def test_the_gate_and_the_hook_name_a_change_to_what_was_not_read(changed, listed):
    if changed != "main.tf":
        write("app/web.jsonnet", JSONNET)
    write("sizes.json", "{}")
    write("main.tf", 'resource "helm_release" "web" {}')
    write("a.go", "package a")
    git("init")
    commit()
    write(changed, Path(changed).read_text() + "\n")
    expected = [listed] if listed else []
    assert [gap["path"] for gap in check("--since", "HEAD")["comparison"]["not_compared"]] == expected
    assert ("not compared" in qoslint("check", "--since", "HEAD").out) is bool(listed)
    assert [gap["path"] for gap in qoslint("hook", "--format", "json", changed).json["unchecked"]] == expected
