"""The gate and the hook skip nothing that a change reaches in a roundabout way."""

import os
import shutil

import pytest

from tests.gate.repositories import BARE, BURSTABLE, GUARANTEED, TEMPLATE, chart, commit, deployment, git, limit_range
from tests.support import qoslint, tool, write

pytestmark = [
    pytest.mark.slow,
    pytest.mark.usefixtures("repository"),
    pytest.mark.parametrize("command", ["check", "hook"]),
]

ORIGIN = "https://git.example.invalid/shop"
MISTAKE = "{limits: {cpu: 1, memory: 512m}}"
QUOTA = "apiVersion: v1\nkind: ResourceQuota\nmetadata: {name: pods, namespace: shop}\nspec: {hard: {pods: 5}}\n"
APPLICATION_SET = """\
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: tenants, namespace: argocd}
spec:
  generators: [{git: {repoURL: ORIGIN, revision: HEAD, PATTERN}}]
  template:
    metadata: {name: '{{path.basename}}'}
    spec:
      source: {repoURL: ORIGIN, path: charts/web}
      destination: {name: prod, namespace: '{{path.basename}}'}
""".replace("ORIGIN", ORIGIN)


def compare(command):
    """The report is text, since the gate skips nothing for JSON."""
    git("add", "--all")
    return qoslint(command, "--since", "HEAD")


def root(folder, name, text):
    tool("kustomize")
    write(f"{folder}/kustomization.yaml", f"resources: [{name}]\n")
    write(f"{folder}/{name}", text)


@pytest.mark.parametrize(
    ("pattern", "name"),
    [
        ("directories: [{path: 'tenants/*'}]", ".keep"),
        ("directories: [{path: 'tenants/*'}]", "README.md"),
        ("files: [{path: 'tenants/*/tenant.yaml'}]", "tenant.yaml"),
    ],
)
def test_a_file_that_makes_an_application_only_by_being_there(command, pattern, name):
    tool("helm")
    git("remote", "add", "origin", ORIGIN)
    chart(resources=BURSTABLE)
    write("argocd/tenants.yaml", APPLICATION_SET.replace("PATTERN", pattern))
    root("quotas", "quota.yaml", QUOTA.replace("5", "0"))
    write(
        "argocd/quotas.yaml",
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: quotas, namespace: argocd}\n"
        f"spec: {{source: {{repoURL: '{ORIGIN}', path: quotas}}, destination: {{name: prod}}}}\n",
    )
    write(f"tenants/blog/{name}", "")
    commit()
    write(f"tenants/shop/{name}", "")
    assert "error[quota-violation]" in compare(command).out


def test_a_root_may_read_its_quota_from_a_file_of_any_name(command):
    root("quotas", "quota", QUOTA)
    root("web", "web.yaml", deployment("web", replicas=2))
    root("api", "api.yaml", deployment("api", replicas=2))
    commit()
    write("api/api.yaml", deployment("api", replicas=4))
    assert "warning[quota-exceeded]" in compare(command).out


def test_a_quota_may_be_in_a_packed_dependency(command):
    tool("helm")
    chart("charts/quotas", template=QUOTA)
    chart("charts/web", template="")
    shutil.move(shutil.make_archive("quotas", "gztar", "charts", "quotas"), write("charts/web/charts/quotas.tgz", ""))
    shutil.rmtree("charts/quotas")
    root("web", "web.yaml", deployment("web", replicas=2))
    root("api", "api.yaml", deployment("api", replicas=2))
    commit()
    write("api/api.yaml", deployment("api", replicas=4))
    assert "warning[quota-exceeded]" in compare(command).out


def test_a_root_may_read_a_file_that_is_named_like_prose(command):
    root("web", "web.md", deployment())
    commit()
    write("web/web.md", deployment(resources=MISTAKE))
    assert "error[memory-unit]" in compare(command).out


def sized_by(action):
    tool("helm")
    return TEMPLATE.replace("{{- toYaml .Values.resources | nindent 12 }}", f"{{{{ {action} }}}}")


@pytest.mark.parametrize(
    ("action", "values", "name"),
    [
        ('.Files.Get "sizes.md"', "", "sizes.md"),
        ('.Files.Get "files/sizes.svg"', "", "files/sizes.svg"),
        (".Files.Get .Values.file", "file: docs/sizes.md", "docs/sizes.md"),
        ('range .Files.Glob "**.md" }}{{ toString . }}{{ end', "", "docs/sizes.md"),
        ("tpl .Values.sizes .", "sizes: '{{ .Files.Get `sizes.md` }}'", "sizes.md"),
    ],
)
def test_a_template_may_read_a_file_of_any_name(command, action, values, name):
    chart(template=sized_by(action))
    write("charts/web/values.yaml", values)
    write(f"charts/web/{name}", GUARANTEED)
    commit()
    write(f"charts/web/{name}", MISTAKE)
    assert "error[memory-unit]" in compare(command).out


