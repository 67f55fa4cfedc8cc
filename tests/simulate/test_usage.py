import codecs

import pytest

from qoslint.model.result import RunError
from qoslint.usage import MAX_USAGE_BYTES, parse_usage
from tests.simulate.objects import column, container, controller, node, pod, run, simulated
from tests.support import qoslint

pytestmark = pytest.mark.usefixtures("here")

OBJECTS = [node("a"), controller("web", 1, namespace="shop"), controller("db", 1, kind="StatefulSet", namespace="shop")]
USED = {"web-0": {"cpu": "120m", "memory": "300Mi"}, "db-0": {"cpu": "5m", "memory": "1Gi"}}
TABLES = {
    "pods": "NAME   CPU(cores)   MEMORY(bytes)\nweb-6d5f8c7b9d-4xk2p 120m 300Mi\ndb-0 5m 1024Mi\n",
    "-A": "NAMESPACE NAME CPU(cores) MEMORY(bytes)\nshop web-6d5f8c7b9d-4xk2p 120m 300Mi\nshop db-0 5m 1024Mi\n",
    "--containers": "POD NAME CPU(cores) MEMORY(bytes)\nweb-6d5f8c7b9d-4xk2p app 120m 300Mi\ndb-0 app 5m 1024Mi\n",
    "both": "NAMESPACE POD NAME CPU(cores) MEMORY(bytes)\n"
    "shop web-6d5f8c7b9d-4xk2p app 120m 300Mi\nshop db-0 app 5m 1024Mi\n",
    "--show-swap": "NAME CPU(cores) MEMORY(bytes) SWAP(bytes)\n"
    "web-6d5f8c7b9d-4xk2p 120m 300Mi 0Mi\ndb-0 5m 1024Mi 0Mi\n",
    "--sum": "NAME CPU(cores) MEMORY(bytes)\nweb-6d5f8c7b9d-4xk2p 120m 300Mi\ndb-0 5m 1024Mi\n"
    "    ________ ________\n    125m 1324Mi\n",
}
BY_WORKLOAD = "version: 1\nworkloads:\n  web: {cpu: 120m, memory: 300Mi}\n  shop/db:\n    cpu: 0.005\n    memory: 1Gi\n"
SAVED = {
    "UTF-8": str.encode,
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16 LE": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "UTF-16 BE": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "  \n\n")).encode(),
    "a comment": lambda text: ("# Monday:\n" + text.rstrip()).encode(),
}


def unmatched(document):
    return [(entry["line"], entry["reason"]) for entry in document["unmatched_usage"]]


@pytest.mark.parametrize("has_header", [True, False])
@pytest.mark.parametrize("form", TABLES)
def test_every_form_of_kubectl_top_reads_alike(form, has_header):
    document = simulated(OBJECTS, usage=TABLES[form] if has_header else TABLES[form].partition("\n")[2])
    assert (column(document, "used"), unmatched(document)) == (USED, [])


@pytest.mark.parametrize("text", [TABLES["both"], BY_WORKLOAD], ids=["table", "YAML"])
@pytest.mark.parametrize("way", SAVED)
def test_it_does_not_matter_how_the_file_was_saved(here, way, text):
    (here / "saved").write_bytes(SAVED[way](text))
    assert column(simulated(OBJECTS, "--usage", "saved"), "used") == USED


def test_a_prompt_and_the_outputs_of_two_commands_are_read():
    header, first, second = TABLES["pods"].splitlines()
    text = "\n".join(("$ kubectl top pods", header, first, header, second.replace(" ", "\t")))
    assert column(simulated(OBJECTS, usage=text), "used") == USED


def test_usage_can_come_through_a_pipe():
    run(OBJECTS)
    ran = qoslint("simulate", "objects.json", "--usage", "-", "--format", "json", stdin=TABLES["-A"])
    assert column(ran.json, "used") == USED
    assert "cannot hold both" in qoslint("simulate", "-", "--usage", "-").err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "u: the file holds no usage"),
        ("NAME CPU(cores) MEMORY(bytes)\n", "u: the file holds no usage"),
        (
            "NAME CPU(cores) CPU(%) MEMORY(bytes) MEMORY(%)\na 1m 1% 1Mi 1%",
            "u:1:1: this is the output of `kubectl top nodes`",
        ),
        ("a 1m 1% 1Mi 1%", "u:1:1: this looks like the output of `kubectl top nodes`"),
        ("error: Metrics API not available", "u:1:1: expected a row of `kubectl top pods`"),
        ("web,1m,1Mi", "with spaces between the columns"),
        ("web 1m 1Mi\ndb 1m", "u:2:1: expected the 3 columns"),
        ("web 1m 512MB", "u:1:1: memory '512MB' is not a valid quantity"),
        ("web 1m 512", "its unit is missing or wrong"),
        ("web 1Mi 1m", "cpu '1Mi' has a unit of memory"),
        ("web -1m 1Mi", "is negative"),
        ("web 1e900 1Mi", "is more than any machine has"),
        ("web 1m 1Mi\nweb 2m 2Mi", "u:2:1: web is on line 1 too"),
        ("web 1m 1Mi\nNAME CPU(cores) MEMORY(bytes)", "u:1:1: this row is above the header"),
        ("\x1b[31mweb 1m 1Mi", "is not a Kubernetes name"),
        ("web: {cpu: 1}", "u:1: expected `workloads:"),
        ("version: 2\nworkloads: {}", "u:1:1: this qoslint reads version 1"),
        ("workloads:\n  web: {memroy: 1Gi}", "u:2:9: unknown key 'memroy'; did you mean 'memory'?"),
        ("workloads:\n  web: {cpu: 1}\n  web: {cpu: 2}", "u:3:3: 'web' is on line 2 too"),
        ("workloads:\n  web: {cpu: 1, containers: {app: {cpu: 1}}}", "u:2:3: give either"),
        ("workloads:\n  web:", "u:2:3: give cpu, memory or both"),
        ("workloads: [web]", "u:1:12: expected a mapping"),
        ("workloads:\n  web: {cpu: [1]}", "cpu must be a quantity"),
        ("workloads: {", "u:1:"),
        ("workloads:\n  shop/: {cpu: 1}", "u:2:3: expected NAME or NAMESPACE/NAME"),
        ("workloads:\n  web: {containers: {}}", "u:2:9: expected containers by name"),
        pytest.param("web 1m 1Mi\n" * 400_001, "the limit of 400,000 lines", id="long"),
    ],
)
def test_what_cannot_be_read_is_named(text, message):
    with pytest.raises(RunError) as raised:
        parse_usage(text.encode(), "u")
    assert message in str(raised.value)


