"""An anchored value is edited once, and only if that is right for every use."""

import pytest

from tests.fix.samples import fixed, offered, pod, reasons

pytestmark = pytest.mark.usefixtures("here")

GUARANTEED = "{requests: {cpu: 1, memory: 1Gi}, limits: {cpu: 1, memory: 1Gi}}"
LOW = "{requests: {cpu: 1, memory: &m 32Mi}, limits: {cpu: 1, memory: 64Mi}}"
ARGO = """\
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop}
spec:
  source:
    helm:
      values: |
        resources:
          limits: {memory: &m 400m}
"""


@pytest.mark.parametrize(
    ("before", "old", "new"),
    [
        (pod("{requests: {memory: &m 400m}, limits: {memory: *m}}"), "400m", "400Mi"),
        (pod("{requests: {memory: &m 1GiB}, limits: {memory: *m, ephemeral-storage: *m}}"), "1GiB", "1Gi"),
        (pod("&r {request: {memory: 1Gi}}", "*r", "{<<: *r}"), "request", "requests"),
        (pod("{limits: {memory: &m 1GiB}}") + "  volumes: [{name: v, emptyDir: {sizeLimit: *m}}]\n", "1GiB", "1Gi"),
        (pod(GUARANTEED, f"&r {LOW}", "*r"), "32Mi", "64Mi"),
        (ARGO + "          requests: {memory: *m}\n", "400m", "400Mi"),
    ],
)
def test_right_for_every_use(before, old, new):
    text, ran = fixed(before, "--unsafe-fixes")
    assert text == before.replace(old, new)
    assert (len(ran.json["fixes"]["applied"]), ran.code) == (1, 0)


@pytest.mark.parametrize(
    ("before", "reason"),
    [
        (pod("{limits: {memory: *m}}", extra="env: [{name: A, value: &m 400m}]"), "env[0].value"),
        (pod("{limits: {memory: *m}}", extra="args: [&m 512MB]"), "args[0]"),
        (pod("{limits: {memory: &m 400m, cpu: *m}}"), "limits.cpu"),
        (pod("{limits: {cpu: &n 500, example.com/gpu: *n}}"), "example.com/gpu"),
        (pod("{limits: {cpu: &n 500, memory: *n}}"), "different values: 500Mi and 500m"),
        (pod("{limits: {cpu: &n 128}}", "{limits: {cpu: *n, memory: 1Ti}}"), "no finding asks"),
        (pod("&r {limits: {memory: 400m}}", "*r", annotations="qoslint/ignore.side1: memory-unit"), "no finding asks"),
        (pod(GUARANTEED, LOW, "{limits: {cpu: 1, memory: *m}}"), "no finding asks"),
        (pod(GUARANTEED, LOW, "{requests: {memory: *m}, limits: {cpu: 1, memory: 48Mi}}"), "different values"),
        (pod("*r", extra="securityContext: &r {limit: {cpu: 1}}"), "securityContext.limit"),
        (ARGO + "        javaHeap: *m\n", "javaHeap"),
    ],
)
def test_wrong_for_one_use(before, reason):
    text, ran = fixed(before, "--unsafe-fixes")
    assert text == before
    assert reason in reasons(ran)
    assert not any(offered())


def test_a_key_is_not_renamed_onto_one_that_a_merge_lays_beside_it():
    before = pod("&r {request: {memory: 1Gi}}", "{requests: {memory: 2Gi}, <<: *r}")
    assert fixed(before)[0] == before


def test_an_anchor_of_the_same_name_in_another_document_is_another_value():
    other = "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata: {a: &m 400m, b: *m}\n"
    assert fixed(pod("{limits: {memory: &m 400m}}") + other)[0] == pod("{limits: {memory: &m 400Mi}}") + other
