"""Charts and roots that exceed a quota only together, and totals that lack something."""

from pathlib import Path

import pytest

from tests.builders import quota, save, thing
from tests.gate.repositories import commit, since
from tests.support import qoslint, tool, write
from tests.totals.reading import app, figures

pytestmark = pytest.mark.usefixtures("repository")
SHOP = {"namespace": "shop"}
BUDGET = quota({"requests.memory": "4Gi"}, metadata=SHOP)


def root(folder, name, gibibytes, *more, metadata=SHOP):
    tool("kustomize")
    save(f"{folder}/all.yaml", app(name, gibibytes, metadata=metadata, strategy={"type": "Recreate"}), *more)
    write(f"{folder}/kustomization.yaml", "resources: [all.yaml]")


def chart(name, gibibytes, **others):
    tool("helm")
    write(f"{name}/Chart.yaml", f"{{apiVersion: v2, name: {name}, version: 1.0.0}}")
    path = save(f"{name}/templates/app.yaml", app(name, 77, metadata=SHOP, strategy={"type": "Recreate"}))
    path.write_text(path.read_text().replace("77", "{{ .Values.replicas }}"))
    write(f"{name}/values.yaml", f"replicas: {gibibytes}")
    for environment, size in others.items():
        write(f"{name}/values-{environment}.yaml", f"replicas: {size}")


def findings(*flags):
    return qoslint("check", "--format", "json", "--select", "quota-exceeded", *flags).json["findings"]


def totals(*flags):
    return qoslint("explain", "--totals", "--format", "json", *flags).json["totals"]


@pytest.mark.parametrize(("size", "severities"), [(1, []), (2, ["warning"]), (5, ["error"])])
def test_roots_that_fit_only_by_themselves_give_a_warning(size, severities):
    save("quota.yaml", BUDGET)
    root("a", "a", 3)
    root("b", "b", size)
    assert [each["severity"] for each in findings()] == severities


def test_the_warning_points_at_the_quota_in_its_source():
    root("a", "a", 3, BUDGET)
    save("b.yaml", app("b", 2, metadata=SHOP))
    (finding,) = findings()
    assert finding["message"].startswith("together, a and the plain files need 5Gi of requests.memory")
    assert finding["location"]["path"] == "a/all.yaml"
    assert "that is 3Gi for a and 2Gi for the plain files" in finding["notes"]


@pytest.mark.parametrize(("own_size", "start"), [(1, "together, b and a need 10Gi"), (0, "b needs 9Gi")])
def test_a_root_that_exceeds_the_quota_of_another_by_itself_gives_a_warning(own_size, start):
    root("a", "a", own_size, BUDGET)
    root("b", "b", 9)
    (finding,) = findings()
    assert finding["severity"] == "warning"
    assert finding["message"].startswith(start)


DISKS = quota({"requests.storage": "100Gi"}, metadata=SHOP)


def claim(name, gibibytes):
    spec = {"resources": {"requests": {"storage": f"{gibibytes}Gi"}}}
    return {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name, **SHOP}, "spec": spec}


@pytest.mark.parametrize("is_in_a_root", [False, True])
@pytest.mark.parametrize(("size", "severities"), [(40, []), (41, ["warning"])])
def test_the_claims_of_several_roots_are_added_up(is_in_a_root, size, severities):
    save("plain.yaml", app("plain", 1, metadata=SHOP), *([] if is_in_a_root else [DISKS]))
    root("a", "a", 1, claim("a", 60), *([DISKS] if is_in_a_root else []))
    root("b", "b", 1, claim("b", size))
    assert [each["severity"] for each in findings()] == severities


def test_a_template_counts_for_each_replica_beside_the_claims_of_a_root_with_no_pods():
    database = app("db", 3, metadata=SHOP, volumeClaimTemplates=[claim("data", 20)]) | {"kind": "StatefulSet"}
    save("db.yaml", database, DISKS)
    save("disks/all.yaml", claim("backups", 50))
    write("disks/kustomization.yaml", "resources: [all.yaml]")
    tool("kustomize")
    (finding,) = findings()
    assert finding["message"] == (
        "together, the plain files and disks need 110Gi of requests.storage, but ResourceQuota shop/budget allows "
        "100Gi; if they go to one cluster, some claims are refused"
    )


def test_a_claim_that_two_roots_define_counts_once():
    save("quota.yaml", DISKS)
    root("a", "a", 1, claim("shared", 60))
    root("b", "b", 1, claim("shared", 60))
    assert findings() == []


def test_a_root_whose_own_claims_are_too_large_gets_only_the_error():
    save("quota.yaml", DISKS)
    root("a", "a", 1, claim("one", 60), claim("two", 60))
    root("b", "b", 1, claim("b", 10))
    assert [each["severity"] for each in findings()] == ["error"]


