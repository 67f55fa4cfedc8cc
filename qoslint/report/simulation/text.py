"""Prints a simulation as text: bars for each node, a table of the pods that suffer, and the totals."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from qoslint.model.result import Result
from qoslint.model.simulation import LoadOutcome, Meter, NodeOutcome, PodOutcome, Simulation, approximate
from qoslint.model.spelling import counted
from qoslint.report import summary
from qoslint.report.simulation import words
from qoslint.report.terminal import CLASS_STYLES, Pen, Styled

_BAR = 24  # cells up to allocatable
_OVERFLOW = 6
_FIRST_TO_GO = 4
_MOST_UNMATCHED = 10
_MOST_ALIKE = 3
_FATE_STYLES = {"throttled": "yellow", "moved": "cyan"}


def as_text(simulation: Simulation, pen: Pen) -> str:
    outcome, sweep = simulation.outcome, simulation.question.sweep
    load = "" if sweep and sweep.parameter == "load" else f", at load {words.figure(outcome.load)}"
    sections = [[pen(f"{words.setting(simulation)}{load}.")]]
    if sweep:
        heads, *rows = words.sweep_table(simulation)
        table = pen.table([head.upper() for head in heads], rows)
        sections += [[*table, pen(words.SWEEP_LEGEND, "dim")], list(_notes(simulation, pen))]
    else:
        name = words.namer(outcome)
        sections += [list(_node(node, outcome, name, pen)) for node in outcome.nodes]
        sections.append([pen("# used   - requested but idle   . free   | allocatable   ! beyond it", "dim")])
        sections += [_suffering_table(outcome, name, pen), [*_notes(simulation, pen), *_totals(outcome, pen)]]
    if simulation.exit_code:
        sections[-1].append(pen("The run is incomplete.", "bold red"))
    return "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"


def _node(node: NodeOutcome, outcome: LoadOutcome, name: words.Namer, pen: Pen) -> Iterator[str]:
    yield f"{pen(node.name, 'bold')}: {counted(len(node.pods), 'pod')}, {words.first_eviction(node)}"
    for resource, meter in (("cpu", node.cpu), ("memory", node.memory)):
        room = node.allocatable.get(resource)
        used = approximate(resource, meter.used) + (f" of {approximate(resource, room)}" if room is not None else "")
        asked = f"requested {approximate(resource, meter.requested)}, limits {words.limit(resource, meter.limit)}"
        yield f"  {resource:<7} {_bar(meter, room, pen)} used {used}, {asked}"
    if len(node.pods) > 1:
        for who, order in (("kubelet", node.eviction_order), ("kernel", [rank.pod for rank in node.oom_order])):
            yield f"  {who:<7} {pen(_order([name(outcome.pods[index]) for index in order]), 'dim')}"


def _order(names: Sequence[str]) -> str:
    more = f", and {len(names) - _FIRST_TO_GO} more" if len(names) > _FIRST_TO_GO else ""
    return f"takes {', then '.join(names[:_FIRST_TO_GO])}{more}" if names else "spares them all, as critical"


def _bar(meter: Meter, room: int | None, pen: Pen) -> str:
    if not room:
        return "(size not known)".ljust(_BAR + 1 + _OVERFLOW)
    used, requested = (-(-amount * _BAR // room) for amount in (meter.used, meter.requested))
    filled, over = min(used, _BAR), min(max(used - _BAR, 0), _OVERFLOW)
    idle = max(min(requested, _BAR) - filled, 0)
    return (
        pen("#" * filled, "red" if over else "green")
        + pen("-" * idle, "cyan")
        + pen("." * (_BAR - filled - idle), "dim")
        + "|"
        + pen("!" * over, "bold red")
        + " " * (_OVERFLOW - over)
    )


def _suffering_table(outcome: LoadOutcome, name: words.Namer, pen: Pen) -> list[str]:
    """Returns the table of pods that suffer. Many replicas that find no node for one reason share a row."""
    alike: dict[object, list[PodOutcome]] = defaultdict(list)
    for index, pod in enumerate(outcome.pods):
        if words.fate(pod):
            alike[index if pod.node else (pod.workload, pod.state, pod.reason)].append(pod)
    rows = []
    for pods in alike.values():
        more = f" and {len(pods) - 1:,} more" if len(pods) > _MOST_ALIKE else ""
        for pod in pods[:1] if more else pods:
            fate = Styled(words.fate(pod), _FATE_STYLES.get(words.fate(pod), "bold red"))
            qos = Styled(pod.qos or "-", CLASS_STYLES[pod.qos])
            rows.append((name(pod) + more, pod.node or "-", qos, fate, words.explain_fate(pod)))
    return pen.table(("POD", "NODE", "CLASS", "STATE", "WHY"), rows) if rows else []


def _notes(simulation: Simulation, pen: Pen) -> Iterator[str]:
    gaps = Result(findings=(), workloads=(), unchecked=simulation.unchecked, remarks=(), strict=simulation.strict)
    yield from summary.unchecked_lines(gaps, pen, verbose=True)
    for entry in simulation.unmatched[:_MOST_UNMATCHED]:
        yield f"{pen('unmatched usage', 'yellow')}: {pen(words.located(entry))}"
    if (more := len(simulation.unmatched) - _MOST_UNMATCHED) > 0:
        yield f"{pen('unmatched usage', 'yellow')}: {more:,} more, which --format json lists"
    yield from summary.remark_lines(list(simulation.remarks), pen)


def _totals(outcome: LoadOutcome, pen: Pen) -> Iterator[str]:
    totals = outcome.totals
    harms = {
        "pending": totals.unplaced,
        "rejected": totals.rejected,
        "preempted": totals.preempted,
        "throttled": totals.throttled,
        "OOM-killed": totals.oom_killed,
        "evicted": totals.evicted,
    }
    told = [pen(f"{count:,} {harm}", _FATE_STYLES.get(harm, "bold red")) for harm, count in harms.items() if count]
    spare, waste, short = (
        approximate("cpu", each) for each in (totals.spare_cpu, totals.waste_cpu, totals.contention_cpu)
    )
    yield f"CPU: {spare} spare, {waste} requested but idle, {short} in contention."
    if totals.contention_cpu:
        told.append(pen("some compete for CPU", "yellow"))
    yield f"{counted(totals.placed, 'pod')} placed; {', '.join(told) or pen('none suffers', 'bold green')}."
