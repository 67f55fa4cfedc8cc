"""autoscaler-missing-target stays quiet when the target may be in something that was not read."""

import pytest

from tests.flux.repository import cluster, kustomization, release, remote_release, replace
from tests.gate.repositories import chart, commit, deployment, documents, git
from tests.support import qoslint, tool, write

pytestmark = pytest.mark.slow

RULE = "autoscaler-missing-target"
HPA = """\
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: api, namespace: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: api}
  maxReplicas: 10
"""
REMOTE_BASE = "https://git.example.invalid/shop/base?ref=v1"
MISSING_DEPENDENCY = {"name": "api", "version": "1.0.0", "repository": "https://charts.example.invalid"}


@pytest.fixture(autouse=True)
def _programs(here):
    tool("kustomize")
    tool("helm")


def is_reported(*arguments, command="check"):
    report = qoslint(command, "--format", "json", *arguments).json
    assert report["workloads"]
    return any(each["rule"] == RULE for each in report["findings"])


def cluster_with_autoscaler(*more):
    cluster(kustomization("web", "./web"), *more)
    write("web/web.yaml", documents(deployment(), HPA))


@pytest.mark.parametrize("neighbour", [deployment(), deployment("api").replace("Deployment", "StatefulSet")])
def test_a_remote_base(neighbour):
    write("root/all.yaml", documents(neighbour, HPA))
    write("root/kustomization.yaml", "resources:\n- all.yaml\n")
    assert is_reported()
    write("root/kustomization.yaml", f"resources:\n- all.yaml\n- {REMOTE_BASE}\n")
    assert not is_reported()


@pytest.mark.parametrize(
    ("template", "flags"),
    [(HPA, ()), ("{{- if .Values.scaled }}\n" + HPA + "{{- end }}\n", ("--audit",))],
    ids=["by default", "behind a flag"],
)
def test_a_dependency_that_was_not_downloaded(template, flags):
    chart()
    write("charts/web/templates/hpa.yaml", template)
    assert is_reported(*flags)
    chart(dependencies=[MISSING_DEPENDENCY])
    assert not is_reported(*flags)


def test_a_cluster_that_was_read_in_full():
    cluster_with_autoscaler()
    assert is_reported()


@pytest.mark.parametrize(
    "unread",
    [
        remote_release("api"),
        release("api", chart="./charts/absent"),
        kustomization("api", "./api", source="sourceRef: {kind: GitRepository, name: elsewhere}"),
        kustomization("api", "./absent"),
    ],
    ids=["a remote chart", "a chart that is not there", "another repository", "a folder that is not there"],
)
def test_a_cluster_with_something_unread(unread):
    cluster_with_autoscaler(unread)
    assert not is_reported()


def test_a_release_that_does_not_render():
    chart("charts/api", template='{{ fail "no" }}')
    cluster_with_autoscaler(release("api", chart="./charts/api"))
    assert not is_reported()


def test_a_folder_that_is_excluded():
    cluster_with_autoscaler(kustomization("api", "./api"))
    write("api/api.yaml", deployment("api"))
    assert not is_reported("--exclude", "api/")


def test_a_folder_that_the_hook_has_no_need_to_build(monkeypatch):
    monkeypatch.delenv("PRE_COMMIT", raising=False)
    git("init", "--quiet")
    cluster_with_autoscaler(kustomization("api", "./api"))
    write("api/api.yaml", deployment("api"))
    commit()
    replace("web/web.yaml", "512Mi", "640Mi")
    git("add", "--all")
    assert not is_reported(command="hook")


def test_plain_files_beside_a_release():
    """They count as a cluster, but no entry point says what else goes there."""
    git("init", "--quiet")
    chart()
    write("web/release.yaml", release())
    write("admin/release.yaml", release("admin"))
    write("web/hpa.yaml", HPA)
    write("api/api.yaml", deployment("api"))
    assert not is_reported()


@pytest.mark.parametrize("folder", ["apps", "more-apps"])
def test_an_application_from_another_repository_for_the_same_cluster(folder):
    def application(name, url):
        spec = f"{{source: {{repoURL: '{url}', path: {name}}}, destination: {{name: prod, namespace: shop}}}}"
        return f"apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: {name}}}\nspec: {spec}\n"

    git("init", "--quiet")
    git("remote", "add", "origin", "https://git.example.invalid/shop")
    write("web/web.yaml", documents(deployment(), HPA))
    write("apps/web.yaml", application("web", "https://git.example.invalid/shop"))
    assert is_reported()
    write(f"{folder}/api.yaml", application("api", "https://git.example.invalid/other"))
    assert not is_reported()
