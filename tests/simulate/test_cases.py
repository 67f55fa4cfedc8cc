"""What kube-scheduler 1.34.3 did with small clusters, and two published teaching models."""

import json
from collections import Counter
from fractions import Fraction

import pytest

from qoslint.model.quantity import MI, parse
from tests.simulate.objects import column, having, node, pod, simulated
from tests.support import CASES, rows

pytestmark = pytest.mark.usefixtures("here")

EXAMPLES = json.loads((CASES / "worked-examples.json").read_text(encoding="utf-8"))
LAB, STUDY = EXAMPLES["eviction_lab"], EXAMPLES["request_drift_study"]
# The study's columns, and ours.
TOTALS = {
    "placed": "placed",
    "unplaced": "unplaced",
    "spare_request": "spare_cpu",
    "waste": "waste_cpu",
    "contention": "excess_demand_cpu",
    "contention_after_limits": "contention_cpu",
    "throttled": "throttled",
    "killed": "oom_killed",
}


@pytest.mark.parametrize("row", rows("scheduling.jsonl"), ids=lambda row: row["name"])
def test_the_scheduler_is_matched(row):
    document, expect = simulated(row["objects"]), row["expect"]
    assert column(document, "node")[expect["pod"]] == expect["node"]
    assert column(document, "state")[expect["pod"]] == ("running" if expect["node"] else "pending")
    assert sorted(having(document, "preempted")) == sorted(expect["preempted"])


def amounts(cpu, memory):
    stated = {"cpu": (cpu, "m"), "memory": (memory, "Mi")}
    return {resource: f"{number}{unit}" for resource, (number, unit) in stated.items() if isinstance(number, int)}


def mebibytes(text):
    return parse(text) // MI


def lab_at(load):
    """The lab does not say where the others are, so they take turns on the other two nodes."""
    nodes = [node(name, "2", "1792Mi", capacity={"memory": "2048Mi"}) for name in LAB["nodes"]["names"]]
    pods, usage = [], {}
    for each in LAB["pods"]:
        kind = LAB["kinds"].get(each["kind"], LAB["kinds"]["batch"])
        name = each["name"].replace("unknown", f"batch-{each['position']}")
        home = "node-b" if each["node"] == "node-b" else ("node-a", "node-c")[each["position"] % 2]
        sides = (amounts(kind[f"cpu_{side}"], kind[f"memory_{side}"]) for side in ("request", "limit"))
        pods.append(pod(name, *sides, nodeName=home))
        usage[name] = amounts(kind["cpu_usage"], kind["memory_usage"]) or {"cpu": "0"}
    return simulated(nodes + pods, "--load", load, usage=usage)


@pytest.mark.parametrize("row", LAB["loads"], ids=lambda row: str(row["load"]))
def test_the_lab_has_its_casualties(row):
    document, expect = lab_at(row["load"]), row["stated"] | row.get("derived", {})
    states = column(document, "state")
    # At load 2 the lab calls a killed pod killed, and no longer throttled.
    assert [name for name, hit in column(document, "throttled").items() if hit and states[name] == "running"] == expect[
        "throttled"
    ]
    assert having(document, "oom-killed") == expect["oom_killed"]
    assert having(document, "evicted") == expect["evicted"]
    crowded = document["nodes"][1]
    assert [each["name"] for each in crowded["eviction_order"]][: len(expect["evicted"])] == expect["evicted"]
    assert mebibytes(crowded["wanted"]["memory"]) == expect["node_b_memory"]
    assert (crowded["requested"]["memory"], crowded["limits"]["memory"]) == ("512Mi", None)
    assert crowded["first_eviction_load"] == 1.1  # 3 * 495 + 308 is 1793


def times(number, factor):
    return int(number * Fraction(str(factor)) + Fraction(1, 2))


def study(*arguments, basis="actual", request=1, limit=1.25):
    nodes = [node(f"node-{number}", "3", "4096Mi") for number in range(STUDY["nodes"]["count"])]
    pods = []
    for each in STUDY["pods"]:
        requests = [times(each[f"{basis}_{resource}"], request) for resource in ("cpu", "memory")]
        limits = [times(amount, limit) for amount in requests]
        pods.append(pod(each["name"], amounts(*requests), amounts(*limits)) if request else pod(each["name"]))
    usage = {each["name"]: amounts(each["actual_cpu"], each["actual_memory"]) for each in STUDY["pods"]}
    return simulated(nodes + pods, *arguments, usage=usage)


FIRST_FIT = ("--strategy", "first-fit")
SETUPS = {
    "settings": lambda row: study(*FIRST_FIT, basis="base", request=row["request_factor"]),
    "request_drift": lambda row: study(*FIRST_FIT, request=row["factor"]),
    "usage_growth": lambda row: study(*FIRST_FIT, "--load", row["growth"]),
    "limit_factor": lambda row: study(*FIRST_FIT, "--load", 1.3, limit=row["factor"]),
}


def expected_totals(row):
    return {ours: row[theirs] for theirs, ours in TOTALS.items() if theirs in row}


@pytest.mark.parametrize(
    ("table", "index"), [(name, index) for name in SETUPS for index in range(len(STUDY["tables"][name]["rows"]))]
)
def test_the_study_has_its_figures(table, index):
    row = STUDY["tables"][table]["rows"][index]
    document, expect = SETUPS[table](row), row | row["derived"]
    assert expected_totals(expect).items() <= document["totals"].items()
    assert having(document, "pending") == expect["unplaced_pods"]
    if table == "settings":
        homes = column(document, "node")
        assert [[name for name in homes if homes[name] == each["name"]] for each in document["nodes"]] == expect[
            "nodes"
        ]
        assert [mebibytes(each["wanted"]["memory"]) for each in document["nodes"]] == expect["node_memory_usage"]
        assert [name for name, hit in column(document, "oom_killed").items() if hit] == expect["killed_pods"]
    if table == "limit_factor":
        assert sum(parse(limits["cpu"]) for limits in column(document, "limits").values()) == expect["limit_total"]


@pytest.mark.parametrize(
    ("table", "key", "parameter", "arguments", "basis"),
    [
        ("settings", "request_factor", "request", (), "base"),
        ("request_drift", "factor", "request", (), "actual"),
        ("usage_growth", "growth", "load", (), "actual"),
        ("limit_factor", "factor", "limit", ("--load", 1.3), "actual"),
    ],
)
def test_a_sweep_prints_the_study_s_table(table, key, parameter, arguments, basis):
    published = STUDY["tables"][table]["rows"]
    sweep = f"{parameter}={','.join(str(row[key]) for row in published)}"
    swept = study(*FIRST_FIT, *arguments, "--sweep", sweep, basis=basis)["sweep"]
    for row, ours in zip(published, swept, strict=True):
        assert (ours["parameter"], ours["value"]) == (parameter, row[key])
        assert expected_totals(row).items() <= ours["totals"].items()


@pytest.mark.parametrize(("setting", "factor"), [("none", 0), ("realistic", 1), ("inflated", 2)])
def test_the_study_s_pods_land_as_under_the_real_scheduler(setting, factor):
    document, real = study(basis="base", request=factor), STUDY["real_scheduler"][setting]
    assert having(document, "pending") == real["unplaced_pods"]
    assert sorted(Counter(filter(None, column(document, "node").values())).values()) == sorted(real["pods_per_node"])
