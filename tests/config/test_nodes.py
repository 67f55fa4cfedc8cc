import pytest

from qoslint.config.nodes import node_from_flag
from qoslint.model.quantity import GI, MI, ONE
from qoslint.model.result import RunError


def reserved(text, resource):
    node = node_from_flag(text, 0)
    return node.capacity[resource] - node.allocatable[resource]


def test_without_a_reservation_all_of_it_is_allocatable():
    node = node_from_flag("cpu=4, memory=16Gi,example.com/gpu=2,count=3", 1)
    assert node.capacity == {"cpu": 4 * ONE, "memory": 16 * GI, "example.com/gpu": 2 * ONE, "pods": 110 * ONE}
    assert (node.allocatable, node.name, node.copies, node.sketched) == (node.capacity, "pool2", 3, True)


def test_what_is_left_out_stays_unknown():
    node = node_from_flag("memory=8Gi,provider=gke", 0)
    assert "cpu" not in node.allocatable
    assert node.copies is None


@pytest.mark.parametrize(
    ("provider", "millicores"),
    [
        ("eks", (60, 70, 80, 90, 110, 150, 230)),
        ("gke", (60, 70, 80, 90, 110, 150, 230)),
        ("aks", (60, 100, 140, 180, 260, 420, 740)),
    ],
)
def test_providers_reserve_cpu_in_tiers(provider, millicores):
    assert tuple(reserved(f"cpu={2**n},provider={provider}", "cpu") for n in range(7)) == millicores


@pytest.mark.parametrize(
    ("text", "mebibytes"),
    [
        ("provider=eks,memory=8Gi,pods=29", 574),
        ("provider=eks,memory=16Gi,pods=58", 893),
        ("provider=eks,memory=16Gi", 1465),
        ("provider=aks,memory=8Gi,pods=30", 650),
        ("provider=aks,memory=4Gi,pods=70", 1024),  # capped at a quarter
        ("provider=gke,memory=768Mi", 255),
        ("provider=gke,memory=4Gi", 1024),
        ("provider=gke,memory=16Gi", 2663),
        ("provider=gke,memory=256Gi", 12166),
    ],
)
def test_providers_reserve_memory_and_the_eviction_threshold(text, mebibytes):
    assert reserved(text, "memory") == (mebibytes + 100) * MI


def test_a_stated_reservation_replaces_the_providers_for_that_resource_alone():
    text = "cpu=4,memory=16Gi,provider=aks,reserved-memory=1Gi"
    assert (reserved(text, "memory"), reserved(text, "cpu")) == (GI, 140)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("4x16", "expected KEY=VALUE pairs"),
        ("count=3", "give at least one resource"),
        ("cpu=4,memroy=1Gi", "unknown key 'memroy'; did you mean 'memory'?"),
        ("memory=16GB", "memory: '16GB' is not a valid quantity"),
        ("memory=16", "under 1Mi"),
        ("cpu=4,labels=ssd", "write each label as labels=KEY=VALUE"),
        ("cpu=4,labels=a=b;c=d", "'b;c=d' is not a valid label value"),
        ("cpu=4,taints=gpu=true", "a taint needs the effect"),
        ("cpu=4,label=a=b", "did you mean 'labels'?"),
        ("cpu=0", "cpu must be above 0"),
        ("cpu=4,count=0", "count must be a whole number"),
        ("cpu=4,count=10001", "limit of 10,000"),
        ("cpu=4,pods=1.5", "pods must be a whole number"),
        ("cpu=4,provider=aws", "provider must be eks, aks or gke"),
        ("cpu=4,reserved-memory=1Gi", "reserved-memory needs memory"),
        ("cpu=1,reserved-cpu=1", "leaves no cpu"),
        ("memory=1Gi,provider=eks", "leaves no memory"),
    ],
)
def test_a_mistake_is_named_with_its_flag(text, message):
    with pytest.raises(RunError) as raised:
        node_from_flag(text, 0)
    assert str(raised.value).startswith(f"--node {text}: ")
    assert message in str(raised.value)
