"""Builds one self-contained page. The figures for every step of the slider are made here, and page.js draws them."""

import base64
import hashlib
import json
from collections.abc import Iterator
from importlib.resources import files
from string import Template

from qoslint.model.quantity import MI, approximate
from qoslint.model.simulation import MEASURED, LoadOutcome, Meter, NodeOutcome, PodOutcome, Simulation, State
from qoslint.report.document import Json
from qoslint.report.simulation import words


def as_page(simulation: Simulation) -> str:
    frame, style, script = (
        files(__package__).joinpath(f"page.{end}").read_text("utf-8") for end in ("html", "css", "js")
    )
    # With no `<` in it, no text from a manifest can end the element that holds it.
    data = json.dumps(_data(simulation), separators=(",", ":")).replace("<", "\\u003c")
    return Template(frame).substitute(
        style=style, script=script, data=data, style_hash=_hash(style), script_hash=_hash(script)
    )


def _hash(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _data(simulation: Simulation) -> Json:
    outcome, steps, name = simulation.outcome, simulation.steps, words.namer(simulation.outcome)
    numbers, is_large = list(range(len(outcome.nodes))), words.is_large(outcome)
    return {
        "setting": words.setting(simulation),
        "start": [step.load for step in steps].index(outcome.load),
        "pods": [_pod(pod, name) for pod in outcome.pods],
        "nodes": [_node(node) for node in outcome.nodes],
        "cluster": _node(words.whole_cluster(outcome)),
        "isLarge": is_large,
        # By the risk at the load that was asked for, so that nodes keep their places as the slider moves.
        "order": sorted(numbers, key=lambda each: words.risk(outcome.nodes[each])) if is_large else numbers,
        "fates": words.FATES,
        "steps": [_step(step, before) for step, before in zip(steps, (None, *steps), strict=False)],
        "sweep": words.sweep_table(simulation),
        "sweepLegend": words.SWEEP_LEGEND,
        "notes": {
            "Not checked": [words.located(entry) for entry in simulation.unchecked],
            "Usage that matches nothing": [words.located(entry) for entry in simulation.unmatched],
            "Assumed": simulation.remarks,
        },
    }


def _pod(pod: PodOutcome, name: words.Namer) -> Json:
    return {
        "name": name(pod),
        "label": pod.name,
        "namespace": pod.workload.namespace,
        "workload": str(pod.workload),
        "qos": pod.qos,
        "node": pod.node,
        "priority": pod.priority,
        "request": approximate("memory", pod.memory.requested),
        "limit": words.limit("memory", pod.memory.limit),
    }


def _node(node: NodeOutcome) -> Json:
    def gauge(resource: str, meter: Meter) -> Json:
        amounts = {"allocatable": node.allocatable.get(resource), "requests": meter.requested, "limits": meter.limit}
        return {key: None if milli is None else _number(resource, milli) for key, milli in amounts.items()}

    return {
        "name": node.name,
        "pods": node.pods,
        "firstEviction": words.first_eviction(node),
        "cpu": gauge("cpu", node.cpu),
        "memory": gauge("memory", node.memory),
    }


def _step(step: LoadOutcome, before: LoadOutcome | None) -> Json:
    totals, whole = step.totals, words.whole_cluster(step)
    return {
        "load": words.figure(step.load),
        "totals": {
            "placed": totals.placed,
            "pending": totals.unplaced,
            "throttled": totals.throttled,
            "OOM-killed": totals.oom_killed,
            "evicted": totals.evicted,
            **({"preempted": totals.preempted} if totals.preempted else {}),
            **({"rejected": totals.rejected} if totals.rejected else {}),
            "nodes short of CPU": sum(node.is_short_of("cpu") for node in step.nodes),
        },
        "summary": words.describe_nodes(step),
        "cluster": {"cpu": whole.cpu.used, "memory": _number("memory", whole.memory.used)},
        "cpu": [pod.cpu.used for pod in step.pods],
        "memory": [_number("memory", pod.memory.used) for pod in step.pods],
        "suffering": {
            "evicted": [int(pod.state is State.EVICTED) for pod in step.pods],
            "OOM-killed": [int(pod.oom_killed) for pod in step.pods],
            "throttled": [int(pod.throttled) for pod in step.pods],
        },
        "fates": {
            index: [fate, words.explain_fate(pod)] for index, pod in enumerate(step.pods) if (fate := words.fate(pod))
        },
        "nodes": [
            {
                "cpu": node.cpu.used,
                "memory": _number("memory", node.memory.used),
                "shortOf": [resource for resource in MEASURED if node.is_short_of(resource)],
                "kubelet": node.eviction_order,
                "kernel": [rank.pod for rank in node.oom_order],
            }
            for node in step.nodes
        ],
        "changes": list(_changes(step, before)),
        "newlyShortOfCpu": [
            number
            for number, node in enumerate(step.nodes)
            if node.is_short_of("cpu") and not (before and before.nodes[number].is_short_of("cpu"))
        ],
    }


def _changes(step: LoadOutcome, before: LoadOutcome | None) -> Iterator[int]:
    """Yields the pods whose state differs from the one at the step below."""
    for index, pod in enumerate(step.pods):
        if words.fate(pod) != (words.fate(before.pods[index]) if before else ""):
            yield index


def _number(resource: str, milli: int) -> int:
    """Returns an amount in millicores or MiB."""
    return milli if resource == "cpu" else (milli + MI // 2) // MI
