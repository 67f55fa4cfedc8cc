"""Today's config serves both sides, so a pull request can tighten it without fixing all that it then finds."""

import pytest

from tests.gate.repositories import BARE, BURSTABLE, assert_quiet, changes, chart, commit, deployment, git, since
from tests.support import qoslint, tool, write

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("repository")]

CONFIG = ".qoslint.yaml"
MISTAKE = "{limits: {cpu: 1, memory: 512m}}"
STAGING = "{name: staging, paths: charts/web}"
PROD = "{name: prod, paths: charts/web, values: prod.yaml}"
OWN_RULE = "custom-rules: {mine: {each: container, require: has(container.limits.cpu), message: limit the cpu}}"
SNAPSHOT = """\
apiVersion: v1
kind: LimitRange
metadata: {name: sizes, namespace: shop}
spec: {limits: [{type: Container, max: {memory: 256Mi}}]}
"""


def edit_config(before, after):
    write(CONFIG, before)
    commit()
    write(CONFIG, after)


@pytest.mark.parametrize(
    ("resources", "before", "after"),
    [
        (BARE, "", "rules: {best-effort: error}"),
        (BARE, "rules: {best-effort: off}", "rules: {best-effort: error}"),
        (MISTAKE, "ignore: [{rule: memory-unit}]", ""),
        (BURSTABLE, OWN_RULE.replace("mine", "gone"), OWN_RULE),
        (MISTAKE, "exclude: [web.yaml]", ""),
        (BURSTABLE, "", "cluster-file: ../snapshot.yaml"),
        (BURSTABLE, "nodes: [{cpu: 4, memory: 4Gi}]", "nodes: [{cpu: 200m, memory: 4Gi}]"),
    ],
)
def test_what_only_the_new_config_finds_is_old(resources, before, after):
    write("web.yaml", deployment(resources=resources))
    write("api.yaml", deployment("api", "{limits: {cpu: 100m, memory: 128Mi}}"))
    write("../snapshot.yaml", SNAPSHOT)
    edit_config(before, after)
    assert_quiet(since("--allow-path", ".."), existing=1)


def test_a_new_release_answers_for_its_new_values():
    tool("helm")
    chart()
    edit_config(f"targets: [{STAGING}]", f"targets: [{STAGING}, {PROD}]")
    git("add", write("prod.yaml", f"resources: {MISTAKE}"))
    assert since().rules == ["memory-unit"]


def test_a_new_release_does_not_fall_from_the_defaults_of_its_chart():
    tool("helm")
    chart()
    edit_config(f"targets: [{STAGING}]", f"targets: [{STAGING}, {PROD}]")
    git("add", write("prod.yaml", "resources: {requests: {cpu: 100m}}"))
    ran = since()
    assert ran.rules == []
    assert changes(ran) == [("web", None, "Burstable")]


@pytest.mark.parametrize(
    "after",
    [
        f"# A comment\ntargets: [{STAGING}]",
        f"namespace: other\ntargets: [{STAGING}]",
        f"rules: {{memory-unit: warning}}\ntargets: [{STAGING}]",
        "targets: [{name: renamed, paths: charts/web, namespace: other, release-name: other}]",
        "targets: [{name: rest}]",
        "",
    ],
)
def test_an_old_finding_stays_old_under_other_names(after):
    tool("helm")
    chart(resources=MISTAKE)
    edit_config(f"targets: [{STAGING}]", after)
    assert_quiet(since(), existing=1)


def test_an_old_finding_stays_old_when_the_config_follows_a_move():
    tool("helm")
    chart(resources=MISTAKE)
    edit_config(f"targets: [{STAGING}]", "targets: [{name: staging, paths: deploy/web}]")
    git("mv", "charts", "deploy")
    assert_quiet(since(), existing=1)


def test_the_report_names_a_first_config():
    write("web.yaml", deployment(resources=BARE))
    commit()
    write(CONFIG, "rules: {best-effort: error}\ntargets: [{name: prod, paths: [web.yaml]}]\n")
    ran = since()
    assert_quiet(ran, existing=1)
    assert ran.json["comparison"]["config"] == {"path": CONFIG, "taken_out": []}


def test_a_baseline_lets_a_rule_be_tightened_before_its_findings_are_fixed():
    write("web.yaml", deployment(resources=BARE))
    edit_config("", "rules: {best-effort: error}")
    assert qoslint("check").code == 1
    qoslint("check", "--write-baseline", "baseline.json")
    assert qoslint("check", "--baseline", "baseline.json").code == 0
    assert_quiet(since("--baseline", "baseline.json"), existing=1)
