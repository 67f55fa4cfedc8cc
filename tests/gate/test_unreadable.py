"""A change cannot get a workload past the gate by making it impossible to check."""

import pytest

from tests.gate.repositories import TEMPLATE, changes, chart, commit, deployment, documents, git, kustomize_base, since
from tests.support import tool, write

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("repository")]

PATCH = deployment("other").replace("image: app", "")
REMOVED = [("web", "Guaranteed", None)]


def assert_lost(ran, reason):
    (entry,) = (each for each in ran.json["unchecked"] if "was checked at the base" in each["reason"])
    assert (ran.code, changes(ran), reason in entry["reason"]) == (2, [], True)


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("image: app", "", "a patch"),
        ("512Mi", "{{ .Values.memory }}", "template"),
        ("apps/v1", "extensions/v1beta1", "no longer served"),
        ("apps/v1\nkind: Deployment", "example.com/v1\nkind: App", "its kind is unknown"),
    ],
)
def test_a_workload_that_can_no_longer_be_checked(old, new, reason):
    write("web.yaml", documents(deployment(), deployment("api"), PATCH))
    commit()
    git("mv", "web.yaml", "site.yaml")
    write("site.yaml", documents(deployment().replace(old, new), deployment("api")))
    assert_lost(since(), reason)
    commit()
    assert since().code == 0


def test_a_workload_may_be_deleted_beside_an_old_patch_and_a_patch_be_added():
    write("web.yaml", documents(deployment(), PATCH))
    write("api.yaml", deployment("api"))
    commit()
    write("web.yaml", PATCH)
    write("api.yaml", documents(deployment("api"), PATCH))
    ran = since()
    assert (ran.code, changes(ran)) == (0, REMOVED)


def test_a_workload_may_be_handed_to_an_operator():
    write("web.yaml", deployment())
    commit()
    spec = "{resources: {limits: {memory: 1Gi}}}"
    write("web.yaml", f"apiVersion: monitoring.coreos.com/v1\nkind: Prometheus\nmetadata: {{name: p}}\nspec: {spec}\n")
    assert since().code == 0


def test_the_hook_blocks_it_too():
    write("web.yaml", deployment())
    commit()
    assert_lost(since(write("web.yaml", deployment().replace("image: app", "")), command="hook"), "a patch")


def test_a_chart_may_stop_making_a_workload_but_not_make_one_that_cannot_be_checked():
    tool("helm")
    write("api.yaml", deployment("api"))
    chart()
    commit()
    chart(template=TEMPLATE.replace("apps/v1", "apps/v1beta2"))
    assert_lost(since(), "no longer served")
    chart(template="")
    ran = since()
    assert (ran.code, changes(ran)) == (0, REMOVED)


def test_a_kustomization_that_makes_what_cannot_be_checked():
    tool("kustomize", "kubectl")
    write("api.yaml", deployment("api"))
    kustomize_base()
    commit()
    write("base/web.yaml", deployment().replace("apps/v1", "apps/v1beta2"))
    assert_lost(since(), "no longer served")
