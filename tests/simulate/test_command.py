import json
import subprocess
import sys
from importlib.resources import files

import jsonschema
import pytest

from tests.simulate.objects import controller, node, pod, run, simulated
from tests.support import ROOT, qoslint, write

EXAMPLE = ("simulate", "examples/cluster", "--usage", "examples/cluster/usage.txt")
OBJECTS = [node("a"), controller("web")]


@pytest.fixture
def at_root(monkeypatch):
    monkeypatch.chdir(ROOT)


@pytest.mark.parametrize(
    "arguments",
    [("--load", "1.6"), ("--drain", "node-a", "--load", "1.2"), ("--sweep", "request=0.5,1,2")],
    ids=lambda each: each[0][2:],
)
def test_what_the_user_sees(at_root, arguments, snapshot):
    ran = qoslint(*EXAMPLE, *arguments)
    assert (ran.code, ran.err) == (0, "")
    assert ran.out == snapshot


def test_the_manual_shows_real_output(at_root):
    blocks = (ROOT / "docs" / "simulate.md").read_text(encoding="utf-8").split("```")[1::2]
    sessions = [block.split("\n", 2)[1:] for block in blocks if block.startswith("console\n$ qoslint ")]
    assert sessions
    for command, output in sessions:
        assert qoslint(*command.split()[2:]).out == output


def closed(schema):
    """So that a field which the schema does not describe fails too."""
    if not isinstance(schema, dict):
        return schema
    return {key: closed(value) for key, value in schema.items()} | (
        {"additionalProperties": False} if "required" in schema else {}
    )


def test_the_json_is_as_its_schema_says(here):
    schema = json.loads(files("qoslint.report.simulation").joinpath("schema.json").read_text("utf-8"))
    objects = [node("a"), node("b"), controller("web", 2), pod("refused", {"cpu": "2"}, {"cpu": "1"})]
    arguments = ("--node", "cpu=1", "--drain", "b", "--sweep", "load=1,2")
    document = simulated(objects, *arguments, usage={"web": {"memory": "9Gi"}, "other": {"cpu": 1}})
    assert document["totals"]["evicted"]
    jsonschema.validate(document, closed(schema))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--load", "nan"), "--load: 'nan' is not a number from 0 to 100"),
        (("--load", "-1"), "is not a number from 0 to 100"),
        (("--load", "1e999999999"), "is not a number from 0 to 100"),
        (("--load", "101"), "is not a number from 0 to 100"),
        (("--sweep", "load"), "give one of load=, request= and limit="),
        (("--sweep", "size=1"), "give one of load=, request= and limit="),
        (("--sweep", "load=1", "--sweep", "limit=1"), "give one of load=, request= and limit="),
        (("--sweep", "limit=0.5"), "limit= starts at 1"),
        (("--sweep", "load=" + "1," * 51), "the limit of 50 values"),
        (("--sweep", "load=1", "--load", "2"), "either --load or --sweep load="),
    ],
)
def test_bad_options_are_refused(here, arguments, message):
    ran = run(OBJECTS, *arguments)
    assert (ran.code, ran.out) == (2, "")
    assert message in ran.err


def test_nodes_are_needed(here):
    ran = run([controller("web")])
    assert ran.code == 2
    assert ran.err.startswith("error: no nodes are known; give --node")


def test_what_could_not_be_read_is_listed(here):
    run(OBJECTS)
    write("broken.yaml", "apiVersion: v1\nkind: Pod\nmetadata: [")
    ran = qoslint("simulate", ".", "missing.yaml")
    assert ran.code == 2
    assert "not checked: broken.yaml:3: the document cannot be read" in ran.out
    assert "not checked: missing.yaml" in ran.out
    assert ran.out.endswith("1 pod placed; none suffers.\nThe run is incomplete.\n")


def test_many_pending_replicas_share_a_row(here):
    ran = run([node("a"), controller("web", 100, {"cpu": "1"})])
    assert ran.out.count("Insufficient cpu") == 1
    assert "web-4 and 95 more" in ran.out


def test_a_manifest_cannot_act_on_the_terminal(here):
    taint = {"key": "\x1b[2J", "value": "\u202e", "effect": "NoSchedule"}
    ran = run(
        [node("a", taints=[taint]), node("b\x07"), controller("web", 1, {"cpu": "9"})], usage={"\x1b]0;": {"cpu": 1}}
    )
    assert ran.out.replace("\n", "").isprintable()
    assert r"untolerated taint {\x1b[2J: \u202e}" in ran.out


def test_check_does_not_pay_for_the_simulation(here):
    run(OBJECTS)
    code = (
        "import sys; from qoslint.cli import command_line\n"
        "try: command_line(['check', 'objects.json'])\n"
        "finally: print([name for name in sys.modules if 'simulat' in name], file=sys.stderr)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr == "[]\n"
