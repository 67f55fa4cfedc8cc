"""What the hook and the gate say about the config, the index, alternatives and sizes outside pods."""

import json
import os
import re
from pathlib import Path

import jsonschema
import pytest

from tests.argocd.repositories import ORIGIN, application, application_set
from tests.flux.repository import remote_release, replace
from tests.gate.repositories import BARE, TEMPLATE, chart, commit, deployment, git, since
from tests.support import ROOT, qoslint, tool, write

pytestmark = pytest.mark.slow
MISTAKE = "{limits: {memory: 400m}}"


@pytest.fixture(autouse=True)
def _repository(here):
    git("init", "--quiet")
    git("remote", "add", "origin", ORIGIN)


def gate(*arguments):
    return qoslint("check", "--since", "HEAD", *arguments)


@pytest.mark.parametrize("output_format", ["text", "concise", "markdown", "github"])
@pytest.mark.parametrize(("before", "verb"), [(None, "adds"), ("exclude: [other/]", "edits")])
def test_a_config_that_takes_workloads_out_is_in_the_headline(before, verb, output_format):
    write("a/api.yaml", deployment("api"))
    write("b/web.yaml", deployment())
    if before:
        write(".qoslint.yaml", before)
    commit()
    write("b/web.yaml", deployment(resources=MISTAKE))
    write(".qoslint.yaml", "exclude: [b/]")
    text = gate("--format", output_format).out
    assert f"This change {verb} .qoslint.yaml, which takes Deployment shop/web out of the check." in text
    assert "No new problems found" not in text
    assert "No workload's class or size changed" not in text


def test_a_removed_config_is_named_and_a_renamed_target_takes_nothing_out():
    write("web.yaml", deployment())
    write(".qoslint.yaml", "targets: [{name: prod, paths: [web.yaml]}]")
    commit()
    replace(".qoslint.yaml", "prod", "live")
    assert "This change edits .qoslint.yaml. No workload's" in gate().out
    os.remove(".qoslint.yaml")
    assert "This change removes .qoslint.yaml. No workload's" in gate().out


def test_the_gate_says_when_it_checked_nothing_and_strict_checks_everything():
    write("web.yaml", deployment())
    commit()
    write("main.go", "package main")
    assert "so none was checked" in gate().out
    assert "Checked 1 workload" in gate("--strict").out


def test_the_hook_judges_the_staged_text_by_the_staged_config():
    write("web.yaml", deployment())
    write(".qoslint.yaml", "{}")
    commit()
    git("add", write("web.yaml", deployment(resources=MISTAKE)))
    write("web.yaml", deployment())
    write(".qoslint.yaml", "exclude: [web.yaml]")
    ran = qoslint("hook")
    assert ran.code == 1
    assert "memory: 400m" in ran.out


def test_a_mistake_that_is_not_staged_does_not_block():
    git("add", write("web.yaml", deployment()))
    write("web.yaml", deployment(resources=MISTAKE))
    assert qoslint("hook") == (0, "", "")


def test_a_fix_blocks_the_commit_until_it_is_staged():
    git("add", write("web.yaml", deployment(resources=MISTAKE)))
    ran = qoslint("hook", "--fix")
    assert ran.code == 2
    assert "its fix is not staged yet" in ran.out
    assert "  web.yaml; run `git add`, and commit again\n" in ran.out
    assert "400Mi" in Path("web.yaml").read_text()


def test_a_fix_to_the_defaults_is_tried_with_each_values_file():
    tool("helm")
    chart(resources="{requests: {memory: 400m}}")
    write("charts/web/values-prod.yaml", "resources: {limits: {memory: 256Mi}}")
    qoslint("check", "charts/web", "--fix")
    assert "400m" in Path("charts/web/values.yaml").read_text()


def test_a_chart_whose_defaults_fail_is_checked_with_its_values_files():
    tool("helm")
    chart(template=TEMPLATE.replace("image: app", "image: {{ .Values.image.name }}"))
    write("charts/web/values-prod.yaml", "image: {name: app}")
    commit()
    ran = qoslint("check", "--format", "json")
    assert ran.code == 0
    assert [each["scope"] for each in ran.json["workloads"]] == ["charts/web (values-prod.yaml)"]
    assert [each["path"] for each in ran.json["unchecked"]] == ["charts/web"]
    replace("charts/web/values.yaml", "500m", "600m")
    assert since("--no-audit").code == 0


def test_a_file_in_ci_does_not_excuse_a_change_that_breaks_the_defaults():
    tool("helm")
    chart()
    write("charts/web/ci/image-values.yaml", "image: {name: app}")
    commit()
    replace("charts/web/templates/deployment.yaml", "image: app", "image: {{ .Values.image.name }}")
    assert qoslint("check").code == 0
    assert gate().code == 2


def test_files_that_define_one_application_are_installations_named_after_them():
    write("apps/web/web.yaml", deployment())
    write("apps/db/db.yaml", deployment("db"))
    write("argocd/db.yaml", application(name="db", path="apps/db"))
    for name in ("live", "trial"):
        write(f"argocd/{name}.yaml", application(path="apps/web"))
    workloads = qoslint("check", "--format", "json").json["workloads"]
    assert sorted((each["scope"], each["name"]) for each in workloads) == [
        ("argocd", "db"),
        ("argocd/live.yaml", "web"),
        ("argocd/trial.yaml", "web"),
    ]


def test_a_baseline_from_before_the_split_covers_each_installation():
    write("apps/web/web.yaml", deployment(resources=BARE))
    for name in ("live", "trial"):
        write(f"argocd/{name}.yaml", application(path="apps/web"))
    entry = {"scope": "argocd", "namespace": "shop", "kind": "Deployment", "name": "web", "rule": "best-effort"}
    entry |= {"severity": "warning", "fingerprint": "0" * 32}
    write("baseline.json", json.dumps({"version": 1, "baseline": [entry]}))
    assert qoslint("check", "--baseline", "baseline.json", "--format", "json").rules == []


def test_a_workload_that_two_applications_deploy_is_named_by_its_files():
    tool("kustomize")
    generator = f"- git: {{repoURL: '{ORIGIN}', revision: HEAD, directories: [{{path: 'apps/*'}}]}}"
    write("argocd/set.yaml", application_set(generator, "{{.path.basename}}", path="{{.path.path}}"))
    for replicas in (1, 2):
        commit()
        for name in ("one", "two"):
            write(f"apps/{name}/kustomization.yaml", "resources: [web.yaml]")
            write(f"apps/{name}/web.yaml", deployment(replicas=replicas))
    text = gate().out
    assert re.findall(r"shop/web in argocd at (\S+)", text) == ["apps/one/web.yaml", "apps/two/web.yaml"]
    assert re.findall("generated|kustomize build", text) == []


def test_the_sizes_of_a_release_without_its_chart_are_shown_before_and_after():
    write("web.yaml", remote_release(spec="values: {resources: {limits: {cpu: 1, memory: 1Gi}}}"))
    commit()
    replace("web.yaml", "cpu: 1, memory: 1Gi", "cpu: 1000m, memory: 2Gi")
    assert re.search(r"HelmRelease shop/web spec.values.resources +limits.memory +1Gi -> 2Gi\n", gate().out)
    report = since().json
    jsonschema.validate(report, json.loads((ROOT / "qoslint/report/schema.json").read_text()))
    assert [(each["resource"], each["before"], each["after"]) for each in report["comparison"]["blocks"]] == [
        ("limits.memory", "1Gi", "2Gi")
    ]
