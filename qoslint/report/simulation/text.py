"""Prints a simulation as text: bars for the nodes, a table of the pods that suffer, and the totals."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence

from qoslint.model.quantity import approximate
from qoslint.model.result import Result
from qoslint.model.simulation import LoadOutcome, Meter, NodeOutcome, PodOutcome, Simulation
from qoslint.model.spelling import counted
from qoslint.report import bars, summary, text
from qoslint.report.simulation import words
from qoslint.report.terminal import CLASS_STYLES, Pen, Styled

_LEGEND = "# used   - requested but idle   . free   | allocatable   ! beyond it"
_RISKIEST_NODES = 5
_FIRST_TO_GO = 4
_MOST_UNMATCHED = 10
_MOST_ALIKE = 3
_MOST_ROWS = 20
_FATE_STYLES = {"throttled": "yellow", "moved": "cyan"}


def as_text(simulation: Simulation, pen: Pen, *, verbose: bool = False) -> str:
    outcome, sweep = simulation.outcome, simulation.question.sweep
    load = "" if sweep and sweep.parameter == "load" else f", at load {words.figure(outcome.load)}"
    sections = [[pen(f"{words.setting(simulation)}{load}.")]]
    if sweep:
        heads, *rows = words.sweep_table(simulation)
        table = pen.table([head.upper() for head in heads], rows)
        sections += [[*table, pen(words.SWEEP_LEGEND, "dim")], list(_notes(simulation, pen))]
    else:
        sections += _node_sections(outcome, pen, verbose=verbose)
        sections.append(_suffering_table(outcome, pen, verbose=verbose))
        sections.append([*_notes(simulation, pen), _cpu_totals(outcome), _verdict(outcome, pen)])
    if simulation.exit_code:
        sections[-1].append(pen("The run is incomplete.", "bold red"))
    return text.as_text(["\n\n".join("\n".join(lines) for lines in sections if lines)])


def _node_sections(outcome: LoadOutcome, pen: Pen, *, verbose: bool) -> Iterator[list[str]]:
    """Yields every node of a small cluster. A large one gets a summary, and then the nodes most at risk."""
    nodes, name = outcome.nodes, words.namer(outcome)
    if words.is_large(outcome):
        whole = words.whole_cluster(outcome)
        yield [_verdict(outcome, pen), pen(words.describe_nodes(outcome)), *_gauges(whole, pen)]
        nodes = tuple(sorted(nodes, key=words.risk))[: None if verbose else _RISKIEST_NODES]
        rest = len(outcome.nodes) - len(nodes)
        yield [pen("The nodes most at risk" + (f" (-v shows the other {rest:,}):" if rest else ":"), "bold")]
    yield from (list(_node(node, outcome, name, pen)) for node in nodes)
    yield [pen(_LEGEND, "dim")]


def _node(node: NodeOutcome, outcome: LoadOutcome, name: words.Namer, pen: Pen) -> Iterator[str]:
    short = f", {pen('short of CPU', 'yellow')}" if node.is_short_of("cpu") else ""
    yield f"{pen(node.name, 'bold')}: {counted(len(node.pods), 'pod')}{short}, {words.first_eviction(node)}"
    yield from _gauges(node, pen)
    if len(node.pods) > 1:
        for who, order in (("kubelet", node.eviction_order), ("kernel", [rank.pod for rank in node.oom_order])):
            yield f"  {who:<7} {pen(_order([name(outcome.pods[index]) for index in order]), 'dim')}"


def _gauges(node: NodeOutcome, pen: Pen) -> Iterator[str]:
    for resource, meter in (("cpu", node.cpu), ("memory", node.memory)):
        room = node.allocatable.get(resource)
        used = approximate(resource, meter.used) + (f" of {approximate(resource, room)}" if room is not None else "")
        asked = f"requested {approximate(resource, meter.requested)}, limits {words.limit(resource, meter.limit)}"
        yield f"  {resource:<7} {_bar(meter, room, pen)} used {used}, {asked}"


def _order(names: Sequence[str]) -> str:
    more = f", and {len(names) - _FIRST_TO_GO} more" if len(names) > _FIRST_TO_GO else ""
    return f"takes {', then '.join(names[:_FIRST_TO_GO])}{more}" if names else "evicts none, as all are critical"


def _bar(meter: Meter, room: int | None, pen: Pen) -> str:
    if not room:
        return "(size not known)".ljust(bars.CELLS + 1 + bars.OVERFLOW_CELLS)
    return bars.draw_bar(meter.used, meter.requested, room, pen)


def _suffering_table(outcome: LoadOutcome, pen: Pen, *, verbose: bool) -> list[str]:
    """Returns the table of pods that suffer. When it is long, it has one row for a workload, with the worst first."""
    name, suffering = words.namer(outcome), [pod for pod in outcome.pods if words.fate(pod)]
    # Replicas that find no node for one reason always share a row.
    alike = _group(suffering, lambda pod: id(pod) if pod.node else (pod.workload, pod.state, pod.reason))
    groups = [group for pods in alike for group in ([pods] if len(pods) > _MOST_ALIKE else [[pod] for pod in pods])]
    footer = []
    if len(groups) > _MOST_ROWS and not verbose:
        groups = _group(suffering, lambda pod: (pod.workload, words.fate(pod)))
        groups.sort(key=lambda pods: (words.FATES.index(words.fate(pods[0])), -len(pods)))
        groups, hidden = groups[:_MOST_ROWS], sum(map(len, groups[_MOST_ROWS:]))
        rest = f"{counted(hidden, 'more pod suffers', 'more pods suffer')}. " if hidden else ""
        footer = [pen(f"{rest}Each row explains its first pod; -v lists every pod.", "dim")]
    rows = []
    for pod, *others in groups:
        fate = Styled(words.fate(pod), _FATE_STYLES.get(words.fate(pod), "bold red"))
        qos = Styled(pod.qos or "-", CLASS_STYLES[pod.qos])
        more = f" and {len(others):,} more" if others else ""
        rows.append((name(pod) + more, pod.node or "-", qos, fate, words.explain_fate(pod)))
    return [*pen.table(("POD", "NODE", "CLASS", "STATE", "WHY"), rows), *footer] if rows else []


def _group(pods: Sequence[PodOutcome], key: Callable[[PodOutcome], Hashable]) -> list[list[PodOutcome]]:
    groups: dict[Hashable, list[PodOutcome]] = defaultdict(list)
    for pod in pods:
        groups[key(pod)].append(pod)
    return list(groups.values())


def _notes(simulation: Simulation, pen: Pen) -> Iterator[str]:
    gaps = Result(findings=(), workloads=(), unchecked=simulation.unchecked, remarks=(), strict=simulation.strict)
    yield from summary.unchecked_lines(gaps, pen, verbose=True)
    for entry in simulation.unmatched[:_MOST_UNMATCHED]:
        yield f"{pen('unmatched usage', 'yellow')}: {pen(words.located(entry))}"
    if (more := len(simulation.unmatched) - _MOST_UNMATCHED) > 0:
        yield f"{pen('unmatched usage', 'yellow')}: {more:,} more, which --format json lists"
    yield from summary.remark_lines(list(simulation.remarks), pen)


def _cpu_totals(outcome: LoadOutcome) -> str:
    totals = outcome.totals
    spare, waste, short = (
        approximate("cpu", each) for each in (totals.spare_cpu, totals.waste_cpu, totals.contention_cpu)
    )
    return f"CPU: {spare} spare, {waste} requested but idle, {short} in contention."


def _verdict(outcome: LoadOutcome, pen: Pen) -> str:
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
    if totals.contention_cpu:
        told.append(pen("some compete for CPU", "yellow"))
    return f"{counted(totals.placed, 'pod')} placed; {', '.join(told) or pen('none suffers', 'bold green')}."
