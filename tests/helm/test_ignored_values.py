import pytest

from tests.helm.charts import SIZED, chart, check, load, needs, places
from tests.support import write

pytestmark = pytest.mark.slow

BLOCK = "{requests: {memory: 64Mi}}"
SERVER = "- {name: app, image: app, resources: {{ toJson .Values.server.resources }} }\n"
DEFAULTS = "server: {resources: {}}\nworker: {enabled: false, resources: {}}\nmode: single\nunread: {resources: {}}\n"


def ignored(supplied, *paths):
    write("mine.yaml", supplied.replace("BLOCK", BLOCK))
    parts = load(*paths or ("shop",), values=("mine.yaml",))
    assert all(part.contents.objects for part in parts)
    return [key.value for part in parts for key in part.ignored_values]


@pytest.mark.parametrize(
    ("supplied", "keys"),
    [
        ("server: {resources: BLOCK}", []),
        ("resources: BLOCK", ["resources"]),
        ("sever: {resources: BLOCK}", ["sever.resources"]),
        ("server: {resource: BLOCK}", ["server.resource"]),
        ("server: BLOCK", ["server.requests"]),
        ("server.resources.limits.memory: 1Gi", ["server.resources.limits.memory"]),
        ("server: {resources.limits.memory: 1Gi}", ["server.resources.limits.memory"]),
        ("settings: {agent.resources.limits.memory: 1Gi}", []),
        ("unread: {resources: BLOCK}", ["unread.resources"]),
        ("unread: {resources: {limits: {memory: null}}}", []),
        ("unread: {resources: {requests: {storage: 1Gi}}}", []),
        ("worker: {resources: BLOCK}", []),
        ("shared: &size {resources: BLOCK}\nserver: *size", []),
    ],
)
def test_a_block_that_no_template_reads(supplied, keys):
    chart(values=DEFAULTS, containers=SERVER)
    assert ignored(supplied) == keys


def test_one_value_of_a_block_that_is_read_in_part():
    chart(containers="- {name: app, image: app, resources: {limits: {{ toJson .Values.resources.limits }} }}")
    assert ignored("resources: {limits: {memory: 1Gi}, requests: {cpu: 1}}") == ["resources.requests.cpu"]


@pytest.mark.parametrize(
    "template",
    [
        '{{ if eq .Values.mode "many" }}{{ toYaml .Values.unread.resources }}{{ end }}',
        '{{ if eq .Values.mode "many" }}{{ with .Values.unread }}{{ toYaml .resources }}{{ end }}{{ end }}',
        '{{ if eq .Values.mode "many" }}{{ index .Values "unread" "resources" }}{{ end }}',
        "apiVersion: monitoring.coreos.com/v1\nkind: Prometheus\nmetadata: {name: p}\nspec: {{toJson .Values.unread}}",
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata: {all: {{ toJson .Values | quote }} }",
        "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\ndata: {a: {{ toJson .Values.unread | b64enc }} }",
    ],
)
def test_no_alarm_for_what_is_switched_off_or_goes_elsewhere(template):
    chart(values=DEFAULTS, containers=SERVER)
    write("shop/templates/other.yaml", template)
    assert ignored("unread: {resources: BLOCK}") == []


def test_subcharts_go_by_their_alias_and_a_dropped_one_is_not_judged():
    chart(more=needs("db", alias="store"))
    assert ignored("store: {main: {resources: BLOCK}}") == []
    chart("db")
    supplied = "store: {resources: BLOCK, main: {resources: BLOCK}}\ndb: {resources: BLOCK}"
    assert ignored(supplied) == ["store.main.resources", "db.resources"]


def test_values_for_several_charts_need_to_reach_only_one():
    chart(values=DEFAULTS, containers=SERVER)
    chart("db")
    assert ignored("resources: BLOCK\nserver: {resources: BLOCK}", "shop", "db") == []
    assert set(ignored("nobody: {resources: BLOCK}", "shop", "db")) == {"nobody.resources"}


