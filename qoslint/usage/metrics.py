"""Reads what pods use now from the metrics API, as `kubectl top pods --containers` does."""

from collections.abc import Iterable, Iterator
from urllib.parse import quote

from qoslint.cluster.live.client import Client, ForbiddenError, Json
from qoslint.model.quantity import parse
from qoslint.model.result import RunError
from qoslint.model.scope import Gap
from qoslint.model.simulation import MEASURED, Sample, Usage
from qoslint.model.span import Span

SOURCE = "the metrics API"
_API = "/apis/metrics.k8s.io/v1beta1"


def read_metrics(client: Client, namespaces: Iterable[str]) -> tuple[Usage | None, list[Gap]]:
    """One namespace at a time, which needs the fewest rights. Also returns what could not be read."""
    samples: list[Sample] = []
    unchecked = []
    for namespace in namespaces:
        try:
            items = client.items(f"{_API}/namespaces/{quote(namespace, safe='')}/pods")
        except ForbiddenError:
            unchecked.append(Gap(SOURCE, f"may not list pods.metrics.k8s.io in {namespace}; usage there is assumed"))
        except RunError as error:
            unchecked.append(Gap(SOURCE, f"usage is assumed (is metrics-server up?): {error}"))
            break
        else:
            samples += (sample for item in items for sample in _samples(item, namespace))
    return Usage(SOURCE, tuple(samples)) if samples or not unchecked else None, unchecked


def _samples(item: Json, namespace: str) -> Iterator[Sample]:
    name = str(item["metadata"].get("name"))
    try:
        for container in item.get("containers") or ():
            usage = container["usage"]
            amounts = {resource: max(parse(str(usage[resource])), 0) for resource in MEASURED if resource in usage}
            yield Sample(namespace, name, str(container["name"]), amounts, Span(SOURCE))
    except (KeyError, TypeError, ValueError):
        raise RunError(f"{SOURCE} sent figures for {namespace}/{name} that cannot be read") from None
