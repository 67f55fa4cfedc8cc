"""Helm replaces a list whole, so advice about one of its items must lead to where the list is."""

import shutil

import pytest

from tests.helm.charts import APP, archive, chart, check, files_of, needs, places
from tests.support import write

pytestmark = pytest.mark.slow

RULE = "sidecar-downgrade"
CONTAINERS = APP + "{{- range .Values.sidecars }}\n- {{ toJson . }}\n{{- end }}\n"
GUARANTEED = "resources: {limits: {cpu: 1, memory: 1Gi}}\n"
BARE = "sidecars:\n  - name: logs\n    image: logs\n"


def advice(ran):
    (finding,) = (each for each in ran.json["findings"] if each["rule"] == RULE)
    return next(note for note in finding["notes"] if "values key" in note)


@pytest.mark.parametrize(("more", "line"), [("", 3), ("    resources: {}\n", 5)])
def test_an_item_of_a_local_subchart_is_one_finding_there(more, line):
    chart("db", GUARANTEED + BARE + more, CONTAINERS)
    for parent in ("api", "shop"):
        chart(parent, "db: {replicas: 2}\n", containers="", more=needs("db"))
    assert places(check(), RULE) == [f"db/values.yaml:{line}"]
    lines = (GUARANTEED + BARE + more).splitlines()
    lines[line - 1] += f"  # qoslint: ignore[{RULE}] it is idle"
    write("db/values.yaml", "\n".join(lines))
    assert places(check(), RULE) == []


def test_the_key_is_spelt_as_in_the_file_that_has_the_list():
    chart("db", GUARANTEED + BARE, CONTAINERS)
    chart(values="db: {replicas: 2}\n", containers="", more=needs("db"))
    assert advice(check("shop")).endswith("key sidecars[0].resources; add it to this file")
    write("shop/values.yaml", "db:\n  sidecars:\n    - {name: own, image: own}\n")
    ran = check("shop")
    assert places(ran, RULE) == ["shop/values.yaml:3"]
    assert advice(ran).endswith("key db.sidecars[0].resources; add it to this file")


def test_the_list_of_a_packaged_chart_is_to_be_copied():
    chart("db", GUARANTEED + BARE, CONTAINERS)
    chart(values="db: {replicas: 2}\n", containers="", more=needs("db"))
    archive("shop/charts/db-1.0.0.tgz", files_of("db"))
    shutil.rmtree("db")
    ran = check("shop")
    assert places(ran, RULE) == ["shop/values.yaml:1"]
    assert "copy all of db.sidecars to this file" in advice(ran)
    assert "copy all of sidecars to a values file" in advice(check("shop/charts/db-1.0.0.tgz"))


def test_a_list_that_flags_make_is_added_to_with_a_flag():
    chart(values=GUARANTEED + "sidecars: []\n", containers=CONTAINERS)
    ran = check("shop", "--set", "sidecars[0].name=logs,sidecars[0].image=logs")
    assert places(ran, RULE) == ["--set sidecars:0"]
    assert "add it with --set" in advice(ran)
