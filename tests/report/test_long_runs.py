"""A long report ends with what matters, and counts what it says often."""

import pytest

from qoslint.model.scope import STEP_FOR_A_PATCH, Gap, GapKind
from qoslint.report.long_runs import without_repeated_remarks
from qoslint.report.unread import CORRECT_OR_EXCLUDE, missing_step
from tests.builders import container, pod, save, thing
from tests.support import qoslint

pytestmark = pytest.mark.usefixtures("here")

WRONG_UNIT = pod(container(limits={"memory": "400m"}))


def bare_pods(count):
    return [pod(name=f"web-{number}") for number in range(count)]


def test_a_short_run_shows_every_finding_in_reading_order():
    save("a.yaml", WRONG_UNIT, *bare_pods(9))
    out = qoslint("check").out
    assert out.startswith("error[memory-unit]")
    assert out.count("warning[best-effort]") == 9


def test_a_long_run_ends_with_its_errors_and_counts_a_frequent_warning():
    save("a.yaml", WRONG_UNIT, *bare_pods(60))
    out = qoslint("check").out
    count, error, *_ = out.split("\n\n")[-2].splitlines()
    assert count == "warning[best-effort]: 60 findings, which -v lists"
    assert "error[memory-unit]" in error
    assert out.count("warning[best-effort]: the pod is BestEffort") == 2


def test_a_long_concise_report_shows_a_few_findings_of_a_rule():
    save("a.yaml", WRONG_UNIT, *bare_pods(60))
    first, second, count, error, *_ = qoslint("check", "--format", "concise").out.splitlines()
    assert "Pod default/web-0" in first
    assert "Pod default/web-1" in second
    assert count == "warning[best-effort]: 58 more, which -v lists"
    assert "error[memory-unit]" in error


@pytest.mark.parametrize("flags", ["-v", "-v --format concise", "--format github"])
def test_verbose_output_and_a_jobs_log_leave_nothing_out(flags):
    save("a.yaml", *bare_pods(60))
    assert qoslint("check", *flags.split()).out.count("warning[best-effort]") == 60


@pytest.mark.parametrize("flags", ["-v", "--format markdown"])
def test_a_long_run_gives_each_piece_of_help_once(flags):
    save("a.yaml", *bare_pods(11))
    assert qoslint("check", *flags.split()).out.count("request what it normally uses") == 1


def test_a_long_run_has_a_count_for_each_rule():
    save("a.yaml", WRONG_UNIT, *bare_pods(10))
    table = "  COUNT  SEVERITY  RULE\n      1  error     memory-unit\n     10  warning   best-effort\n"
    assert table in qoslint("check", "-v").out
    rows = "| 1 | **error** | memory-unit |\n| 10 | **warning** | best-effort |\n"
    assert rows in qoslint("check", "--format", "markdown").out


def test_a_rules_second_piece_of_help_is_found_by_its_place():
    for number, size in enumerate(["400m"] * 9 + ["500m"] * 2):
        save(f"{number:02}.yaml", pod(container(limits={"memory": size}), name=f"web-{number}"))
    out = qoslint("check", "-v").out
    assert out.count("help: as above, for the first memory-unit") == 8
    assert out.count("help: as above, for 09.yaml:") == 1


@pytest.mark.parametrize("flags", [[], ["--strict"]])
def test_what_was_not_checked_gives_each_cause_once(flags):
    for number in range(25):
        save(f"{number:02}.yaml", {**pod(), "apiVersion": "extensions/v1beta1", "kind": "Deployment"})
    save("last.yaml", {**pod(), "apiVersion": "extensions/v1beta1", "kind": "DaemonSet"})
    lines = qoslint("check", *flags).out.splitlines()
    assert lines[0] == "not checked: Deployment is no longer served by extensions/v1beta1 (and 24 more like it)"
    assert lines[1].startswith("  00.yaml:3, 01.yaml:3, 02.yaml:3, 03.yaml:3 and 21 more; ")
    assert lines[2] == "not checked: DaemonSet is no longer served by extensions/v1beta1"
    assert qoslint("check", "-v", *flags).out.count("is no longer served") == 26


def test_a_note_about_many_charts_is_said_once():
    alike = [f"charts/{name} was rendered without its tests" for name in ("a", "b", "c")]
    other = "no node was given"
    said = list(without_repeated_remarks([*alike, other]))
    assert said == [f"{alike[0]} (and 2 more like this, which -v lists)", other]


@pytest.mark.parametrize(
    ("gap", "step"),
    [
        (Gap("a.yaml", "a document with no apiVersion or no kind"), CORRECT_OR_EXCLUDE),
        (Gap("a.yaml", "it is no longer served", step="use apps/v1"), ""),
        (Gap("a.yaml", "it loads other files", note="it was checked as if it did"), CORRECT_OR_EXCLUDE),
        (Gap("web", "one; two", fatal=True), CORRECT_OR_EXCLUDE),
        (
            Gap("a.yaml", "it leaves its pods to an operator", kind=GapKind.PODS_ELSEWHERE),
            "check its pods in the cluster, with --running",
        ),
    ],
)
def test_a_gap_gets_a_next_step_unless_its_reason_has_one(gap, step):
    assert missing_step(gap) == step


@pytest.mark.parametrize("flags", ["", "-v", "--format markdown"])
def test_a_report_for_people_gives_the_next_step_once(flags):
    save("a.yaml", pod(), {**pod(), "apiVersion": "apps/v1", "kind": "Deployment", "spec": {"replicas": 2}})
    assert qoslint("check", *flags.split()).out.count("check the kustomization that lists it") == 1


@pytest.mark.parametrize(
    ("kind", "api"),
    [("Deployment", "apps/v1"), ("HelmRelease", "helm.toolkit.fluxcd.io/v2"), ("Application", "argoproj.io/v1alpha1")],
)
def test_every_format_has_the_next_step_for_a_patch(kind, api):
    save("a.yaml", pod(), thing(kind, "web", api, spec={"suspend": False}))
    assert qoslint("check").out.count(STEP_FOR_A_PATCH) == 1
    assert qoslint("check", "--format", "json").json["unchecked"][0]["reason"].endswith(STEP_FOR_A_PATCH)


def test_a_semicolon_in_a_name_does_not_end_the_cause():
    save("a.yaml", thing("Widget", "a; b", "example.com/v1"))
    cause, step = qoslint("check").out.splitlines()[:2]
    assert cause == "not checked: Widget default/a; b may create pods, but its kind is unknown in example.com/v1"
    assert "describe a kind under `kinds`" in step
