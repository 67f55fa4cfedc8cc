"""In a chart the edit goes to the values file, when that is certain and right for all that the value feeds."""

import shutil
import subprocess

import pytest

from tests.fix.samples import chart, fix, offered, read, reasons
from tests.support import tool, write

pytestmark = pytest.mark.slow

VALUES = "# Sizes\nresources:\n  limits:\n    memory: 400m # plenty\n"
SIZED = "{{ toJson .Values.resources }}"
GUARANTEED = "{requests: {cpu: 1, memory: 1Gi}, limits: {cpu: 1, memory: 1Gi}}"
CONFIG_MAP = "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: c, annotations: {%s}}\ndata: {%s}\n"


@pytest.fixture(autouse=True)
def _helm(here):
    tool("helm")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (VALUES, VALUES.replace("400m", "400Mi")),
        ("resources: {limit: {memory: '1 Gi', cpu: 200Mi}}\n", "resources: {limits: {memory: '1Gi', cpu: 200m}}\n"),
        (
            "memory: &m 400m\nresources: {requests: {memory: *m}, limits: {memory: *m}}\n",
            "memory: &m 400Mi\nresources: {requests: {memory: *m}, limits: {memory: *m}}\n",
        ),
        (
            "resources: &r {limits: {memory: 400m}}\nworker: {enabled: false, resources: *r}\n",
            "resources: &r {limits: {memory: 400Mi}}\nworker: {enabled: false, resources: *r}\n",
        ),
    ],
)
def test_a_value_that_feeds_two_containers_is_fixed_once(before, after):
    chart(before, SIZED, SIZED)
    ran = fix()
    assert (read("shop/values.yaml"), ran.code, reasons(ran)) == (after, 0, "")


def test_the_file_that_wins_is_the_one_edited():
    chart(VALUES + "  requests: {cpu: 100m}\n")
    write("prod.yaml", "resources: {limits: {memory: 2GiB}, request: {cpu: 1}}\n")
    assert fix("shop", "--values", "prod.yaml").code == 0
    assert read("prod.yaml") == "resources: {limits: {memory: 2Gi}, requests: {cpu: 1}}\n"
    assert "400m" in read("shop/values.yaml")


def test_checksums_and_generated_passwords_do_not_stop_a_fix():
    chart(VALUES, more=CONFIG_MAP % ("sum: s{{ 1 }}, checksum: '{{ toJson .Values | sha256sum }}'", "a: x{{ uuidv4 }}"))
    assert fix().code == 0


@pytest.mark.parametrize(
    "use",
    [
        "{{ .Values.resources.limits.memory }}",
        "-Xmx{{ .Values.resources.limits.memory }}",
        'x{{ .Values.resources.limits.memory | trimSuffix "m" | int | mul 2 }}',
    ],
)
def test_a_value_that_a_template_also_uses_for_something_else_is_left(use):
    values = VALUES + "    cpu: 200Mi\n"
    chart(values, more=CONFIG_MAP % ("", f"heap: {use}"))
    ran = fix()
    assert read("shop/values.yaml") == values.replace("200Mi", "200m")
    assert "data.heap" in reasons(ran)


def test_an_alias_in_a_part_that_is_switched_off_counts():
    values = "resources: {limits: {memory: &m 400m}}\njava: {enabled: false, heap: *m}\n"
    chart(values)
    assert "java.heap" in reasons(fix())
    assert read("shop/values.yaml") == values


@pytest.mark.parametrize(
    ("values", "resources", "flags"),
    [
        ("memory: 400\n", "{limits: {memory: {{ .Values.memory }}m}}", ()),
        ("{}\n", "{limits: {memory: 400m}}", ()),
        ("resources: {}\n", SIZED, ("--set", "resources.limits.memory=400m")),
    ],
    ids=["put together", "in the template", "from a flag"],
)
def test_an_uncertain_mapping_is_neither_offered_nor_edited(values, resources, flags):
    chart(values, resources)
    template = read("shop/templates/pod.yaml")
    assert offered(*flags) == [None]
    assert "for certain" in reasons(fix(*flags))
    assert (read("shop/values.yaml"), read("shop/templates/pod.yaml")) == (values, template)


def test_a_packaged_chart_is_not_edited(here):
    chart(VALUES)
    subprocess.run(["helm", "package", "shop"], check=True, capture_output=True)
    shutil.rmtree("shop")
    before = (here / "shop-1.0.0.tgz").read_bytes()
    assert offered("shop-1.0.0.tgz") == [None]
    assert (fix("shop-1.0.0.tgz").code, (here / "shop-1.0.0.tgz").read_bytes()) == (1, before)


def test_a_fix_that_the_charts_schema_refuses_is_dropped():
    chart("memory: 512\n", "{limits: {memory: {{ .Values.memory }}}}")
    write("shop/values.schema.json", '{"properties": {"memory": {"type": "integer"}}}')
    assert "did not render" in reasons(fix("--unsafe-fixes"))
    assert read("shop/values.yaml") == "memory: 512\n"


def test_a_request_is_raised_only_if_every_container_that_it_feeds_needs_that():
    values = "side: {requests: {cpu: 1, memory: 32Mi}, limits: {cpu: 1, memory: 64Mi}}\n"
    side = "{{ toJson .Values.side }}"
    chart(values, GUARANTEED, side, "{requests: {{ toJson .Values.side.requests }}}")
    assert "no finding asks" in reasons(fix("--unsafe-fixes"))
    assert read("shop/values.yaml") == values
    chart(values, GUARANTEED, side, side)
    fix("--unsafe-fixes")
    assert read("shop/values.yaml") == values.replace("32Mi", "64Mi")


def test_a_default_request_is_not_raised_to_one_environments_limit():
    values = "side: {requests: {cpu: 1, memory: 32Mi}, limits: {cpu: 1, memory: 32Mi}}\n"
    chart(values, GUARANTEED, "{{ toJson .Values.side }}")
    write("prod.yaml", "side: {limits: {memory: 64Mi}}\n")
    assert "the limit is set in prod.yaml" in reasons(fix("shop", "-f", "prod.yaml", "--unsafe-fixes"))
    assert read("shop/values.yaml") == values