def test_the_rule_points_at_the_key_and_can_be_suppressed_there():
    chart(values=DEFAULTS.replace("{resources: {}}", f"{{resources: {BLOCK}}}"), containers=SERVER)
    assert check("shop").rules == []
    write("mine.yaml", "mode: single\n" + SIZED)
    ran = check("shop", "--values", "mine.yaml")
    assert (ran.code, ran.rules, places(ran, "ignored-values")) == (0, ["ignored-values"], ["mine.yaml:2"])
    assert ran.json["findings"][0]["notes"] == ["the chart reads server.resources"]
    assert check("shop", "--set", "resources.limits.cpu=1").rules == ["ignored-values"]
    write("mine.yaml", "# qoslint: ignore[ignored-values] for another chart\n" + SIZED)
    assert check("shop", "--values", "mine.yaml").rules == []


@pytest.mark.parametrize("key", ["resorces", "rsources", "resouces"])
def test_a_misspelt_key_in_supplied_values_gives_one_finding_at_that_key(key):
    chart(values="server: {resources: {}}", containers=SERVER)
    write("mine.yaml", f"server:\n  {key}:\n    requests:\n      cpu: 1\n    limits:\n      memory: 1Gi\n")
    assert places(check("shop", "--values", "mine.yaml"), "ignored-values") == ["mine.yaml:2"]


@pytest.mark.parametrize(
    ("values", "keys"),
    [
        ("server:\n  resources:\n  limits: {memory: 1Gi}", ["server.limits"]),
        ("server:\n  resources:\nrequests: {cpu: 1}", ["requests"]),
        ("server: {resource: BLOCK}", ["server.resource"]),
        ("server: {Resources: BLOCK}", ["server.Resources"]),
        ("server: {resouces: {limits: {cpu: 1}, requests: {cpu: 1}}}", ["server.resouces"]),
        ("server: {resources: BLOCK, jobResources: BLOCK}\nunread: {resources: BLOCK}", []),
        ("server: {resources: {}}\nworker: {enabled: false, resource: BLOCK}", []),
        ("limits: &size {cpu: 1}\nserver: {resources: {limits: *size}}", []),
        ("server: {resources: {}, limits: {connections: 5}}", []),
    ],
)
def test_a_slip_in_the_charts_own_values(values, keys):
    chart(values=values.replace("BLOCK", BLOCK), containers=SERVER)
    assert [key.value for key in load("shop")[0].ignored_values] == keys


@pytest.mark.parametrize(
    "template",
    [
        "{{ if .Values.never }}{{ .Values.limits.memory }}{{ end }}",
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata: {all: {{ toJson .Values | quote }} }",
    ],
)
def test_what_looks_like_a_slip_may_be_read(template):
    chart(values="resources: {}\nlimits: {memory: 1Gi}\n")
    assert places(check("shop"), "ignored-values") == ["shop/values.yaml:2"]
    write("shop/templates/other.yaml", template)
    assert places(check("shop"), "ignored-values") == []


def test_a_subcharts_slip_is_reported_once_in_its_own_words():
    chart(more=needs("web", alias="front"))
    chart("web", values=f"resource: {BLOCK}\n")
    ran = check("shop", "web")
    (finding,) = (each for each in ran.json["findings"] if each["rule"] == "ignored-values")
    assert (places(ran, "ignored-values"), finding["notes"][0]) == (["web/values.yaml:1"], "the chart reads resources")


@pytest.mark.parametrize(
    ("read", "is_slip"),
    [("resource", True), ("resoruces", True), ("Resources", True), ("jobResources", False), ("resources", False)],
)
def test_a_template_that_misspells_the_key(read, is_slip):
    chart(
        values=SIZED, containers="- {name: app, image: app, resources: {{ toJson .Values.KEY }} }".replace("KEY", read)
    )
    ran = check()
    assert places(ran, "ignored-values") == ["shop/values.yaml:1"] * is_slip
    assert (f"a template reads .Values.{read}, which nothing sets" in ran.out) == is_slip


def test_an_older_spelling_that_a_template_also_reads_is_no_slip():
    chart(
        values=SIZED,
        containers="- {name: a, image: a, resources: {{ toJson (or .Values.resource .Values.resources) }} }",
    )
    assert places(check(), "ignored-values") == []
