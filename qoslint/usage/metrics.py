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
    """Returns the usage and what could not be read. It asks for each namespace, which needs the fewest rights."""
    samples: list[Sample] = []
    reasons = []
    for namespace in namespaces:
        try:
            items = client.items(f"{_API}/namespaces/{quote(namespace, safe='')}/pods")
        except ForbiddenError:
            reasons.append(f"may not list pods.metrics.k8s.io in {namespace}, so usage there is assumed")
        except RunError as error:
            reasons.append(f"usage is assumed (is metrics-server up?): {error}")
            break
        else:
            samples += (sample for item in items for sample in _read_samples(item, namespace))
    usage = Usage(source=SOURCE, samples=tuple(samples)) if samples or not reasons else None
    return usage, [Gap(SOURCE, reason, step="give the usage in a file, with --usage") for reason in reasons]


def _read_samples(item: Json, namespace: str) -> Iterator[Sample]:
    name = str(item["metadata"].get("name"))
    try:
        for each in item.get("containers") or ():
            usage, container = each["usage"], str(each["name"])
            amounts = {resource: max(parse(str(usage[resource])), 0) for resource in MEASURED if resource in usage}
            yield Sample(namespace=namespace, name=name, container=container, amounts=amounts, span=Span(SOURCE))
    except (KeyError, TypeError, ValueError):
        raise RunError(f"{SOURCE} sent figures for {namespace}/{name} that cannot be read") from None
