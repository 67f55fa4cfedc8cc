"""With --since or a baseline, only what is reported is fixed."""

import pytest

from tests.fix.samples import chart, fix, memory, pod, read, reasons
from tests.hook.scratch import save
from tests.support import qoslint, tool, write

OLD = memory("400m", name="old") + "---\n"


@pytest.fixture(params=[("--since", "HEAD"), ("--baseline", "known.txt")])
def gate(request, repository):
    """Call it to make today's findings the known ones."""

    def record():
        save()
        qoslint("check", "--write-baseline", "known.txt")
        return request.param

    return record


def test_a_known_finding_stays_beside_a_new_one(gate):
    write("web.yaml", OLD)
    flags = gate()
    write("web.yaml", OLD + pod("{limit: {memory: 300m}}"))
    assert (fix(*flags).code, read()) == (0, OLD + memory("300Mi"))


@pytest.mark.slow
def test_in_a_chart(gate):
    tool("helm")
    chart("resources: {limits: {memory: 400m, cpu: 1}}\n")
    flags = gate()
    write("shop/values.yaml", "resources: {limits: {memory: 400m, cpu: 200Mi}}\n")
    assert (fix(*flags).code, read("shop/values.yaml")) == (0, "resources: {limits: {memory: 400m, cpu: 200m}}\n")


def test_a_new_error_stops_a_fix_here_too(gate):
    write("web.yaml", OLD)
    flags = gate()
    write("web.yaml", OLD + pod("{requests: {memory: 512m}, limits: {memory: 256Mi}}"))
    assert "request-exceeds-limit" in reasons(fix(*flags))


def test_a_baseline_is_written_from_what_remains(here):
    write("web.yaml", pod("{limits: {memory: 400m, cpu: 500}}"))
    assert fix("--write-baseline", "known.txt").code == 0
    assert ("cpu-unit" in read("known.txt"), "memory-unit" in read("known.txt")) == (True, False)
