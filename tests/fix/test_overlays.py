"""In a kustomization the edit goes to the base or the patch that wrote the value."""

import pytest

from tests.fix.samples import base, fix, memory, overlay, pod, read, reasons, replacing
from tests.support import tool, write

pytestmark = pytest.mark.slow

GUARANTEED = "{requests: {cpu: 1, memory: 1Gi}, limits: {cpu: 1, memory: 1Gi}}"
LOW = "{requests: {cpu: 1, memory: 32Mi}, limits: {cpu: 1, memory: 64Mi}}"


@pytest.fixture(autouse=True)
def _kustomize(here):
    tool("kustomize", "kubectl")


def test_a_base_that_two_overlays_share_is_fixed_once():
    base(pod("{limit: {memory: 400m}}"))
    overlay("dev")
    overlay("prod")
    ran = fix()
    assert (ran.code, read("base/web.yaml"), len(ran.json["fixes"]["applied"])) == (0, memory("400Mi"), 2)


def test_patches_in_files_and_inline_are_edited_and_the_base_is_not():
    base(memory("400m"))
    overlay("dev", replacing("limits/memory", "300m"))
    overlay("prod", "patches: [{path: size.yaml}]\n")
    write("prod/size.yaml", memory("2 GiB"))
    assert fix().code == 0
    assert "value: 300Mi}" in read("dev/kustomization.yaml")
    assert (read("prod/size.yaml"), read("base/web.yaml")) == (memory("2Gi"), memory("400m"))


def test_a_key_in_a_patch_is_renamed_though_the_base_has_the_right_one():
    base(memory("1Gi"))
    overlay("prod", "patches: [{path: size.yaml}]\n")
    write("prod/size.yaml", pod("{limit: {memory: 2Gi}}"))
    assert fix().json["workloads"][0]["limits"] == {"memory": "2Gi"}
    assert read("prod/size.yaml") == memory("2Gi")


def test_a_fix_that_breaks_another_overlay_is_dropped():
    before = pod("{requests: {memory: 400m}, limits: {memory: 1Gi}}")
    base(before)
    overlay("dev", replacing("limits/memory", "256Mi"))
    overlay("prod")
    assert "request-exceeds-limit in Pod dev/web" in reasons(fix())
    assert read("base/web.yaml") == before


def test_a_request_is_raised_only_if_every_overlay_needs_that():
    base(pod(GUARANTEED, LOW))
    overlay("dev", replacing("requests/memory", "512Mi"))
    overlay("prod")
    assert "in dev it is also used where no finding asks" in reasons(fix("--unsafe-fixes"))
    assert read("base/web.yaml") == pod(GUARANTEED, LOW)
    overlay("dev")
    fix("--unsafe-fixes")
    assert read("base/web.yaml") == pod(GUARANTEED, LOW.replace("32Mi", "64Mi"))


def test_a_value_that_a_replacement_copies_elsewhere_is_left():
    before = memory("400m", extra="env: [{name: HEAP, value: unset}]")
    base(before)
    source = "{kind: Pod, fieldPath: spec.containers.0.resources.limits.memory}"
    target = "{select: {kind: Pod}, fieldPaths: [spec.containers.0.env.0.value]}"
    overlay("prod", f"replacements: [{{source: {source}, targets: [{target}]}}]\n")
    assert "env[0].value" in reasons(fix())
    assert read("base/web.yaml") == before
