import pytest

from tests.builders import container, controller, found, limit_range, line_at, only, pod, quota, report, save
from tests.support import qoslint

pytestmark = pytest.mark.usefixtures("here")

ONLY_UNITS = "--select memory-unit,cpu-unit"


@pytest.mark.parametrize(
    ("side", "resource", "value", "severity"),
    [
        ("requests", "memory", "400m", "error"),
        ("requests", "memory", 512, "error"),
        ("requests", "memory", "0.5", "error"),
        ("requests", "memory", "Mi", "error"),
        ("requests", "ephemeral-storage", "100m", "error"),
        ("limits", "memory", "512Ki", "error"),
        ("limits", "memory", "3Mi", "error"),
        ("limits", "memory", "4Mi", None),
        ("requests", "memory", "1Mi", None),
        ("requests", "memory", 0, None),
        ("requests", "memory", "0Mi", None),
        ("requests", "memory", 134217728, None),
        ("requests", "memory", "129e6", None),
        ("requests", "memory", "1.5Gi", None),
        ("requests", "memory", "1.3Gi", "note"),
        ("requests", "memory", "1395864371200m", "note"),
        ("limits", "example.com/gpu-memory", 2, None),
    ],
)
def test_memory(side, resource, value, severity):
    expected = [f"{severity} memory-unit"] if severity else []
    assert found(pod(container(**{side: {resource: value}})), flags=ONLY_UNITS) == expected


def test_decimal_beside_binary_is_a_note():
    assert found(pod(container(requests={"memory": "512M"}, limits={"memory": "512Mi"}))) == ["note memory-unit"]


@pytest.mark.parametrize(
    ("cpu", "memory", "severity"),
    [
        ("200Mi", "1Ti", "error"),
        ("300M", None, "error"),
        ("m", None, "error"),
        (500, None, "error"),
        (100, "99Gi", "error"),
        (100, "100Gi", None),
        (32, "1Gi", "warning"),
        (32, None, None),
        (31, "1Gi", None),
        (64, "256Gi", None),
        ("500m", None, None),
        (0, None, None),
    ],
)
def test_cpu(cpu, memory, severity):
    requests = {"cpu": cpu} | ({"memory": memory} if memory else {})
    assert found(pod(container(requests=requests)), flags=ONLY_UNITS) == ([f"{severity} cpu-unit"] if severity else [])


@pytest.mark.parametrize(
    ("cpu", "cores", "label", "advice"),
    [
        ("99999m", "99.999", "far too large", "check the number of digits; 1000m is one core"),
        ("1k", "1,000", "far too large", "write cores, as in 2, or millicores, as in 250m"),
        ("500", "500", "no unit, so cores", "write 500m"),
        ("200M", "200,000,000", "a unit of memory", "write 200m"),
    ],
)
def test_too_much_cpu_is_told_by_its_unit(cpu, cores, label, advice):
    out = qoslint("check", save("app.yaml", pod(container(requests={"cpu": cpu, "memory": "1Gi"})))).out
    assert f"which is {cores} cores;" in out
    assert f"^ {label}\n" in out
    assert f"help: {advice}\n" in out


def test_a_quota_may_hold_many_cores_but_no_memory_unit():
    assert found(quota({"requests.cpu": "1k", "limits.cpu": 2000, "pods": 10})) == []
    assert found(quota({"requests.cpu": "2Gi", "limits.memory": 64})) == ["error cpu-unit", "error memory-unit"]


@pytest.mark.parametrize(
    ("resource", "written", "advice", "fix"),
    [
        ("memory", "512MiB", "write 512Mi", "safe"),
        ("memory", "512mi", "write 512Mi", "safe"),
        ("memory", "1Gib", "write 1Gi", "safe"),
        ("memory", "1 Gi", "write 1Gi", "safe"),
        ("memory", "512MB", "write 512M", "safe"),
        ("memory", "2g", "write 2Gi", "unsafe"),
        ("memory", "1,5Gi", "write 1.5Gi", "unsafe"),
        ("memory", "50%", "write a number", None),
        ("memory", "-1Gi", "write 0 or more", None),
        ("cpu", "750ms", "write 750m", "safe"),
        ("cpu", "2 cores", "write 2", "safe"),
    ],
)
def test_a_misspelt_quantity_gets_its_spelling(resource, written, advice, fix):
    finding = only(pod(container(limits={resource: written})))
    assert (finding["rule"], finding["fix"]) == ("invalid-quantity", fix)
    assert finding["help"].startswith(advice)


@pytest.mark.parametrize(
    ("objects", "flags", "rule"),
    [
        ([pod(container(requests={"memory": "128Mi"}, limits={"memory": "400m"}))], "", "memory-unit"),
        ([pod(container(requests={"memory": "128m"}, limits={"memory": "1Gi"}))], "", "memory-unit"),
        ([pod(container(requests={"memory": "Mi"}))], "", "memory-unit"),
        ([limit_range(default={"memory": "512m"}), pod(container(requests={"memory": "64Mi"}))], "", "memory-unit"),
        ([quota({"memory": 64}), controller(container(requests={"memory": "64Mi"}))], "", "memory-unit"),
        ([pod(container(requests={"cpu": 500, "memory": "64Mi"}))], "--node cpu=4,count=1", "cpu-unit"),
        ([quota({"cpu": 8}), pod(container(requests={"cpu": 500, "memory": "64Mi"}))], "", "cpu-unit"),
    ],
)
def test_nothing_that_follows_from_a_unit_is_reported(objects, flags, rule):
    assert only(*objects, flags=flags)["rule"] == rule


def test_the_consequence_returns_when_the_unit_is_accepted():
    spec = pod(
        container(requests={"cpu": 500, "memory": "64Mi"}), metadata={"annotations": {"qoslint/ignore": "cpu-unit"}}
    )
    assert only(spec, flags="--node cpu=4")["rule"] == "unschedulable"


def test_every_mistake_in_one_pod_is_shown_in_one_run():
    spec = pod(
        container(limits={"memory": "1GB", "cpu": "2Gi"}), container("b", requests={"cpu": 2}, limits={"cpu": 1})
    )
    assert found(spec) == ["error cpu-unit", "error invalid-quantity", "error request-exceeds-limit"]


def test_a_null_request_is_zero_and_blocks_the_copy():
    document = report(pod(container(requests={"cpu": None}, limits={"cpu": 1, "memory": "1Gi"})))
    (finding,) = document["findings"]
    assert (finding["rule"], line_at(finding["location"])) == ("null-quantity", '"cpu": null')
    assert document["workloads"][0]["qos"] == "Burstable"
