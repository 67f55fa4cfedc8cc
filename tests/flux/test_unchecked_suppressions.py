"""A suppression is not called unused if what it covers was not checked."""

import pytest

from tests.argocd.repositories import ORIGIN, application_set
from tests.flux.repository import check, cluster, kustomization, release, remote_release, replace
from tests.gate.repositories import chart, deployment, git
from tests.gate.test_not_compared import unknown_kind
from tests.support import write

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("repository")]
ANNOTATION = "annotations: {qoslint/ignore: best-effort}"


def rules():
    return [each["rule"] for each in check().json["findings"]]


def write_release(text):
    """The annotation takes the place of the release's metadata, whichever way that is written."""
    head, _, rest = text.partition("metadata:")
    metadata = f"metadata: {{name: web, namespace: shop, {ANNOTATION}}}\n"
    cluster(kustomization("apps", "./apps"))
    write("apps/web.yaml", head + metadata + rest[rest.index("spec:") :])


@pytest.mark.parametrize("name", ["  name: web\n", "      name: '{{.name}}'\n"], ids=["set", "template"])
@pytest.mark.parametrize(
    ("other", "expected"), [("https://git.example.invalid/other.git", []), (ORIGIN, ["unused-suppression"])]
)
def test_an_application_sets_annotation_is_unused_only_if_each_application_was_rendered(name, other, expected):
    git("remote", "add", "origin", ORIGIN)
    chart()
    generator = f"- list: {{elements: [{{name: a, url: '{ORIGIN}'}}, {{name: b, url: '{other}'}}]}}"
    write("argocd/web.yaml", application_set(generator, "{{.name}}"))
    replace("argocd/web.yaml", f"repoURL: {ORIGIN}", "repoURL: '{{.url}}'")
    replace("argocd/web.yaml", name, name + name.partition("name")[0] + ANNOTATION + "\n")
    assert rules() == expected


def test_the_annotation_of_a_release_without_a_chart_is_not_unused():
    write_release(remote_release())
    assert rules() == []


def test_the_annotation_of_a_release_is_unused_only_if_all_its_output_was_checked():
    chart()
    write_release(release())
    assert rules() == ["unused-suppression"]
    write("charts/web/templates/db.yaml", unknown_kind())
    assert rules() == []


def test_the_configs_ignore_is_unused_only_if_each_release_was_rendered():
    cluster(kustomization("apps", "./apps"))
    write("apps/db.yaml", deployment("db"))
    write(".qoslint.yaml", "ignore: [{rule: best-effort, name: web, reason: a test}]\n")
    assert rules() == ["unused-suppression"]
    write("apps/web.yaml", remote_release())
    assert rules() == []
