"""Gives each scope the usage of its workloads, for `check --usage` and `--prometheus`, and says what lacks some."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from qoslint.config.settings import Options
from qoslint.kube.booking import has_pods
from qoslint.model.measurement import WorkloadUsage
from qoslint.model.objects import ObjectRef
from qoslint.model.result import RunError
from qoslint.model.scope import Gap, Scope
from qoslint.model.simulation import MEASURED, Sample
from qoslint.model.spelling import SimilarNames, did_you_mean, excerpted, listed
from qoslint.model.workload import Workload
from qoslint.usage import read_usage
from qoslint.usage.measuring import Measured, measure_from_file, measure_from_prometheus


class UsageSource:
    def __init__(self, options: Options) -> None:
        """Reads the usage file, or checks the options for Prometheus, before anything slow starts."""
        self._measure: Callable[[Sequence[Workload]], Measured]
        self._entries: Sequence[Sample] = ()  # those that were written by hand, and so may be misspelt
        if options.usage is not None and options.prometheus is not None:
            raise RunError("give either --usage or --prometheus")
        if options.prometheus is not None:
            from qoslint.usage.prometheus import Prometheus

            prometheus = Prometheus(options.prometheus, options)
            self._name, self._measure = prometheus.address, partial(measure_from_prometheus, prometheus)
            return
        others = (options.window, options.prometheus_ca, options.prometheus_selector, options.prometheus_headers)
        if options.usage is None or any(others):
            raise RunError("--window, --prometheus-ca, --prometheus-header and --prometheus-selector need --prometheus")
        usage = read_usage(options.usage, beside=options.paths)
        self._name, self._measure = usage.source, partial(measure_from_file, usage)
        self._entries = usage.samples if usage.by_workload else ()

    def attach(self, scopes: Sequence[Scope]) -> list[Scope]:
        """Returns the scopes with their `usage` filled in."""
        definitions: dict[ObjectRef, list[Workload]] = defaultdict(list)
        for scope in scopes:
            for workload in filter(_is_running, scope.workloads):
                definitions[workload.ref].append(workload)
        measured = self._measure([each[0] for each in definitions.values()])
        namespaces = {ref.namespace for ref in measured}
        usage = {ref: _usable_part(measured.get(ref), same, namespaces) for ref, same in definitions.items()}
        return [
            scope._replace(usage={each.ref: usage[each.ref] for each in filter(_is_running, scope.workloads)})
            for scope in scopes
        ]

    def list_gaps(self, scopes: Sequence[Scope]) -> Iterator[Gap]:
        """Yields one gap for each reason, which names the workloads that it holds for."""
        names: dict[str, dict[str, None]] = defaultdict(dict)
        for scope in scopes:
            for workload in filter(_is_running, scope.workloads):
                for reason in scope.usage[workload.ref].shortcomings:
                    names[reason][str(workload.ref)] = None
        for reason, workloads in names.items():
            yield Gap(self._name, f"{reason}: {listed(workloads)}", step="review those sizes by hand")
        yield from self._list_misspellings(scopes)

    def _list_misspellings(self, scopes: Sequence[Scope]) -> Iterator[Gap]:
        """Yields each entry that names no workload, if it is close to the name of one that has no usage."""
        known = {each.ref.name for scope in scopes for each in scope.workloads}
        usages = (each for scope in scopes for each in scope.usage.items())
        lacking = SimilarNames({ref.name for ref, usage in usages if not usage.containers})
        for name, entry in {each.name: each for each in reversed(self._entries)}.items():
            if name not in known and (hint := did_you_mean(name, lacking.near(name.lower())).removeprefix("; ")):
                yield Gap(self._name, f"no workload is named {excerpted(name)}", entry.span.line, step=hint)


def _is_running(workload: Workload) -> bool:
    return workload.counted and has_pods(workload)


def _usable_part(
    usage: WorkloadUsage | None, definitions: Sequence[Workload], measured_namespaces: set[str]
) -> WorkloadUsage:
    """Drops the figures that would mislead, and adds the reason for each container that has none."""
    workload = definitions[0]
    if usage is None and not workload.manifest.names_namespace and workload.ref.namespace not in measured_namespaces:
        reason = f"no usage was found in the namespace {workload.ref.namespace}, which -n can change"
    elif usage is None:
        reason = "no usage was found"
    elif len(definitions) > 1:
        scopes = listed(each.scope.label for each in definitions)
        reason = f"{scopes} define the same workloads, so check only the one that was measured"
    elif workload.pod.resources is not None:
        reason = "pod-level resources are not compared with usage"
    elif "" in usage.containers:
        reason = "usage is needed for each container, as from `kubectl top pods --containers`"
    else:
        return usage._replace(shortcomings=(*usage.shortcomings, *_describe_missing(usage, workload)))
    return WorkloadUsage(containers={}, shortcomings=(reason,))


def _describe_missing(usage: WorkloadUsage, workload: Workload) -> Iterator[str]:
    for container in workload.pod.running_containers:
        missing = [each for each in MEASURED if each not in usage.containers.get(container.name, {})]
        if missing and not container.injection:
            yield f"no {listed(missing, 'or')} usage was found for {container}"
