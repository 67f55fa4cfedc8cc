"""Saved `helm template` output is skipped when its chart is in the run."""

import subprocess

import pytest

from tests.helm.charts import MISTAKE, chart, check, places
from tests.support import write

LABELS = "metadata:\n  labels: {app.kubernetes.io/managed-by: Helm, helm.sh/chart: shop-1.0.0}\n"
HAND_WRITTEN = "---\napiVersion: v1\nkind: Pod\nmetadata: {name: own}\nspec:\n  containers:\n  - {name: a, image: a}\n"


@pytest.fixture
def output():
    """Has a mistake, which the chart's defaults do not have."""
    chart(values=MISTAKE)
    text = subprocess.run(["helm", "template", "shop"], capture_output=True, text=True, check=True).stdout
    chart()
    return text


def test_it_is_skipped_and_counted(output):
    write("rendered/a.yaml", output)
    write("shop/examples/b.yaml", output)
    ran = check(".")
    assert ran.rules == []
    assert any(remark.startswith("skipped 2 files of saved") for remark in ran.json["summary"]["remarks"])


@pytest.mark.parametrize("paths", [(".", "rendered/a.yaml"), ("rendered",)])
def test_it_is_checked_when_named_or_without_its_chart(output, paths):
    write("rendered/a.yaml", output)
    assert check(*paths).rules == ["memory-unit"]


def test_the_output_of_another_chart_is_checked(output):
    write("rendered/a.yaml", output.replace("Source: shop/", "Source: vendor/"))
    assert check(".").rules == ["memory-unit"]


def test_a_file_that_also_has_a_hand_written_workload_is_checked(output):
    write("rendered/a.yaml", output + HAND_WRITTEN)
    assert "best-effort" in check(".").rules


@pytest.mark.parametrize(("folder", "count"), [("tests/golden", 0), ("deploy", 1)])
def test_helms_labels_are_proof_only_among_fixtures(output, folder, count):
    write(f"{folder}/a.yaml", output.split("\n", 2)[2].replace("metadata:\n", LABELS, 1))
    assert len(places(check("."), "memory-unit")) == count


@pytest.mark.parametrize(("first", "count"), [("shop", 0), ("vendor", 1)])
def test_a_fixture_may_have_the_workloads_of_subcharts(output, first, count):
    labelled = output.split("\n", 2)[2].replace("metadata:\n", LABELS, 1)
    subchart = HAND_WRITTEN.replace("metadata: {name: own}\n", LABELS.replace("shop", "alias") + "  name: own\n")
    write("tests/golden/a.yaml", labelled.replace("shop-1.0.0", f"{first}-1.0.0") + subchart)
    assert len(places(check("."), "memory-unit")) == count
