"""`check FILE`, the hook and --since agree on which files are a chart's values."""

from pathlib import Path

import pytest

from tests.gate.repositories import BURSTABLE, GUARANTEED, assert_quiet, changes, chart, commit, git, remarks, since
from tests.support import qoslint, tool, write

MISTAKE = "resources: {limits: {memory: 400m}}\n"
PROD = "charts/web/values-prod.yaml"


@pytest.fixture(autouse=True)
def web(repository):
    tool("helm")
    chart()
    commit()


def run(*arguments):
    return qoslint(*arguments, "--format", "json")


@pytest.mark.parametrize("name", ["values-prod.yaml", "prod.yaml", "env/prod.yml"])
def test_every_command_finds_a_mistake_in_a_values_file(name):
    path = write(f"charts/web/{name}", MISTAKE)
    for ran in (run("check", path), run("hook", path), since()):
        assert (ran.code, ran.rules, "went unused" in remarks(ran)) == (1, ["memory-unit"], False)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("compose.yaml", "services: {}\n" + MISTAKE),
        (".github/settings.yaml", MISTAKE),
        ("tests/wrong.yaml", MISTAKE),
        ("ci/wrong-values.yaml", MISTAKE),
    ],
)
def test_other_files_and_fixtures_are_not_rendered_with_the_chart(name, text):
    path = write(f"charts/web/{name}", text)
    assert (run("hook", path).code, since().code) == (0, 0)


def test_a_values_file_is_compared_with_its_earlier_self():
    write(PROD, f"resources: {GUARANTEED}\n")
    commit()
    assert "values-prod.yaml went unused" in remarks(since())
    write(PROD, "resources: {requests: {cpu: 100m}}\n")
    assert changes(since()) == [("web", "Guaranteed", "Burstable")]
    write(PROD, MISTAKE + "# Production.\n" * 9)
    commit()
    write(PROD, MISTAKE + "# Production.\n" * 10)
    assert_quiet(since(), existing=1)
    git("mv", PROD, "charts/web/values-live.yaml")
    assert_quiet(since(), existing=1)


def test_values_that_the_user_chose_are_the_only_ones():
    write("mine.yaml", f"resources: {BURSTABLE}\n")
    commit()
    write(PROD, MISTAKE)
    assert since("--values", "mine.yaml").code == 0
    write(".qoslint.yaml", "targets: [{name: prod, paths: [charts/web]}]\n")
    assert since().code == 0


def test_a_values_file_does_not_recheck_the_charts_that_depend_on_its_chart():
    chart("charts/shop", "{limits: {memory: 400m}}", dependencies=[{"name": "web", "version": "1.0.0"}])
    commit()
    assert run("hook", write(PROD, f"resources: {BURSTABLE}\n")).code == 0


def test_a_changed_values_file_is_fixed():
    write(PROD, MISTAKE)
    assert (since("--fix").code, Path(PROD).read_text()) == (0, MISTAKE.replace("400m", "400Mi"))