def test_a_file_that_is_missing_or_too_large_is_refused(here):
    with (here / "huge").open("wb") as file:
        file.truncate(MAX_USAGE_BYTES + 1)
    assert run(OBJECTS, "--usage", "huge").err == "error: huge: larger than the limit of 32 MiB\n"
    assert run(OBJECTS, "--usage", "gone").err == "error: gone: no such file or directory\n"


@pytest.mark.parametrize(
    ("kind", "workload", "name", "matches"),
    [
        ("Deployment", "web", "web-7c9b64f58-h8n2d", True),
        ("Deployment", "web", "web-cache-h8n2d", False),
        ("Deployment", "web", "web-api-7c9b64f58-h8n2d", False),
        ("Deployment", "w" * 50, "w" * 50 + "-7c9b64fh8n2d", True),
        ("Deployment", "w" * 60, "w" * 58 + "h8n2d", True),
        ("DaemonSet", "agent", "agent-h8n2d", True),
        ("Job", "report", "report-3-h8n2d", True),
        ("StatefulSet", "db", "db-h8n2d", False),
    ],
)
def test_a_real_pod_s_name_leads_to_its_workload(kind, workload, name, matches):
    document = simulated([node("a"), controller(workload, kind=kind)], usage=f"{name} 7m 1Mi")
    assert (document["pods"][0]["used"]["cpu"], len(unmatched(document))) == (("7m", 0) if matches else ("0", 1))


def test_replicas_take_the_rows_in_turn_and_the_rest_their_mean():
    document = simulated([node("a"), controller("web", 3)], usage="web-6d5f8-bbbbb 100m 1Mi\nweb-6d5f8-ccccc 300m 1Mi")
    assert [each["used"]["cpu"] for each in document["pods"]] == ["100m", "300m", "200m"]
    assert any("the mean of the other replicas" in each for each in document["assumptions"])


def test_no_row_is_dropped_in_silence():
    twins = [pod("twin", namespace=name) for name in ("x", "y")]
    usage = "POD NAME CPU(cores) MEMORY(bytes)\n" + "".join(
        f"{names} 10m 1Mi\n"
        for names in ("web-6d5f8-bbbbb app", "web-6d5f8-bbbbb proxy", "web-6d5f8-ccccc app", "stranger app", "twin app")
    )
    document = simulated([node("a"), controller("web"), *twins], usage=usage)
    assert [(line, reason.partition(": ")[2]) for line, reason in unmatched(document)] == [
        (3, "Deployment default/web has no such container; its usage was added to the pod's"),
        (4, "Deployment default/web has only 1 pod"),
        (5, "no pod or workload has this name"),
        (6, "it could be in x or y; use `kubectl top pods -A`"),
    ]
    assert column(document, "used")["web-0"]["cpu"] == "20m"
    assert run([node("a"), controller("web")], usage=usage).out.count("unmatched usage: usage.txt:") == 4


def test_a_headless_table_that_reads_both_ways_is_refused():
    objects = [node("a"), pod("app", namespace="web"), pod("web")]
    assert "keep the header line" in run(objects, usage="web app 1m 1Mi").err


def test_what_a_workload_s_entry_leaves_out_is_assumed():
    containers = [container(name, {"cpu": "100m", "memory": "64Mi"}) for name in ("app", "proxy")]
    usage = {"web": {"containers": {"app": {"cpu": "1"}}}, "other": {"cpu": "1"}}
    document = simulated([node("a"), controller("web", 2, containers=containers)], usage=usage)
    assert list(column(document, "used").values()) == [{"cpu": "1100m", "memory": "128Mi"}] * 2
    assert unmatched(document) == [(1, "other: no workload with pods has this name")]
