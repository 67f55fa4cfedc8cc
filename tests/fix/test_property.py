"""Over block, flow and JSON, with CRLF, UTF-16, quotes and anchors."""

from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.fix.generated import samples
from tests.fix.samples import fix, git
from tests.support import qoslint, tool

pytestmark = pytest.mark.slow

SEEDED = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
FLAGS = pytest.mark.parametrize("flags", [(), ("--unsafe-fixes",)], ids=["safe", "unsafe"])


@FLAGS
@settings(SEEDED, max_examples=150)
@given(data=st.data())
def test_only_the_reported_spans_change_the_findings_go_and_a_second_run_changes_nothing(here, flags, data):
    sample, file = data.draw(samples(bool(flags))), Path("web.yaml")
    file.write_bytes(sample.before)
    findings = qoslint("check", "--format", "json").json["findings"]
    reported = {(each["location"]["line"], each["location"]["column"]) for each in findings if each["fix"]}
    assert reported <= sample.places if sample.hides else reported == sample.places

    ran = fix(*flags)
    assert file.read_bytes() == sample.after
    assert len(ran.json["fixes"]["applied"]) == len(sample.places)
    assert (ran.code, ran.rules, ran.json["fixes"]["dropped"]) == (0, [], [])

    status = file.stat()
    assert fix(*flags).json["fixes"]["applied"] == []
    assert (file.stat().st_ino, file.stat().st_mtime_ns) == (status.st_ino, status.st_mtime_ns)
    assert [each.name for each in here.iterdir()] == ["web.yaml"]


@settings(SEEDED, max_examples=60)
@given(sample=samples(unsafe=True))
def test_git_makes_the_same_file_from_the_patch(here, sample):
    tool("git")
    file = Path("web.yaml")
    file.write_bytes(sample.before)
    patch = qoslint("check", "--diff", "--unsafe-fixes", "--format", "json").json["fixes"]["patch"]
    assert file.read_bytes() == sample.before
    git("apply", "--allow-empty", stdin=patch.encode())
    assert file.read_bytes() == sample.after
