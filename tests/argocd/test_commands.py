"""Each command works on the clusters of examples/argocd, where one ApplicationSet fills production and staging."""

import shutil
from pathlib import Path

import pytest

from tests.argocd.repositories import TEMPLATE, application, check, place_of, places, write_chart
from tests.builders import limit_range, save
from tests.gate.repositories import commit, git
from tests.support import ROOT, qoslint, write

pytestmark = pytest.mark.slow
PRODUCTION, STAGING = (f"environments/{name}/values.yaml" for name in ("production", "staging"))
RULE = "limitrange-violation"
NODE = ("--node", "cpu=4,memory=16Gi")


@pytest.fixture(autouse=True)
def _example(_repository):
    shutil.rmtree("charts")
    shutil.copytree(ROOT / "examples" / "argocd", ".", dirs_exist_ok=True)
    replace(PRODUCTION, "4Gi", "2Gi")
    commit()


def replace(path, old, new):
    write(path, Path(path).read_text().replace(old, new))
    git("add", "--all")


def test_each_destination_has_its_own_totals():
    rows = [line.split() for line in qoslint("explain", "--totals").out.splitlines() if line.startswith(("==", "shop"))]
    assert rows == [
        ["==", "production", "=="],
        ["shop", "3", "1.5", "6Gi", "1.5", "6Gi"],
        ["==", "staging", "=="],
        ["shop", "1", "500m", "1Gi", "500m", "1Gi"],
    ]


def test_the_totals_of_a_cluster_whose_pods_are_all_refused_say_so():
    replace(PRODUCTION, "2Gi", "4Gi")
    assert "== production ==\n\nNo pod is counted here.\n" in qoslint("explain", "--totals").out


@pytest.mark.parametrize(("cluster", "start"), [("production", "3 pods on 1 node"), ("staging", "1 pod on 1 node")])
def test_one_destination_is_simulated(cluster, start):
    ran = qoslint("simulate", "--cluster", cluster, *NODE)
    assert ran.out.startswith(start)
    assert "separate clusters" not in ran.out


def test_simulating_several_destinations_says_how_to_pick_one():
    note = "note: production and staging are separate clusters, but share the nodes here; --cluster picks one"
    assert note in qoslint("simulate", *NODE).out


def test_an_unknown_cluster_is_refused_with_the_choices():
    ran = qoslint("simulate", "--cluster", "prod", *NODE)
    assert ran.code == 2
    assert "choose 'production' or 'staging'" in ran.err


def test_a_simulation_of_one_cluster_lists_the_application_that_it_lacks():
    replace("argocd/storefront.yaml", "path: infrastructure", "plugin: {name: cdk8s}")
    assert "storefront-staging is rendered by a plugin" in qoslint("simulate", "--cluster", "staging", *NODE).out


def test_the_hook_applies_the_limit_range_of_another_source():
    replace(STAGING, "1Gi", "3Gi")
    assert places(check(STAGING, command="hook"), RULE) == [place_of(STAGING, "3Gi")]


def test_the_hook_checks_every_destination_against_a_changed_limit_range():
    replace("infrastructure/limits.yaml", "2Gi", "512Mi")
    found = places(check("infrastructure/limits.yaml", command="hook"), RULE)
    assert sorted(found) == [place_of(PRODUCTION, "2Gi"), place_of(STAGING, "1Gi")]


def test_the_gate_compares_each_destination_with_itself():
    replace(STAGING, "replicas: 1", "replicas: 2")
    (row,) = (line for line in qoslint("check", "--since", "HEAD").out.splitlines() if "shop/storefront" in line)
    assert "in staging" in row
    assert "1 -> 2" in row


def test_the_gate_reports_only_the_mistake_of_a_new_destination():
    replace(PRODUCTION, "2Gi", "4Gi")
    commit()
    added = write("environments/test/values.yaml", Path(PRODUCTION).read_text())
    assert places(check("--since", "HEAD"), RULE) == [place_of(added.as_posix(), "4Gi")]


def test_a_copy_that_git_does_not_know_is_told_of_sources():
    Path(".qoslint.yaml").unlink()
    reasons = {gap["path"]: gap["reason"] for gap in check().json["unchecked"]}
    assert sum("if it is this repository, say so under `sources`" in each for each in reasons.values()) == 1
    assert "no render read it" in reasons[PRODUCTION]


def test_a_destination_meets_the_same_policies_from_any_folder(monkeypatch):
    for folder, most in (("large", "9Gi"), ("small", "1Mi")):
        save(f"{folder}/limits.yaml", limit_range(max={"memory": most}, metadata={"namespace": "shop"}))
    top, verdicts = Path.cwd(), []
    for folder in ("large", "small"):
        monkeypatch.chdir(top / folder)
        verdicts.append(qoslint("check", top, "--format", "json").rules)
    assert verdicts[0] == verdicts[1]


def test_the_audit_says_that_it_left_out_a_deployed_chart():
    (chart,) = map(str, Path("charts").iterdir())
    assert f"--audit left out {chart};" in qoslint("check", "--audit").out
    assert f"--audit left out {chart};" in qoslint("explain", "--audit").out
    assert "--audit left out" not in qoslint("check").out
    named = qoslint("check", "--audit", ".", chart).out
    assert "--audit left out" not in named
    assert "the audit reached" in named


def test_values_from_flags_are_said_not_to_reach_a_deployed_chart():
    assert "--set were not used, as no chart is rendered by itself" in qoslint("check", "--set", "replicas=9").out


def test_a_chart_that_makes_applications_is_audited_too():
    sidecar = "{{- if .Values.logs }}\n        - {name: logs, image: logs}\n{{- end }}\n"
    write_chart("charts/apps")
    write("charts/apps/templates/application.yaml", application(path="charts/shop"))
    commit()
    write("charts/apps/templates/deployment.yaml", TEMPLATE + sidecar)
    line = place_of("charts/apps/templates/deployment.yaml", "name: logs")
    assert places(check("--audit", "charts/apps"), "unsizable-container") == [line]
    assert places(check("--since", "HEAD"), "unsizable-container") == [line]
    commit()
    replace("charts/apps/values.yaml", "256Mi", "512Mi")
    assert places(check("--since", "HEAD"), "unsizable-container") == []


def test_a_chart_that_only_makes_applications_is_not_audited():
    values = "helm:\n  valuesObject:\n    containers:\n      - name: logs\n        image: logs"
    write_chart("charts/apps", template=application(values, path="charts/shop"))
    assert check("--audit", "charts/apps").json["unchecked"] == []
