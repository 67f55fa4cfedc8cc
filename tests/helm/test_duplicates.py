"""A repeated key in a values file."""

import pytest

from tests.helm.charts import SIZED, archive, chart, check, files_of, places
from tests.support import write


@pytest.mark.parametrize(
    ("values", "lines"),
    [
        (SIZED + "resources: {}\n", [4]),
        (SIZED + "  requests:\n    cpu: 1\n", [4]),
        (SIZED + "    memory: 1Gi\n", [4]),
        ("web:\n  sidecars: [{resources: {limits: {cpu: 1}}}]\nweb:\n  replicas: 2\n", [3]),
        (SIZED + "resources: {}  # qoslint: ignore[duplicate-key] generated\n", []),
        (SIZED + SIZED + "    cpu: 1\n", []),
        (SIZED + "    memory: 65536Ki\n", []),
        ("resources: {}\n" + SIZED, []),
        ("resources: {limits: {memory: null}}\n" + SIZED, []),
        (SIZED + "jvm: {memory: 1g}\njvm: {}\n", []),
    ],
)
def test_only_a_lost_request_or_limit_is_reported(values, lines):
    chart(values=values)
    assert places(check(), "duplicate-key") == [f"shop/values.yaml:{line}" for line in lines]


def test_helm_keeps_the_last_in_a_supplied_file():
    chart()
    ran = check("shop", "--values", write("prod.yaml", SIZED + "resources: {}\n"))
    assert places(ran, "duplicate-key") == ["prod.yaml:4"]
    assert [each["qos"] for each in ran.json["workloads"]] == ["BestEffort"]


def test_a_packaged_chart_is_not_the_users_to_mend():
    chart(values=SIZED + "resources: {}\n")
    archive("shop.tgz", files_of("shop"))
    assert places(check("shop.tgz"), "duplicate-key") == []
