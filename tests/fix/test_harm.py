"""A fix that would bring an error is dropped. One that only uncovers an error is made."""

import pytest

from tests.fix.samples import fix, fixed, memory, pod, read, reasons
from tests.support import qoslint, write

pytestmark = pytest.mark.usefixtures("here")

LIMIT_RANGE = "apiVersion: v1\nkind: LimitRange\nmetadata: {name: l}\nspec: {limits: [{type: Container, %s}]}\n"
QUOTA = "apiVersion: v1\nkind: ResourceQuota\nmetadata: {name: q}\nspec: {hard: {limits.memory: 1Gi}}\n"


@pytest.mark.parametrize(
    ("resources", "error"),
    [
        ("{requests: {memory: 512m}, limits: {memory: 256Mi}}", "cause request-exceeds-limit"),
        ("{requests: {memory: 512Mi}, limits: {memory: 512MB}}", "cause request-exceeds-limit"),
        ("{requests: {cpu: 1}, limits: {cpu: 200Mi}}", "cause request-exceeds-limit"),
        ("{requests: {memory: 256m}, limits: {memory: 512}}", "cause request-exceeds-limit"),
        ("{limits: {memory: 512KB}}", "cause memory-unit"),
        ("{limits: {memory: 2m}}", "leave memory-unit"),
    ],
)
def test_dropped_with_the_reason(resources, error):
    text, ran = fixed(pod(resources))
    assert (text, ran.code) == (pod(resources), 1)
    assert f"it would {error}" in reasons(ran)
    assert "safe" not in [each["fix"] for each in ran.json["findings"]]


def test_the_other_fixes_of_the_container_are_still_made():
    before = pod("{requests: {memory: 512m, cpu: 100Mi}, limits: {memory: 256Mi}}")
    assert fixed(before)[0] == before.replace("100Mi", "100m")
    out = qoslint("check", "--fix").out
    assert "not fixed: web.yaml:8:38: it would cause request-exceeds-limit" in out
    assert "Fixed nothing; dropped 1 fix." in out


def test_fixes_that_are_only_right_together_are_made_together():
    before = pod("{requests: {memory: 256m, cpu: 100Mi}, limits: {memory: 512m, cpu: 200Mi}}")
    assert fixed(before)[0] == pod("{requests: {memory: 256Mi, cpu: 100m}, limits: {memory: 512Mi, cpu: 200m}}")


def test_a_policy_in_another_file_counts_even_if_its_rule_is_not_selected():
    write("limits.yaml", LIMIT_RANGE % "max: {memory: 256Mi}")
    text, ran = fixed(memory("400m"), "--select", "memory-unit")
    assert text == memory("400m")
    assert "limitrange-violation" in reasons(ran)
    assert fixed(memory("400m"), "--ignore", "limitrange-violation")[0] == memory("400Mi")


def test_as_many_are_made_as_a_quota_has_room_for_and_a_second_run_agrees():
    write("quota.yaml", QUOTA)
    text, ran = fixed("---\n".join(memory("400m", name=name) for name in "abc"))
    assert text.count("400Mi") == 2
    assert "quota-exceeded" in reasons(ran)
    fix()
    assert read() == text


def test_a_mended_copy_of_an_object_does_not_excuse_an_error_in_another():
    write("other.yaml", memory("400m"))
    assert fixed(memory("512KB"))[0] == memory("512KB")
    assert read("other.yaml") == memory("400Mi")


def test_two_keys_are_not_both_renamed_to_one():
    text, _ = fixed(pod("{request: {cpu: 1}, reqests: {cpu: 2}}"), "--unsafe-fixes")
    assert text.count("requests") == 1


@pytest.mark.parametrize(
    ("before", "old", "new", "uncovered"),
    [
        (pod("{limit: {memory: 512}}"), "limit", "limits", "memory-unit"),
        (pod("{request: {memory: 1Gi}, limits: {memory: 512Mi}}"), "request", "requests", "request-exceeds-limit"),
        (pod("{requests: {cpu: 2}, limits: {cpu: 1, memory: 1GiB}}"), "1GiB", "1Gi", "request-exceeds-limit"),
        (
            pod("{requests: &r {cpu: 1, memory: 1GiB}, limits: *r}", "{}"),
            "1GiB",
            "1Gi",
            "sidecar-downgrade",
        ),
        (pod("{requests: &r {cpu: 1, memory: 400m}, limits: *r}", "{}"), "400m", "400Mi", "sidecar-downgrade"),
    ],
)
def test_an_error_that_was_only_hidden_does_not_stop_a_fix(before, old, new, uncovered):
    text, ran = fixed(before)
    assert text == before.replace(old, new)
    assert (ran.code, ran.rules) == (1, [uncovered])
