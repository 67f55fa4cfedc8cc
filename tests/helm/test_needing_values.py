"""A chart that refuses its own defaults comes with a remedy."""

import pytest

from tests.gate.repositories import chart
from tests.support import qoslint, tool

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("here")]
REMEDY = "pass --values FILE"


@pytest.fixture(autouse=True)
def _helm():
    tool("helm")


@pytest.mark.parametrize("command", [["check"], ["explain"], ["hook", "a/values.yaml", "b/values.yaml"]])
def test_the_remedy_is_given_once_for_all_charts(command):
    chart("a", template='{{ required "give a url" .Values.url }}')
    chart("b", template='{{ fail "give a url" }}')
    ran = qoslint(*command)
    assert ran.code == 2
    assert (ran.out + ran.err).count(REMEDY) == 1


@pytest.mark.parametrize(("template", "flags"), [("{{ if }}", []), ('{{ fail "no" }}', ["--set", "url=x"])])
def test_a_broken_template_or_a_refusal_of_given_values_gets_no_such_remedy(template, flags):
    chart("a", template=template)
    ran = qoslint("check", *flags)
    assert ran.code == 2
    assert REMEDY not in ran.out + ran.err
