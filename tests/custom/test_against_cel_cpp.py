"""Random expressions must have the same value, or lack of one, as in Google's own implementation of CEL."""

import random

import pytest
from cel_expr_python import cel
from cel_expr_python.ext import ext_strings

from qoslint.check.custom.evaluation import evaluate
from qoslint.check.custom.fields import CelType
from qoslint.check.custom.functions import NoValueError
from qoslint.check.custom.syntax import parse
from qoslint.check.custom.type_check import TypeChecker

pytestmark = pytest.mark.slow

WORKLOAD = {
    "name": "Web-1",
    "priority": -7,
    "labels": {"team": "a", "size": "12"},
    "containers": [{"name": "a", "limits": {"cpu": 500}}, {"name": "b", "limits": {}}, {"name": "", "limits": {}}],
}
DATA = {"workload": WORKLOAD, "c": WORKLOAD["containers"][0]}

# In a form, a word in angle brackets stands for any expression of that type. `c` is always a container.
LEAVES = {
    "bool": ["true", "false", "has(c.limits.cpu)", "has(workload.labels.team)", "has(workload.labels.no)"],
    "int": ["0", "2", "-3", "9223372036854775807", "0x10", "workload.priority", "c.limits.cpu", "c.limits['memory']"],
    "double": ["0.0", "2.5", "-1.5e0"],
    "string": ["''", "'a'", '"b,é"', r"'\x41\n'", "c.name", "workload.name", "workload.labels.size"],
    "list": ["[1, 2]", "[0]"],
}
FORMS = {
    "bool": [
        *(f"<{kind}> {sign} <{kind}>" for kind in ("int", "string", "double") for sign in ("<", ">=", "==", "!=")),
        *("<bool> && <bool>", "<bool> || <bool>", "!<bool>", "<bool> == <bool>", "<bool> ? <bool> : <bool>") * 2,
        *(f"workload.containers.{macro}(c, <bool>)" for macro in ("all", "exists", "exists_one")),
        *(f"<string>.{name}(<string>)" for name in ("contains", "startsWith", "endsWith")),
        *("<string>.matches('^[a-zW]+$')", "<string> in workload.labels", "<int> in <list>", "<list> == <list>"),
        *("workload.labels.exists(k, k == <string>)", "has(workload.containers[<int>].limits.cpu)"),
    ],
    "int": [
        *(f"<int> {sign} <int>" for sign in "+-*/%"),
        *("-<int>", "size(<string>)", "<list>.size()", "<list>[<int>]", "int(<string>)", "int(<double>)"),
        *("<bool> ? <int> : <int>", "{'a': <int>, 'b': <int>}[<string>]", "{'a': <int>, 'b': <int>}.a"),
        "size(<string>.split(<string>))",
    ],
    "double": [*(f"<double> {sign} <double>" for sign in "+-*/"), "double(<int>)"],
    "string": [
        *("<string> + <string>", "string(<int>)", "string(<bool>)", "workload.labels[<string>]"),
        *("<string>.lowerAscii()", "<string>.upperAscii()", "<string>.trim()"),
    ],
    "list": ["[<int>, <int>]", "<list> + <list>", "workload.containers.map(c, <int>)", "<list>.filter(n, n > <int>)"],
}


def expression(rng, kind, depth):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice(LEAVES[kind])
    form = rng.choice(FORMS[kind])
    while hole := next((name for name in FORMS if f"<{name}>" in form), None):
        form = form.replace(f"<{hole}>", f"({expression(rng, hole, depth - 1)})", 1)
    return form


def ours(text):
    tree = parse(text)
    TypeChecker(text).expect(tree, {"workload": CelType("workload"), "c": CelType("container")})
    try:
        return evaluate(tree, text, DATA)
    except NoValueError:
        return "no value"


def test_random_expressions():
    variables = {"workload": cel.Type.DYN, "c": cel.Type.DYN}
    environment = cel.NewEnv(variables=variables, extensions=[ext_strings.ExtStrings()])
    rng, seen, different = random.Random(1), set(), []
    for _ in range(2000):
        text = expression(rng, "bool", 3)
        answer = environment.compile(text, disable_check=True).eval(data=DATA)
        expected = answer.value() if answer.type() == cel.Type.BOOL else "no value"
        seen.add(expected)
        if ours(text) != expected:
            different.append((text, expected))
    assert sorted(different, key=lambda each: len(each[0]))[:5] == []
    assert seen == {True, False, "no value"}
