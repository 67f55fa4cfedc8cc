"""A target's own `expect` and `rules`."""

import pytest

from tests.gate.repositories import BARE, BURSTABLE, deployment
from tests.support import qoslint, write

pytestmark = pytest.mark.usefixtures("here")


def check(resources, config):
    write("app/web.yaml", deployment(resources=resources))
    write(".qoslint.yaml", config)
    return qoslint("check", "--format", "json")


def found(ran):
    return [(each["rule"], each["severity"], each["scope"], len(each["also"])) for each in ran.json["findings"]]


def test_an_expectation_holds_in_its_own_target_alone():
    ran = check(BURSTABLE, "targets: [{name: dev, paths: app}, {name: prod, paths: app, expect: [{qos: Guaranteed}]}]")
    assert found(ran) == [("qos-below-expected", "error", "prod", 0)]


def test_an_expectation_that_matches_only_in_another_target_is_listed():
    write("other/api.yaml", deployment("api"))
    own = "expect: [{name: api, qos: Guaranteed}]"
    ran = check(BURSTABLE, f"targets:\n- {{name: a, paths: other}}\n- {{name: b, paths: app, {own}}}\n")
    assert [(each["path"], each["line"]) for each in ran.json["unchecked"]] == [(".qoslint.yaml", 3)]


def test_a_target_s_rules_lie_over_the_top_level_s():
    targets = "[{name: dev, paths: app}, {name: prod, paths: app, rules: {best-effort: error}}]"
    ran = check(BARE, f"rules: {{best-effort: off}}\ntargets: {targets}")
    assert found(ran) == [("best-effort", "error", "prod", 0)]


def test_a_target_s_rule_may_have_options_and_must_exist():
    ran = check(BARE, "targets:\n- {name: a, paths: app, rules: {best-efort: error}}")
    assert ".qoslint.yaml:2" in ran.err
    assert "did you mean 'best-effort'" in ran.err
    assert check(BURSTABLE, "targets: [{name: a, paths: app, rules: {limit-overcommit: {max-ratio: 2}}}]").code == 0
