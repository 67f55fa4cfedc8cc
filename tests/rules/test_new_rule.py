"""One new file in the rules' folder is a whole rule, with options that the config can set."""

import importlib
import sys

import pytest

from qoslint.check.catalogue import all_rules
from qoslint.rule.modules import import_rule_modules
from tests.builders import BURSTABLE, container, only, pod, save
from tests.support import qoslint, write

RULE = '''
    """A rule that repeats its options."""

    from qoslint.rule import Option, Problem, Severity

    SEVERITY = Severity.WARNING
    OPTIONS = {
        "ratio": Option(kind="number", value=1.5, description="A number.", constraints={"minimum": 1}),
        "count": Option(kind="integer", value=2, description="An integer."),
        "floor": Option(kind="quantity", value="1Ki", description="A quantity."),
        "team": Option(kind="text", value="shop", description="Text."),
    }


    def check_workload(workload, context):
        yield Problem(message=repr(list(context.options.values())), at=workload.span.labelled(""), help="")
'''


@pytest.fixture(autouse=True)
def new_rule(here, tmp_path, monkeypatch):
    package = importlib.import_module("qoslint.rules")
    folder = write(tmp_path / "rules" / "echo_options.py", RULE).parent
    monkeypatch.setattr(package, "__path__", [*package.__path__, str(folder)])
    forget_rules()
    yield
    forget_rules()


def forget_rules():
    sys.modules.pop("qoslint.rules.echo_options", None)
    import_rule_modules.cache_clear()
    all_rules.cache_clear()


@pytest.mark.parametrize(
    ("setting", "values"),
    [
        ("warning", [1.5, 2, 1024_000, "shop"]),
        ("{ratio: 3, count: 7, floor: 500m, team: bank}", [3, 7, 500, "bank"]),
        ("{floor: 2, team: 1.30}", [1.5, 2, 2000, "1.30"]),
    ],
)
def test_it_runs_with_its_options(setting, values):
    write(".qoslint.yaml", f"rules:\n  echo-options: {setting}")
    assert only(pod(container(**BURSTABLE)))["message"] == repr(values)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("{ratio: 0.5}", "2:25: rules.echo-options.ratio: 0.5 is less than the minimum of 1"),
        ("{count: 1.5}", "2:25: rules.echo-options.count must be a number"),
        ("{floor: 512MB}", "2:25: rules.echo-options.floor: '512MB' is not a valid quantity"),
        ("{team: [a]}", "2:24: rules.echo-options.team must be text"),
        ("{flor: 1}", "2:18: unknown key 'flor'; did you mean 'floor'?"),
    ],
)
def test_a_wrong_option_is_an_error_with_its_line(setting, message):
    write(".qoslint.yaml", f"rules:\n  echo-options: {setting}")
    ran = qoslint("check", save("app.yaml", pod()))
    assert ran.code == 2
    assert message in ran.err


def test_its_manual_shows_the_defaults():
    assert "Option `floor`: 1Ki. Option `team`: shop." in qoslint("rules", "echo-options").out
