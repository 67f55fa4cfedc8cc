"""Matches rows of usage to pods. A real pod's name leads to its workload, whose replicas take the rows in turn."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from qoslint.kube.pod_names import PodOwners
from qoslint.model.quantity import Amounts
from qoslint.model.result import RunError
from qoslint.model.scope import Gap
from qoslint.model.simulation import Sample, Usage
from qoslint.model.spelling import counted, listed
from qoslint.simulate.templates import Pod, PodTemplate

PodUsage = dict[str, Amounts]  # by container, or under "" for the whole pod


class Matches(NamedTuple):
    readings: dict[Pod, PodUsage]
    averaged: int  # replicas with no row, which were given the mean of their workload's
    unmatched: tuple[Gap, ...]


def match_usage(usage: Usage, pods: Sequence[Pod], namespace: str) -> Matches:
    """Gives each pod its usage. For a row without a namespace, `namespace` decides between pods of one name."""
    matcher = _Matcher(pods, namespace)
    if usage.by_workload:
        return matcher.by_workload(usage.samples)
    matches = matcher.by_pod(usage.samples)
    if not usage.other_reading:
        return matches
    other = _Matcher(pods, namespace).by_pod(usage.other_reading)
    if len(other.unmatched) == len(matches.unmatched) and other.readings and matches.readings:
        raise RunError(f"{usage.source}: the first column may hold namespaces or pods; keep the header line")
    return max(matches, other, key=lambda each: (bool(each.readings), -len(each.unmatched)))


class _Matcher:
    def __init__(self, pods: Sequence[Pod], namespace: str) -> None:
        self._namespace = namespace
        self._pods: dict[str, list[Pod]] = defaultdict(list)
        self._replicas: dict[PodTemplate, list[Pod]] = defaultdict(list)
        for pod in pods:
            self._pods[pod.name].append(pod)
            self._replicas[pod.template].append(pod)
        self._owners = PodOwners((template.workload.manifest, template) for template in self._replicas)
        self._readings: dict[Pod, PodUsage] = {}
        self._unmatched: list[Gap] = []

    def by_workload(self, samples: Iterable[Sample]) -> Matches:
        """Matches rows that name workloads. A row without a namespace applies in all; a row with one overrides it."""
        owned: dict[str, list[PodTemplate]] = defaultdict(list)
        for template in self._replicas:
            if template.controller:
                owned[template.controller.name].append(template)
        for rows in sorted(_group_by_name(samples), key=lambda rows: bool(rows[0].namespace)):
            named = self._owners.named(rows[0].name) + owned[rows[0].name]
            templates = [each for each in named if rows[0].namespace in ("", each.ref.namespace)]
            if not templates:
                self._report(rows, "no workload with pods has this name")
            for template in templates:
                self._readings.update(dict.fromkeys(self._replicas[template], self._reading(rows, template)))
        return Matches(self._readings, averaged=0, unmatched=self._unmatched_rows())

    def by_pod(self, samples: Iterable[Sample]) -> Matches:
        generated = [rows for rows in _group_by_name(samples) if not self._give_by_name(rows)]
        free = {template: iter(pods) for template, pods in self._replicas.items()}
        for rows in generated:
            templates = self._within(rows[0], self._possible_owners(rows[0].name))
            if not templates:
                self._report(rows, "no pod or workload has this name")
            elif len(namespaces := sorted({each.ref.namespace for each in templates})) > 1:
                self._report(rows, f"it could be in {listed(namespaces, 'or')}; use `kubectl top pods -A`")
            elif pod := next((each for each in free[templates[0]] if each not in self._readings), None):
                self._readings[pod] = self._reading(rows, templates[0])
            else:
                self._report(rows, f"{templates[0].ref} has only {counted(len(self._replicas[templates[0]]), 'pod')}")
        return Matches(self._readings, averaged=self._fill_with_means(), unmatched=self._unmatched_rows())

    def _give_by_name(self, rows: list[Sample]) -> bool:
        pods = {pod.template: pod for pod in self._pods.get(rows[0].name, ())}
        templates = self._within(rows[0], pods)
        if len({each.ref.namespace for each in templates}) != 1:
            return False
        # A Deployment's pod is called web-0 only here.
        template = min(templates, key=lambda each: each.ref.kind not in ("Pod", "StatefulSet"))
        self._readings[pods[template]] = self._reading(rows, template)
        return True

    def _within(self, row: Sample, templates: Iterable[PodTemplate]) -> list[PodTemplate]:
        templates = list(templates)
        near = [each for each in templates if each.ref.namespace == (row.namespace or self._namespace)]
        return near if near or row.namespace else templates

    def _possible_owners(self, name: str) -> Iterator[PodTemplate]:
        """Yields the workloads that may have made a pod of this name, the longest named first."""
        yield from (pod.template for pod in self._pods.get(name, ()))
        yield from self._owners.of_generated_name(name)

    def _reading(self, rows: list[Sample], template: PodTemplate) -> PodUsage:
        known = {"", *(container.name for container in template.pod.containers)}
        for row in rows:
            if row.container not in known and any(row.amounts.values()):
                self._report([row], f"{template.ref} has no such container; its usage was added to the pod's")
        return {row.container: row.amounts for row in rows}

    def _fill_with_means(self) -> int:
        filled = 0
        for pods in self._replicas.values():
            measured = [self._readings[pod] for pod in pods if pod in self._readings]
            if 0 < len(measured) < len(pods):
                mean = _mean(measured)
                self._readings.update({pod: mean for pod in pods if pod not in self._readings})
                filled += len(pods) - len(measured)
        return filled

    def _report(self, rows: list[Sample], why: str) -> None:
        for row in rows:
            container = f" (container {row.container})" if row.container else ""
            self._unmatched.append(Gap(row.span.path, f"{row}{container}: {why}", row.span.line))

    def _unmatched_rows(self) -> tuple[Gap, ...]:
        return tuple(sorted(dict.fromkeys(self._unmatched), key=lambda entry: entry.line))


def _group_by_name(samples: Iterable[Sample]) -> Iterable[list[Sample]]:
    groups: dict[tuple[str, str], list[Sample]] = defaultdict(list)
    for sample in samples:
        groups[sample.namespace, sample.name].append(sample)
    return groups.values()


def _mean(readings: list[PodUsage]) -> PodUsage:
    seen: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for reading in readings:
        for container, amounts in reading.items():
            for resource, milli in amounts.items():
                seen[container][resource].append(milli)
    return {
        container: {resource: sum(values) // len(values) for resource, values in by_resource.items()}
        for container, by_resource in seen.items()
    }