def test_an_annotation_on_the_quota_suppresses_it():
    save("quota.yaml", quota({"pods": "4"}, metadata=SHOP | {"annotations": {"qoslint/ignore": "quota-exceeded"}}))
    root("a", "a", 3)
    root("b", "b", 3)
    assert qoslint("check", "--format", "json").rules == []


def test_a_root_keeps_its_quota_to_itself_if_no_namespace_is_given():
    root("a", "a", 3, quota({"requests.memory": "4Gi"}), metadata={})
    root("b", "b", 3, metadata={})
    assert findings() == []
    assert len(findings("-n", "shop")) == 1


def test_targets_are_not_added_up():
    save("quota.yaml", BUDGET)
    root("a", "a", 3)
    root("b", "b", 3)
    write(".qoslint.yaml", "targets: [{name: a, paths: [a, quota.yaml]}, {name: b, paths: [b, quota.yaml]}]")
    assert findings() == []


@pytest.mark.slow
@pytest.mark.parametrize(("api_in_prod", "count"), [(1, 0), (2, 1)])
def test_an_overlay_goes_with_those_of_its_name(api_in_prod, count):
    save("quota.yaml", BUDGET)
    for name, environment, size in (
        ("web", "prod", 3),
        ("web", "dev", 1),
        ("api", "prod", api_in_prod),
        ("api", "dev", 3),
    ):
        root(f"{name}/overlays/{environment}", name, size)
    assert len(findings()) == count


@pytest.mark.slow
def test_an_overlay_is_not_held_to_the_quota_of_another():
    root("web/dev", "web", 1, quota({"requests.memory": "2Gi"}, metadata=SHOP))
    root("web/prod", "web", 4, quota({"requests.memory": "9Gi"}, metadata=SHOP))
    root("api/small", "api", 1)
    root("api/large", "api", 5)
    assert findings() == []


@pytest.mark.slow
def test_a_chart_s_values_files_are_alternatives_that_stay_in_the_sum():
    save("quota.yaml", BUDGET)
    chart("web", 1, small=2, large=3)
    chart("api", 2)
    sums = {each["scopes"][-1]: figures(each["quotas"])["budget"] for each in totals()}
    assert sums["web (values-small.yaml)"] == "4Gi"
    assert sums["web (values-large.yaml)"] == "5Gi"
    (finding,) = findings()
    assert "web (values-large.yaml) and api need 5Gi" in finding["message"]


@pytest.mark.slow
@pytest.mark.parametrize(("sizes", "rules"), [((3, 4), ["quota-exceeded"]), ((2, 3), []), ((4, 2), [])])
def test_the_gate_sees_a_sum_grow(sizes, rules):
    save("quota.yaml", BUDGET)
    root("a", "a", 3)
    root("b", "b", 3)
    commit()
    root("a", "a", sizes[0])
    root("b", "b", sizes[1])
    assert since().rules == rules


def test_a_gap_makes_lower_bounds_of_what_it_may_hide():
    save("shop.yaml", app("web", metadata=SHOP), BUDGET)
    save("other.yaml", app("web", metadata={"namespace": "other"}))
    save("db.yaml", thing("MariaDB", "db", "k8s.mariadb.com/v1alpha1", SHOP, spec={"replicas": 1}))
    (cluster,) = totals("--node", "memory=8Gi,count=2")
    assert figures(cluster["namespaces"], field="lower_bound") == {"other": False, "shop": True}


@pytest.mark.parametrize(
    ("path", "text"),
    [("broken.yaml", "apiVersion: v1\nkind: Pod\nmetadata: ["), ("a/kustomization.yaml", "resources: [gone]")],
)
def test_what_was_not_read_makes_every_total_a_lower_bound(path, text):
    save("shop.yaml", app("web", metadata=SHOP), BUDGET)
    write(path, text)
    (cluster,) = totals("--node", "memory=8Gi,count=2")
    assert figures(cluster["namespaces"], field="lower_bound") == {"shop": True}
    assert figures(cluster["quotas"], field="lower_bound") == {"budget": True}
    assert figures(cluster["node_pools"], field="lower_bound") == {"all nodes": True}


def test_the_room_that_is_left_beside_an_old_gap_is_a_bound():
    save("shop.yaml", app("web", 1, metadata=SHOP), BUDGET)
    write("helmfile.yaml", "releases: [{name: db, chart: example/db}]")
    commit()
    save("shop.yaml", app("web", 2, metadata=SHOP), BUDGET)
    assert "at best 3Gi -> 2Gi" in qoslint("check", "--since", "HEAD").out


@pytest.mark.slow
def test_charts_that_are_named_after_their_release_are_not_alternatives():
    save("quota.yaml", BUDGET)
    for name in ("web", "api"):
        chart(name, 3)
        template = Path(name, "templates/app.yaml")
        template.write_text(template.read_text().replace(f'"{name}"', '"{{ .Release.Name }}"'))
    assert [each["severity"] for each in findings()] == ["warning"]
