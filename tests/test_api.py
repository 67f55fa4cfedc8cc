import pytest

from qoslint import api
from tests.support import ROOT, qoslint

MISTAKES = ROOT / "examples" / "mistakes"


@pytest.mark.parametrize("command", ["check", "explain"])
def test_returns_what_the_json_holds(command, capsys):
    document = getattr(api, command)([MISTAKES], namespace="shop", nodes=["cpu=4,memory=8Gi"], kube_version="1.33")
    assert capsys.readouterr() == ("", "")
    flags = ("--namespace", "shop", "--node", "cpu=4,memory=8Gi", "--kube-version", "1.33", "--format", "json")
    assert document == qoslint(command, MISTAKES, *flags).json


def test_one_value_may_stand_for_a_list():
    document = api.check(str(MISTAKES), select="memory-unit", fail_on="never")
    assert ([each["rule"] for each in document["findings"]], document["summary"]["exit_code"]) == (["memory-unit"], 0)


@pytest.mark.parametrize("options", [{"kube_version": 1.30}, {"namespace": 7}, {"since": ["HEAD"]}])
def test_an_option_that_is_not_text_is_refused_at_once(options):
    with pytest.raises(TypeError, match="expected str"):
        api.check(MISTAKES, **options)


def test_a_bad_option_raises_and_a_missing_path_is_reported():
    with pytest.raises(api.RunError, match="no rule named"):
        api.check(MISTAKES, select=["nothing"])
    with pytest.raises(TypeError, match="'select'"):
        api.explain(MISTAKES, select=["memory-unit"])
    assert api.check(ROOT / "absent")["summary"]["exit_code"] == 2
