"""--since on charts and overlays, with the real helm and kustomize."""

import os
import shutil
import subprocess

import pytest

from qoslint.system import process
from tests.gate.repositories import (
    BARE,
    BURSTABLE,
    GUARANTEED,
    TEMPLATE,
    assert_quiet,
    changes,
    chart,
    commit,
    git,
    kustomize_base,
    limit_range,
    overlay,
    remarks,
    since,
)
from tests.support import qoslint, tool, write

pytestmark = pytest.mark.slow

FELL = [("web", "Guaranteed", "Burstable")]
NO_CPU_LIMIT = "resources: {limits: {cpu: null}}\n"


@pytest.fixture(autouse=True)
def tools(repository):
    tool("helm")
    tool("kustomize", "kubectl")


def test_a_changed_values_file_is_pointed_at():
    chart()
    write("env/prod.yaml", f"resources: {GUARANTEED}\n")
    write(".qoslint.yaml", "targets: [{name: prod, paths: [charts/web], values: [env/prod.yaml]}]\n")
    commit()
    write("env/prod.yaml", "resources:\n  requests:\n    memory: 256Mi\n")
    (finding,) = since().json["findings"]
    assert (finding["rule"], finding["scope"]) == ("qos-regression", "prod: charts/web")
    assert (finding["location"]["path"], finding["location"]["line"]) == ("env/prod.yaml", 3)


def test_values_that_the_change_adds_count_and_those_outside_git_do_not():
    chart()
    commit()
    write("prod.yaml", NO_CPU_LIMIT)
    ran = since("charts", "--values", "prod.yaml")
    assert_quiet(ran, existing=0)
    assert "git does not track prod.yaml" in remarks(ran)
    assert_quiet(since("charts", "--values", "-", stdin=NO_CPU_LIMIT), existing=0)
    git("add", "prod.yaml")
    assert changes(since("charts", "--values", "prod.yaml")) == FELL
    commit()
    git("mv", "prod.yaml", "production.yaml")
    assert_quiet(since("charts", "--values", "production.yaml"), existing=0)


def test_output_that_differs_on_every_render_is_no_change():
    random = TEMPLATE.replace("{{ .Chart.Name }}", "web-{{ randAlphaNum 8 | lower }}")
    random = random.replace("image: app", "image: app\n          args: [{{ uuidv4 | quote }}, {{ now | quote }}]")
    chart(resources=BARE, template=random)
    write("charts/web/templates/sized.yaml", random.replace("{{- toYaml .Values.resources | nindent 12 }}", GUARANTEED))
    commit()
    assert_quiet(since("--fail-on", "note"), existing=1)
    chart(resources=BARE, template=random, version="1.0.1")  # so that the base is rendered too
    assert_quiet(since("--fail-on", "note"), existing=1)
    write("charts/web/templates/sized.yaml", random.replace("{{- toYaml .Values.resources | nindent 12 }}", BURSTABLE))
    assert since("--no-audit").rules == ["qos-regression"]


@pytest.mark.parametrize("paths", [(), ("deploy/site",)])
def test_a_chart_that_moves_is_the_same_chart(paths):
    chart(resources=BARE)
    commit()
    os.renames("charts/web", "deploy/site")
    assert_quiet(since(*paths, "--fail-on", "note"), existing=1)


def test_a_subchart_changes_the_chart_that_uses_it():
    chart("lib/web")
    chart("apps/shop", dependencies=[{"name": "web", "version": "1.0.0", "repository": "file://../../lib/web"}])
    commit()
    chart("lib/web", BURSTABLE)
    ran = since("apps")
    assert (ran.rules, changes(ran)) == (["qos-regression"], FELL)


def test_a_chart_beside_the_repository_serves_both_sides():
    chart("../lib/web", BARE)
    chart("shop", dependencies=[{"name": "web", "version": "1.0.0", "repository": "file://../../lib/web"}])
    commit()
    write("shop/templates/NOTES.txt", "Changed.")
    assert_quiet(since("--fail-on", "note", "--allow-path", "../lib"), existing=1)


def test_downloaded_dependencies_serve_the_base_only_in_the_same_version():
    def depend_on(version):
        chart("../upstream/db", BARE, version=version)
        chart(dependencies=[{"name": "db", "version": version, "repository": "oci://example.com/charts"}])
        shutil.rmtree("charts/web/charts", ignore_errors=True)
        subprocess.run(
            ["helm", "package", "../upstream/db", "-d", "charts/web/charts"], check=True, capture_output=True
        )

    write(".gitignore", "*.tgz\n")
    depend_on("1.0.0")
    commit()
    write("charts/web/templates/NOTES.txt", "Changed.")
    assert_quiet(since("--fail-on", "note"), existing=1)
    depend_on("2.0.0")
    ran = since()
    assert [each["object"]["name"] for each in ran.json["findings"]] == ["db"]
    assert "charts/web was not checked in full at the base" in remarks(ran)
    assert "--allow-network" in remarks(ran)


