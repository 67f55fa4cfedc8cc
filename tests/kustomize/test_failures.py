"""What cannot be built is listed with its reason, and costs nothing else."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from qoslint.sources.kustomize import building
from tests.kustomize.trees import DEPLOYMENT, PATCH, base, check, found, overlay, patched, scopes, snapshot
from tests.support import qoslint, tool, write

MISTAKEN = DEPLOYMENT.replace("128Mi", "400m")
SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {password: hunter2}\n"


def reasons(ran):
    return [each["reason"] for each in ran.json["unchecked"]]


def only_on_path(monkeypatch, folder, **programs):
    """Each program is the path of a real one, or the text of a Python script."""
    folder.mkdir()
    for name, program in programs.items():
        if os.path.exists(program):
            (folder / name).symlink_to(program)
        else:
            write(folder / name, f"#!{sys.executable}\n{program}\n").chmod(0o755)
    monkeypatch.setenv("PATH", str(folder))


def test_one_broken_root_does_not_stop_the_others():
    base(MISTAKEN)
    overlay()
    patched(PATCH.replace("name: web", "name: gone"), folder="broken")
    ran = check()
    assert (ran.code, ran.rules, scopes(ran)) == (2, ["memory-unit"], ["prod"])
    (reason,) = reasons(ran)
    assert reason.startswith("the kustomization broken does not build: ")
    assert "gone" in reason


@pytest.mark.parametrize("orders", ["  - secret.yaml\n", "secretGenerator: [{name: s, envs: [secret.env]}]\n"])
def test_a_secret_that_is_kept_out_of_git_does_not_hide_the_rest(orders):
    base(MISTAKEN)
    overlay(orders)
    ran = check()
    assert (ran.code, found(ran)) == (2, [("memory-unit", "base/web.yaml", "400m")])
    assert "does not exist; the rest of it was checked" in reasons(ran)[0]
    assert "prod/kustomization.yaml:3" in qoslint("check").out


def test_a_file_outside_the_folder_is_named_as_the_cause():
    base()
    write("prod/kustomization.yaml", "resources: [../base/web.yaml]\n")
    ran = qoslint("check", "prod")
    assert ran.code == 2
    assert "file 'base/web.yaml' is not in or below 'prod'" in (ran.out + ran.err).partition("\n")[0]


def test_nothing_is_judged_without_a_missing_patch():
    base(MISTAKEN)
    overlay("patches: [{path: sizes.yaml}]\n")
    ran = check()
    assert (ran.code, ran.rules) == (2, [])
    assert reasons(ran) == ["the kustomization prod does not build: 'sizes.yaml' does not exist"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [("resources: [a\n", "does not build"), ("", "empty"), ("resorces: [a.yaml]\n", "resorces"), ("- a\n", "invalid")],
)
def test_a_bad_kustomization_file(text, expected):
    write("kustomization.yaml", text)
    ran = check()
    assert ran.code == 2
    assert expected in reasons(ran)[0]


def test_a_cycle_is_not_passed_over():
    overlay(folder="a", on="../b")
    overlay(folder="b", on="../a")
    ran = check()
    assert ran.code == 2
    assert "cycle detected" in reasons(ran)[0]


def test_a_template_of_a_kustomization_is_listed():
    base()
    write("skeleton/kustomization.yaml", "resources:\n{{ range .Files }}\n  - {{ . }}\n{{ end }}\n")
    ran = check()
    assert ran.code == 0
    assert "unrendered template" in reasons(ran)[0]


@pytest.mark.parametrize(
    ("orders", "data"),
    [
        ("secretGenerator: [{name: s, literals: [a=hunter2, hunter2]}]", b""),
        ("secretGenerator: [{name: s, envs: [data]}]", b"a=hunter2\xff"),
        ("patches: [{patch: 'password: hunter2'}]", b""),
        ("patchesStrategicMerge: ['password: hunter2']", b""),
        ("patches: [{path: data}]", SECRET.replace("kind: Secret\n", "").encode()),
        ("resources: [data]", SECRET.replace("{name: s}", "{annotations: {a: hunter2}}").encode()),
        ("resources: [data]", SECRET.replace("hunter2", "*hunter2").encode()),
    ],
)
def test_a_complaint_never_quotes_a_secret(orders, data):
    write("kustomization.yaml", orders)
    Path("data").write_bytes(data)
    ran = qoslint("check")
    assert ran.code == 2
    assert "does not build" in ran.out
    assert "hunter2" not in ran.out + ran.err


@pytest.mark.parametrize(
    "orders",
    [
        "resources: ['https://user:hunter2@git.invalid/org/repo//base?ref=v1']",
        "resources: ['github.com/org/repo/base']",
        "Bases: ['git@git.invalid:org/repo']",
        "components: ['ssh://git@git.invalid/org/repo']",
        "patches: [{path: 'https://files.invalid/patch.yaml'}]",
        "configMapGenerator: [{name: c, files: ['a=http://files.invalid/a']}]",
        "transformers: ['{apiVersion: builtin, kind: PatchTransformer, path: \"https://files.invalid/a\"}']",
        "helmCharts: [{name: redis, repo: 'https://charts.invalid'}]",
    ],
)
def test_what_needs_the_network_is_listed_without_starting_kustomize(orders, monkeypatch, tmp_path):
    only_on_path(monkeypatch, tmp_path / "bin", kustomize=f"open({str(tmp_path / 'started')!r}, 'w')")
    write("base/kustomization.yaml", orders)
    overlay()
    ran = check()
    (reason,) = reasons(ran)
    assert (ran.code, ran.json["unchecked"][0]["path"]) == (0, "base/kustomization.yaml")
    assert "--allow-network" in reason
    assert "hunter2" not in reason
    assert check("--strict").code == 2
    assert not (tmp_path / "started").exists()


@pytest.mark.parametrize(
    "rest",
    [
        "",
        "namespace: shop\nnamePrefix: prod-\n",
        "patches: [{path: controller.yaml}]\n",
        "patches: [{patch: '{apiVersion: v1, kind: Service, metadata: {name: a, namespace: b}, $patch: delete}'}]\n",
        "patches: [{target: {name: other}, patch: '- {op: remove, path: /spec}'}]\n",
        "configMapGenerator: [{name: settings, behavior: merge, literals: [a=b]}]\n",
        "replicas: [{name: controller, count: 2}, {name: web, count: 2}]\n",
    ],
)
def test_a_remote_base_does_not_hide_the_local_files(rest):
    write("base/kustomization.yaml", "resources: ['https://files.invalid/install.yaml', web.yaml]\n")
    write("base/web.yaml", MISTAKEN)
    overlay(f"  - github.com/org/repo/base?ref=v1\n{rest}")
    if "controller.yaml" in rest:
        write("prod/controller.yaml", PATCH.replace("name: web", "name: controller"))
    before = snapshot()
    ran = check()
    assert found(ran) == [("memory-unit", "base/web.yaml", "400m")]
    assert len(ran.json["workloads"]) == 1
    (reason,) = reasons(ran)
    assert "'https://files.invalid/install.yaml' (and 1 more)" in reason
    assert snapshot() == before


def test_a_remote_component_leaves_the_root_unbuilt():
    base(MISTAKEN)
    overlay("components: ['https://git.invalid/org/repo//sizes']\n")
    ran = check()
    assert ran.rules == ["memory-unit"]
    assert ran.json["workloads"] == []
    assert len(reasons(ran)) == 1


def test_a_remote_base_is_fetched_when_allowed(tmp_path, monkeypatch):
    remote = tmp_path / "remote"
    base(MISTAKEN, folder=remote)
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add a base"]):
        subprocess.run([tool("git"), "-C", remote, *arguments], check=True)
    ssh = write(tmp_path / "ssh", '#!/bin/sh\neval "$2"\n')  # runs git's command here, and asks no host
    ssh.chmod(0o755)
    monkeypatch.setenv("GIT_SSH", str(ssh))
    monkeypatch.setenv("GIT_SSH_VARIANT", "simple")
    overlay(on=(address := f"ssh://git@git.invalid{remote}//."))
    assert check().rules == []
    assert found(check("--allow-network")) == [("memory-unit", "prod/kustomization.yaml", address)]


@pytest.mark.slow
def test_a_local_chart_is_inflated_away_from_the_checkout():
    tool("kustomize")  # kubectl's may be too old for the installed helm
    tool("helm")
    write("prod/charts/web/Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n")
    write("prod/charts/web/values.yaml", "{}\n")
    write("prod/charts/web/templates/web.yaml", DEPLOYMENT)
    write("prod/patch.yaml", PATCH)
    write("prod/kustomization.yaml", "helmCharts: [{name: web}]\npatches: [{path: patch.yaml}]\n")
    before = snapshot()
    assert found(check("prod/kustomization.yaml")) == [("memory-unit", "prod/patch.yaml", "400m")]
    assert snapshot() == before


@pytest.mark.slow
@pytest.mark.parametrize(("path", "code"), [(".", 0), ("prod/charts/web", 2)])
def test_a_local_chart_may_need_the_values_that_its_kustomization_gives(path, code):
    tool("kustomize")
    tool("helm")
    write("prod/charts/web/Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n")
    write("prod/charts/web/values.yaml", "{}\n")
    write("prod/charts/web/templates/web.yaml", DEPLOYMENT + '# {{ required "give a tag" .Values.tag }}\n')
    write("prod/kustomization.yaml", "helmCharts: [{name: web, valuesInline: {tag: one}}]\n")
    ran = check(path)
    assert ran.code == code
    assert [each["path"] for each in ran.json["unchecked"]] == ["prod/charts/web"]


def test_a_plugin_is_never_run(tmp_path):
    plugin = write("plugin.sh", f"#!/bin/sh\ntouch {tmp_path / 'ran'}\n")
    plugin.chmod(0o755)
    annotations = "{config.kubernetes.io/function: 'exec: {path: ./plugin.sh}'}"
    write("secrets.yaml", f"apiVersion: example.com/v1\nkind: Sops\nmetadata: {{name: s, annotations: {annotations}}}")
    write("kustomization.yaml", "generators: [secrets.yaml]\n")
    ran = check("--allow-network")
    assert (ran.code, (tmp_path / "ran").exists()) == (2, False)
    assert "qoslint never runs plugins, such as 'Sops'" in reasons(ran)[0]


@pytest.mark.slow
def test_kubectl_stands_in_for_kustomize(monkeypatch, tmp_path):
    only_on_path(monkeypatch, tmp_path / "bin", kubectl=tool("kubectl"))
    base()
    patched()
    assert found(check()) == [("memory-unit", "prod/patch.yaml", "400m")]


def test_with_neither_it_says_how_to_install_one(monkeypatch, tmp_path):
    only_on_path(monkeypatch, tmp_path / "bin")
    base()
    write("plain.yaml", MISTAKEN)
    ran = check()
    assert (ran.code, ran.rules) == (2, ["memory-unit"])
    assert "brew install kustomize" in reasons(ran)[0]


def test_a_build_that_hangs_is_ended(monkeypatch, tmp_path):
    only_on_path(monkeypatch, tmp_path / "bin", kustomize="import time; time.sleep(600)")
    monkeypatch.setattr(building, "TIME_LIMIT_SECONDS", 0.2)
    base()
    ran = check()
    assert ran.code == 2
    assert "did not finish within 0.2 seconds" in reasons(ran)[0]


def test_a_syntax_error_in_a_base_is_shown_at_its_line():
    base(f"{DEPLOYMENT}---\nkind: ConfigMap\nmetadata:\n\tname: settings\n")
    overlay()
    ran = check()
    (gap,) = ran.json["unchecked"]
    assert ran.code == 2
    assert gap["path"] == "base/web.yaml"
    assert gap["line"] == 22
    assert "tab" in gap["reason"]


def test_a_finding_stands_when_the_marked_files_do_not_build(monkeypatch, tmp_path):
    script = f"import sys\nif 'marker' in open('web.yaml').read(): sys.exit(1)\nprint({MISTAKEN!r})"
    only_on_path(monkeypatch, tmp_path / "bin", kustomize=script)
    base()
    write("base/kustomization.yaml", "resources: [web.yaml]\npatches: [{path: patch.yaml}]\n")
    write("base/patch.yaml", MISTAKEN)
    assert found(check()) == [("memory-unit", "base/kustomization.yaml", "resources: [web.yaml]")]


def test_no_temporary_file_is_left(monkeypatch, tmp_path):
    (temporary := tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    base()
    patched()
    assert (check().rules, list(temporary.iterdir())) == (["memory-unit"], [])


@pytest.mark.parametrize(
    ("orders", "wanted"),
    [
        ("helmCharts: [{name: web, repo: 'https://charts.invalid'}]", "needs the remote chart 'web'"),
        ("helmChartInflationGenerator: [{chartName: web, chartRepoUrl: 'https://charts.invalid'}]", "--allow-network"),
        ("helmCharts: [{name: web}]", "has no `repo` and is not in prod/charts/web"),
    ],
)
def test_the_entry_for_a_chart_says_what_is_lacking(orders, wanted):
    write("prod/kustomization.yaml", orders)
    (reason,) = reasons(check())
    assert wanted in reason


def test_a_components_generator_says_what_it_could_not_merge():
    generator = "configMapGenerator: [{name: settings, behavior: merge, literals: [a=b]}]\n"
    write("part/kustomization.yaml", f"apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n{generator}")
    write(
        "all/kustomization.yaml",
        "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\ncomponents: [../part]\n",
    )
    write("shop/kustomization.yaml", "components: [../all]\n")
    (gap,) = qoslint("check", "shop", "--format", "json").json["unchecked"]
    assert gap["reason"].endswith('ConfigMap "settings" does not exist, so a generator cannot merge or replace it')


def test_an_error_ends_where_it_starts_to_quote_a_secret():
    source = "source: {kind: Secret, fieldPath: stringData.password}"
    target = "{select: {kind: Secret}, fieldPaths: [stringData.password.more]}"
    write("app/kustomization.yaml", f"resources: [s.yaml]\nreplacements: [{{{source}, targets: [{target}]}}]\n")
    write("app/s.yaml", SECRET)
    (reason,) = reasons(check())
    assert "hunter2" not in reason
    assert reason.endswith("(the rest is not shown, since it may quote a Secret)")
