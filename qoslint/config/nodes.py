"""Reads the nodes that are described with --node or the config's `nodes`."""

from collections.abc import Mapping

from qoslint.kube import providers
from qoslint.kube.names import is_container_resource
from qoslint.model.placement import Node
from qoslint.model.quantity import MI, ONE, Amounts, QuantityError, parse
from qoslint.model.result import RunError
from qoslint.model.span import Span
from qoslint.model.spelling import closest, listed

MAX_NODES = 10_000  # twice what Kubernetes supports
DEFAULT_MAX_PODS = 110
_SETTINGS = ("count", "pods", "reserved-cpu", "reserved-memory", "provider")
_KEYS = ("cpu", "memory", "ephemeral-storage", *_SETTINGS)


def node_from_flag(text: str, index: int) -> Node:
    pairs = [part.partition("=") for part in text.split(",") if part.strip()]
    span = Span(f"--node {text}")
    if not all(equals for _, equals, _ in pairs):
        raise RunError(f"{span}: expected KEY=VALUE pairs, as in cpu=4,memory=16Gi,count=3")
    return sketch({key.strip(): value.strip() for key, _, value in pairs}, index, span)


def sketch(fields: Mapping[str, str], index: int, span: Span) -> Node:
    try:
        capacity = {key: _read_amount(key, text) for key, text in fields.items() if key not in _SETTINGS}
        if not capacity:
            raise ValueError("give at least one resource, such as cpu or memory")
        capacity["pods"] = (_read_count(fields, "pods", 100_000) or DEFAULT_MAX_PODS) * ONE
        copies, allocatable = _read_count(fields, "count", MAX_NODES), _allocatable(capacity, fields)
        return Node(f"pool{index + 1}", span, capacity, allocatable, labels={}, sketched=True, copies=copies)
    except ValueError as error:
        raise RunError(f"{span}: {error}") from None


def _read_amount(key: str, text: str) -> int:
    if key not in _KEYS and not is_container_resource(key):
        guess = closest(key, _KEYS)
        advice = f"did you mean {guess!r}?" if guess else f"use {listed(_KEYS, 'or')}"
        raise ValueError(f"unknown key {key!r}; {advice}")
    try:
        milli = parse(text)
    except QuantityError as error:
        raise ValueError(f"{key}: {text!r} {error}") from None
    if milli < 0 or (milli == 0 and key in ("cpu", "memory")):
        raise ValueError(f"{key} must be above 0")
    if key.endswith("memory") and 0 < milli < MI:
        raise ValueError(f"{key}: {text} is under 1Mi; give a unit, as in 16Gi")
    return milli


def _read_count(fields: Mapping[str, str], key: str, limit: int) -> int | None:
    text = fields.get(key)
    if text is not None and not (text.isascii() and text.isdigit() and len(text) < 10 and 1 <= int(text) <= limit):
        raise ValueError(f"{key} must be a whole number from 1 to the limit of {limit:,}")
    return None if text is None else int(text)


def _allocatable(capacity: Amounts, fields: Mapping[str, str]) -> Amounts:
    provider = fields.get("provider")
    if provider not in (None, *providers.PROVIDERS):
        raise ValueError(f"provider must be {listed(providers.PROVIDERS, 'or')}")
    allocatable = dict(capacity)
    for resource in ("cpu", "memory"):
        stated = fields.get(f"reserved-{resource}")
        if resource not in capacity:
            if stated is not None:
                raise ValueError(f"reserved-{resource} needs {resource}")
        elif stated is not None or provider:
            allocatable[resource] -= _reservation(resource, capacity, stated, provider or "")
            if allocatable[resource] <= 0:
                raise ValueError(f"the reservation leaves no {resource} for pods")
    return allocatable


def _reservation(resource: str, capacity: Amounts, stated: str | None, provider: str) -> int:
    if stated is not None:
        return _read_amount(f"reserved-{resource}", stated)
    if resource == "cpu":
        return providers.reserved_cpu(provider, capacity["cpu"])
    return providers.reserved_memory(provider, capacity["memory"], capacity["pods"] // ONE)