def test_an_untouched_chart_is_rendered_once_and_still_meets_the_base_s_policies(monkeypatch):
    programs, run = [], process.run
    monkeypatch.setattr(process, "run", lambda argv, **more: programs.append(argv[0]) or run(argv, **more))

    def renders(*arguments):
        programs.clear()
        return qoslint("check", "--no-cache", "--format", "json", *arguments), sum(
            "git" not in name for name in programs
        )

    chart(resources=BARE)
    kustomize_base()
    overlay("overlays/prod", GUARANTEED)
    write("limits.yaml", limit_range("default"))
    commit()
    os.remove("limits.yaml")
    ran, count = renders("--since", "HEAD")
    assert (ran.rules, changes(ran)) == (["qos-regression"], [("web", "Guaranteed", "BestEffort")])
    assert count == renders()[1] > 0


def test_values_that_were_ignored_before_are_not_new_when_one_of_two_charts_changes():
    chart()
    chart("charts/api")
    write("prod.yaml", f"misplaced:\n  resources: {GUARANTEED}\n")
    commit()
    chart(version="1.0.1")
    assert_quiet(since("charts", "--values", "prod.yaml"), existing=1)


def test_a_chart_that_does_not_render_on_one_side_or_both():
    failing = '{{ fail "no" }}'
    chart(resources=BARE)
    commit()
    chart(template=failing)
    ran = since()
    assert (ran.code, changes(ran)) == (2, [])
    commit()
    chart(template=failing, version="1.0.1")
    assert since().code == 2
    commit()
    ran = since()
    (entry,) = ran.json["unchecked"]
    assert (ran.code, since("--strict").code, "did not render at the base either" in entry["reason"]) == (0, 2, True)
    chart(resources=BARE)
    ran = since()
    assert ([each["rule"] for each in ran.json["findings"]], changes(ran)) == (["best-effort"], [])
    assert "its findings count as new" in remarks(ran)


def test_a_missing_helm_is_no_excuse(tmp_path, monkeypatch):
    chart()
    commit()
    (tmp_path / "bin").mkdir()
    os.symlink(shutil.which("git"), tmp_path / "bin" / "git")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    ran = since()
    assert (ran.code, "helm is not on PATH" in ran.out) == (2, True)


def test_overlays_are_compared_each_with_itself():
    kustomize_base()
    overlay("overlays/prod", GUARANTEED)
    overlay("overlays/staging", BURSTABLE)
    overlay("overlays/test")
    commit()
    git("mv", "overlays", "envs")
    assert_quiet(since(), existing=1)
    git("mv", "envs/prod", "envs/z-production")
    git("mv", "envs/staging", "envs/a-stage")
    assert_quiet(since(), existing=1)
    overlay("envs/z-production", BURSTABLE)
    overlay("envs/test", BURSTABLE)
    ran = since()
    assert [(each["rule"], each["scope"]) for each in ran.json["findings"]] == [("qos-regression", "envs/z-production")]
    assert [(each["scope"], each["requests"]["cpu"]) for each in ran.json["comparison"]["namespaces"]] == [
        ("envs/test", "500m")
    ]


def test_mending_one_overlay_does_not_excuse_another():
    wrong = "{limits: {memory: 400m}}"
    kustomize_base()
    overlay("overlays/prod", BURSTABLE)
    overlay("overlays/staging", wrong)
    commit()
    overlay("overlays/prod", wrong)
    overlay("overlays/staging", BURSTABLE)
    assert [(each["rule"], each["scope"]) for each in since().json["findings"]] == [("memory-unit", "overlays/prod")]


def test_a_generated_file_that_a_kustomization_names_is_lent_to_the_base():
    kustomize_base()
    write("base/kustomization.yaml", "resources: [web.yaml]\nsecretGenerator: [{name: keys, envs: [keys.env]}]\n")
    commit()
    write("base/keys.env", "KEY=1\n")
    ran = since()
    assert_quiet(ran, existing=1)
    assert "git does not track base/keys.env" in remarks(ran)


def test_the_hook_compares_only_the_chart_that_changed():
    chart()
    chart("charts/api", BARE)
    commit()
    chart(resources=BURSTABLE)
    git("add", "--all")
    ran = since(command="hook")
    assert (ran.rules, changes(ran), ran.json["summary"]["existing"]) == (["qos-regression"], FELL, 0)


def test_a_limit_raised_in_an_overlay_is_blamed_there_and_not_on_the_shared_base():
    kustomize_base("{requests: {cpu: 500m, memory: 512Mi}, limits: {cpu: 500m, memory: 512Mi}}")
    overlay("overlays/prod")
    overlay("overlays/staging")
    commit()
    overlay("overlays/prod", "{limits: {memory: 1Gi}}")
    (finding,) = since().json["findings"]
    assert (finding["rule"], finding["location"]["path"]) == ("qos-regression", "overlays/prod/size.yaml")
    assert finding["help"].startswith("set requests.memory to 1Gi where the limit is set")
    overlay("overlays/prod", "{requests: {memory: 1Gi}, limits: {memory: 1Gi}}")
    assert since().json["findings"] == []


def test_a_chart_that_moves_into_the_checked_folder_keeps_its_old_findings():
    chart("old/web", "{limits: {cpu: 1, memory: 512m}}")
    chart("apps/db")
    commit()
    git("mv", "old/web", "apps/web")
    assert_quiet(since("apps"), existing=1)


def test_a_chart_that_is_renamed_with_its_workload_keeps_its_old_finding():
    chart(resources="{limits: {cpu: 1, memory: 512m}}")
    commit()
    git("mv", "charts/web", "charts/www")
    chart("charts/www", "{limits: {cpu: 1, memory: 512m}}")
    assert_quiet(since(), existing=1)