@pytest.mark.parametrize("is_packed", [False, True])
def test_a_library_may_read_a_file_of_its_parent(command, is_packed):
    chart(template=sized_by('include "sizes" .'))
    write("charts/web/charts/common/Chart.yaml", "{apiVersion: v2, name: common, version: 1.0.0, type: library}")
    write("charts/web/charts/common/templates/_sizes.tpl", '{{ define "sizes" }}{{ .Files.Get "sizes.md" }}{{ end }}')
    if is_packed:
        os.rename(shutil.make_archive("common", "gztar", "charts/web/charts", "common"), "charts/web/charts/common.tgz")
        shutil.rmtree("charts/web/charts/common")
    write("charts/web/sizes.md", GUARANTEED)
    commit()
    write("charts/web/sizes.md", MISTAKE)
    assert "error[memory-unit]" in compare(command).out


def test_a_parent_may_choose_the_file_that_its_dependency_reads(command):
    chart("charts/agent", template=sized_by('.Files.Get .Values.file | default "{}"'))
    write("charts/agent/values.yaml", "file: none")
    write("charts/agent/large.txt", GUARANTEED)
    chart(dependencies=[{"name": "agent", "version": "1.0.0", "repository": "file://../agent"}])
    write("charts/web/values.yaml", f"resources: {GUARANTEED}\nagent: {{file: large.txt}}")
    commit()
    write("charts/agent/large.txt", MISTAKE)
    assert "error[memory-unit]" in compare(command).out


@pytest.mark.parametrize(
    ("link", "target", "action"),
    [
        ("values.yaml", "shared/sizes.txt", "toJson .Values.resources"),
        ("values-prod.yaml", "shared/sizes.txt", "toJson .Values.resources"),
        ("files", "shared", 'toJson (.Files.Get "files/sizes.txt" | fromYaml).resources'),
    ],
)
def test_a_chart_may_read_a_file_through_a_link(command, link, target, action):
    chart(template=sized_by(action))
    write("shared/sizes.txt", f"resources: {GUARANTEED}")
    os.symlink(f"../../{target}", "link")
    os.replace("link", f"charts/web/{link}")
    commit()
    write("shared/sizes.txt", f"resources: {MISTAKE}")
    assert "error[memory-unit]" in compare(command).out


@pytest.mark.parametrize(
    ("template", "ignored"), [(TEMPLATE, ""), (f"{TEMPLATE}# {{{{ .Files.Get .Release.Name }}}}", "*.md")]
)
def test_a_readme_that_no_template_can_read_costs_no_render(command, template, ignored, monkeypatch):
    tool("helm")
    chart(template=template)
    write("charts/web/.helmignore", ignored)
    commit()
    write("charts/web/README.md", "# Web")
    monkeypatch.setattr("qoslint.sources.helm.source.HelmSource.render", lambda *_: pytest.fail("it was rendered"))
    assert compare(command).code == 0


@pytest.mark.parametrize("is_deployed", [False, True])
def test_the_chart_of_a_kustomization_may_have_a_link(command, is_deployed):
    tool("helm")
    tool("kustomize")
    git("remote", "add", "origin", ORIGIN)
    chart("web/charts/web")
    write(".qoslint.yaml", "exclude: [charts/]")
    write("web/kustomization.yaml", "helmCharts: [{name: web, releaseName: web}]")
    os.symlink("../../../../api.txt", "web/charts/web/templates/api.yaml")
    write("api.txt", deployment("api"))
    if is_deployed:
        write(
            "argocd/web.yaml",
            "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: web, namespace: argocd}\n"
            f"spec: {{source: {{repoURL: '{ORIGIN}', path: web}}, destination: {{name: prod}}}}\n",
        )
    commit()
    write("api.txt", deployment("api", MISTAKE))
    assert "error[memory-unit]" in compare(command).out


@pytest.mark.parametrize("cluster_file", ["cluster/limits.yaml", "cluster"])
def test_a_cluster_file_may_be_a_link(command, cluster_file):
    write("web.yaml", deployment(resources=BARE))
    write(".qoslint.yaml", f"cluster-file: {cluster_file}")
    write("limits.txt", limit_range())
    os.mkdir("cluster")
    os.symlink("../limits.txt", "cluster/limits.yaml")
    commit()
    write("limits.txt", limit_range("other"))
    assert "error[qos-regression]" in compare(command).out


def test_the_config_may_be_a_link(command):
    tool("helm")
    chart()
    os.symlink(write("settings.txt", "targets: [{name: web, paths: charts/web}]"), ".qoslint.yaml")
    commit()
    write("settings.txt", "targets: [{name: web, paths: charts/web, set: [resources.limits.memory=512m]}]")
    assert "error[memory-unit]" in compare(command).out


def test_deleting_what_a_link_leads_to_breaks_its_chart(command):
    tool("helm")
    chart()
    write("api.txt", deployment("api"))
    os.symlink("../../../api.txt", "charts/web/templates/api.yaml")
    commit()
    os.remove("api.txt")
    ran = compare(command)
    assert ran.code == 2
    assert "skipped" not in ran.out
