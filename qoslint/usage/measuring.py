"""Reduces the rows of a usage file, or the series of Prometheus, to one figure for each container and resource."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from qoslint.model.measurement import CPU_PERCENTILE, Evidence, Measurement, WorkloadUsage
from qoslint.model.objects import ObjectRef
from qoslint.model.quantity import ONE
from qoslint.model.simulation import Sample, Usage
from qoslint.model.workload import Workload
from qoslint.usage.matching import ContainerRef, Matcher

if TYPE_CHECKING:
    from qoslint.usage.prometheus import History, PodContainer, Prometheus

_LEAST_HISTORY = 12 * 3600

Measured = dict[ObjectRef, WorkloadUsage]


def measure_from_file(usage: Usage, workloads: Sequence[Workload]) -> Measured:
    """Takes the highest figure among a workload's pods."""
    matcher = Matcher(workloads)
    # Without a header the columns can be read in two ways. The one that names more of our containers is right.
    rows = max((_match_rows(usage, each, matcher) for each in (usage.samples, usage.other_reading)), key=len)
    measured: Measured = {}
    for container, samples in rows.items():
        figures: dict[str, Measurement] = {}
        for sample in samples:
            for resource, milli in sample.amounts.items():
                if resource not in figures or milli > figures[resource].milli:
                    figures[resource] = Measurement(
                        milli=milli, evidence=Evidence.SAMPLE, method="in one sample", span=sample.span
                    )
        _add(measured, container, figures)
    return measured


def _match_rows(usage: Usage, samples: Iterable[Sample], matcher: Matcher) -> dict[ContainerRef, list[Sample]]:
    match = matcher.by_workload if usage.by_workload else matcher.by_pod
    rows: dict[ContainerRef, list[Sample]] = defaultdict(list)
    for sample in samples:
        for container in match(sample.namespace, sample.name, sample.container):
            rows[container].append(sample)
    # A row that names the namespace overrides one that does not.
    return {container: [each for each in own if each.namespace] or own for container, own in rows.items()}


def measure_from_prometheus(prometheus: "Prometheus", workloads: Sequence[Workload]) -> Measured:
    """Joins all the pods that a workload had in the window, through every rollout."""
    matcher = Matcher(workloads)
    measured: Measured = {}
    for namespace in sorted({each.ref.namespace for each in workloads}):
        history = prometheus.history(namespace)
        series: dict[ContainerRef, list[PodContainer]] = defaultdict(list)
        for key in {*history.cpu, *history.memory, *history.oom_kills}:
            for container in matcher.by_pod(namespace, *key):
                series[container].append(key)
        for container, keys in series.items():
            figures, shortcomings = _summarize_history(prometheus, history, keys)
            _add(measured, container, figures, shortcomings)
    return measured


def _summarize_history(
    prometheus: "Prometheus", history: "History", keys: Sequence["PodContainer"]
) -> tuple[dict[str, Measurement], list[str]]:
    window = prometheus.window_text
    points = [point for key in keys for point in history.cpu.get(key, {}).items()]
    kills = [history.oom_kills[key] * ONE for key in keys if key in history.oom_kills]
    peak = max((history.memory[key] * ONE for key in keys if key in history.memory), default=None)
    shortcomings = []
    needed = max(prometheus.window // 2, _LEAST_HISTORY)
    if len({moment for moment, _ in points}) * prometheus.step < needed:
        shortcomings.append(f"with under {needed / 3600:g} hours of history, no smaller size is suggested")
    if kills:
        shortcomings.append(f"after an OOM kill in the last {window}, no smaller size is suggested")
    evidence = Evidence.LOWER_BOUND if shortcomings else Evidence.HISTORY
    figures = {}
    if points:
        method = f"at its {CPU_PERCENTILE}th percentile over {window}"
        figures["cpu"] = Measurement(milli=_percentile([cpu for _, cpu in points]), evidence=evidence, method=method)
    # The true peak fell between two scrapes. But one that was far from its limit may have died of a full node.
    if peak is not None and peak < max(kills, default=0) <= 2 * peak:
        figures["memory"] = Measurement(milli=max(kills), evidence=evidence, method="when it was OOM-killed")
    elif peak is not None:
        figures["memory"] = Measurement(milli=peak, evidence=evidence, method=f"at its peak over {window}")
    if not history.records_kills and evidence is Evidence.HISTORY:
        shortcomings.append("without the series of kube-state-metrics, an OOM kill may have been missed")
    return figures, shortcomings


def _percentile(values: list[int]) -> int:
    """Returns the smallest value that at least CPU_PERCENTILE percent of the values do not exceed."""
    return sorted(values)[(len(values) * CPU_PERCENTILE - 1) // 100]


def _add(
    measured: Measured, container: ContainerRef, figures: dict[str, Measurement], shortcomings: Iterable[str] = ()
) -> None:
    before = measured.get(container.workload, WorkloadUsage(containers={}))
    measured[container.workload] = WorkloadUsage(
        containers=before.containers | {container.name: figures},
        shortcomings=tuple(sorted({*before.shortcomings, *shortcomings})),
    )
