"""Wording that the terminal and the page share."""

from collections.abc import Callable
from fractions import Fraction

from qoslint.model.scope import Gap
from qoslint.model.simulation import LoadOutcome, NodeOutcome, PodOutcome, Simulation, State, approximate, decimal
from qoslint.model.spelling import counted, listed
from qoslint.report.summary import place_of

SWEEP_LEGEND = "The last four are CPU, in millicores. All but evictions are counted before any eviction."
_STATES = {State.OOM_KILLED: "OOM-killed", State.RUNNING: ""}

Namer = Callable[[PodOutcome], str]


def namer(outcome: LoadOutcome) -> Namer:
    """Returns a function that names a pod, without its namespace when all pods are in one."""
    if len({pod.workload.namespace for pod in outcome.pods}) > 1:
        return lambda pod: pod.full_name
    return lambda pod: pod.name


def setting(simulation: Simulation) -> str:
    question, outcome = simulation.question, simulation.outcome
    lost = f" after losing {listed(question.drained)}" if question.drained else ""
    size = f"{counted(len(outcome.pods), 'pod')} on {counted(len(outcome.nodes), 'node')}"
    return f"{size}{lost}, placed {question.strategy}, with usage {simulation.usage}"


def fate(pod: PodOutcome) -> str:
    """Names the worst that happens to the pod, or returns empty text if nothing does."""
    if pod.state is State.FINISHED:
        return ""
    return _STATES.get(pod.state, pod.state) or ("throttled" if pod.throttled else "moved" if pod.previous_node else "")


def explain_fate(pod: PodOutcome) -> str:
    """Says why the pod is in its state, and what happens next."""
    if pod.state is State.OOM_KILLED:
        return f"{pod.reason}; it restarts in place"
    if pod.state is not State.EVICTED or pod.node is None:
        return pod.reason
    if pod.replacement is None:
        return f"{pod.reason}; no controller replaces it"
    node, reason = pod.replacement
    if node is None:
        return f"{pod.reason}; its replacement stays pending: {reason}"
    return f"{pod.reason}; its replacement lands on {node}" + (f" and {reason}" if reason else "")


def first_eviction(node: NodeOutcome) -> str:
    return (
        "no eviction at any load" if node.first_eviction is None else f"evicts from load {figure(node.first_eviction)}"
    )


def figure(value: Fraction) -> str:
    return str(decimal(value))


def limit(resource: str, milli: int | None) -> str:
    return "unbounded" if milli is None else approximate(resource, milli)


def located(entry: Gap) -> str:
    return f"{place_of(entry)}: {entry.reason}"


def sweep_table(simulation: Simulation) -> list[list[str]]:
    """Returns the headings and a row for each value of the sweep, if there is one."""
    sweep = simulation.question.sweep
    if sweep is None:
        return []
    counts = ["placed", "unplaced", "throttled", "OOM-killed", "evicted"]
    rows = [[sweep.parameter, *counts, "spare", "waste", "excess demand", "contention"]]
    for value, totals in zip(sweep.values, simulation.rows, strict=True):
        pods = (totals.placed, totals.unplaced, totals.throttled, totals.oom_killed, totals.evicted)
        cpu = (totals.spare_cpu, totals.waste_cpu, totals.excess_demand_cpu, totals.contention_cpu)
        rows.append([figure(value), *map(str, pods + cpu)])
    return rows
