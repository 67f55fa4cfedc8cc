"""The gate never calls a change harmless when it could not read it."""

import os

import pytest

from tests.gate.repositories import BURSTABLE, GUARANTEED, changes, chart, commit, deployment, documents, git, since
from tests.support import qoslint, tool, write

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("repository")]
FAILING = '{{ fail "no" }}'
REMOTE = "https://charts.example.invalid"


@pytest.fixture(autouse=True)
def _helm():
    tool("helm")


def unknown_kind(name="db", copies=1, label="a"):
    head = f"apiVersion: example.com/v1\nkind: Database\nmetadata: {{name: {name}, labels: {{version: {label}}}}}\n"
    return head + f"spec: {{copies: {copies}, resources: {{limits: {{memory: 1Gi}}}}}}\n"


def not_compared(ran=None):
    return [each["path"] for each in (ran or since()).json["comparison"]["not_compared"]]


def test_an_unread_object_is_named_when_it_is_edited_added_or_deleted():
    for name in ("edited", "deleted", "kept"):
        write(f"{name}.yaml", unknown_kind(name, copies=len(name) + (name == "deleted")))
    commit()
    write("edited.yaml", unknown_kind("edited", copies=20))
    write("added.yaml", unknown_kind("added", copies=30))
    os.remove("deleted.yaml")
    assert not_compared() == ["added.yaml", "deleted.yaml", "edited.yaml"]
    text = qoslint("check", "--since", "HEAD").out
    assert "Changed and not compared: added.yaml, deleted.yaml and edited.yaml." in text
    assert "No new problems found" not in text
    assert "No workload's class or size changed" not in text


def test_moving_or_relabelling_an_unread_object_or_editing_its_neighbour_is_no_change_to_it():
    write("all.yaml", documents(deployment(), unknown_kind()))
    commit()
    write("all.yaml", deployment(replicas=2))
    write("db.yaml", unknown_kind(label="b"))
    assert not_compared() == []


def test_an_edit_to_a_template_or_to_a_broken_document_is_named():
    write("template.yaml", deployment("a", resources="{{ size }}"))
    write("broken.yaml", deployment("b") + "  - [")
    write("kept.yaml", deployment("c", resources="{{ size }}"))
    commit()
    write("template.yaml", deployment("a", resources="{{ other }}"))
    write("broken.yaml", deployment("b", replicas=9) + "  - [")
    assert not_compared() == ["broken.yaml", "template.yaml"]


@pytest.mark.parametrize("edit", ["README.md", "../other.yaml", "move"])
def test_a_chart_that_never_rendered_does_not_fail_a_change_that_leaves_it_alone(edit):
    chart(template=FAILING)
    write("web.yaml", deployment())
    commit()
    git("mv", "charts", "moved") if edit == "move" else write(f"charts/web/{edit}", "# words\n")
    ran = since()
    assert ran.code == 0
    assert not_compared(ran) == []


def test_a_change_to_the_dependency_of_a_chart_that_never_rendered_is_named_and_passes():
    chart("charts/agent")
    chart(template=FAILING, dependencies=[{"name": "agent", "version": "1.0.0", "repository": "file://../agent"}])
    commit()
    chart("charts/agent", resources="{limits: {cpu: 1, memory: 1Gi}}")
    ran = since()
    assert ran.code == 0
    assert not_compared(ran) == ["charts/web"]


def test_a_missing_dependency_is_named_only_when_its_own_values_change():
    chart(dependencies=[{"name": "cache", "version": "1.0.0", "repository": REMOTE}])
    commit()
    write("charts/web/values.yaml", "resources: {limits: {cpu: 1, memory: 1Gi}}\n")
    assert not_compared() == []
    write("charts/web/values.yaml", f"resources: {GUARANTEED}\ncache: {{replicas: 9}}\n")
    assert not_compared() == ["charts/web/Chart.yaml"]


def test_a_parent_is_not_blamed_for_a_template_that_its_stand_in_lost():
    chart("charts/agent")
    chart(dependencies=[{"name": "agent", "version": "1.0.0", "repository": REMOTE}])
    commit()
    chart("charts/agent", version="2.0.0")
    os.rename("charts/agent/templates/deployment.yaml", "charts/agent/templates/NOTES.txt")
    assert [each["scope"] for each in since().json["comparison"]["workloads"]] == ["charts/agent"]


def test_a_bump_of_a_neighbour_together_with_its_pin_is_compared():
    for version, resources in (("1.0.0", GUARANTEED), ("2.0.0", BURSTABLE)):
        commit()
        chart("charts/agent", resources, version=version)
        chart(dependencies=[{"name": "agent", "version": version, "repository": REMOTE}])
    ran = since()
    assert changes(ran) == [("agent", "Guaranteed", "Burstable")] * 2
    assert not_compared(ran) == []


@pytest.mark.parametrize("setting", ["values: small.yaml", "set: resources.requests.cpu=100m"])
def test_a_change_to_a_target_s_values_is_a_change(setting):
    chart()
    write("small.yaml", "resources: {requests: {cpu: 100m}}\n")
    write(".qoslint.yaml", "targets: [{name: prod, paths: charts/web}]\n")
    commit()
    write(".qoslint.yaml", f"targets: [{{name: prod, paths: charts/web, {setting}}}]\n")
    assert since().rules == ["qos-regression"]


def test_the_comment_lists_only_the_unread_things_that_changed():
    write("old.yaml", unknown_kind("old"))
    commit()
    write("new.yaml", unknown_kind("new", copies=3))
    text = qoslint("check", "--since", "HEAD", "--format", "markdown").out
    assert "| new.yaml:1 |" in text
    assert "old.yaml" not in text


@pytest.mark.parametrize(
    ("orders", "code"),
    [
        (f"helmCharts: [{{name: web, repo: '{REMOTE}'}}]", 0),
        (f"resources: ['{REMOTE}/base.yaml']", 0),
        ("resources: [../absent]", 2),
    ],
)
def test_an_edit_to_an_unbuilt_kustomization_passes_only_if_it_just_needs_the_network(orders, code):
    tool("kustomize", "kubectl")
    write("web.yaml", deployment())
    write("prod/kustomization.yaml", f"{orders}\n")
    commit()
    write("prod/kustomization.yaml", f"{orders}\nnamespace: shop\n")
    ran = since()
    assert ran.code == code
    assert not_compared(ran) == ["prod/kustomization.yaml"]
    assert since("--strict").code == 2
