"""Experiments on random pods: each container's oom_score_adj, and the order of eviction under memory pressure."""

import time

from tests.builders import priority_class
from tests.conformance.kubelet.machine import settled, wait

SIDECAR = {"restartPolicy": "Always"}
USES = (100, 140, 180, 220, 260)  # in MiB
REQUESTS = (0, 30, 50, 100)  # chosen so that no two pods are within 10 MiB in how far they exceed their requests


def record_scores(node, rng, prefix, count):
    for first in range(0, count, 2):
        specs = {f"{prefix}-{index}": random_pod(rng) for index in range(first, min(first + 2, count))}
        for name, spec in specs.items():
            node.start(name, spec)
        for name, spec in specs.items():
            assert wait(lambda name=name, spec=spec: node.has_started(name, spec), 600), node.status(name)
            scores = {container: report["score"] for container, report in node.reports(name).items()}
            yield {"name": name, "node_memory": node.capacity["memory"], "spec": spec, "scores": scores}
        node.delete_pods()


def random_pod(rng):
    """A pod with a native sidecar, pod-level resources, or both. Two of them fit on the node."""

    def container(name, **more):
        memory, cpu = rng.choice(["17Mi", "40M", "64Mi", "0.1Gi", "120Mi"]), rng.choice(["150m", "200m"])
        both = {"cpu": cpu, "memory": memory}
        shapes = [{}, {"requests": {"cpu": cpu}}, {"requests": both}, {"limits": both}, {"limits": {"memory": memory}}]
        return {"name": name, "resources": rng.choice(shapes), **more}

    has_sidecar, has_pod_level = rng.choice([(True, False), (False, True), (True, True)])
    inits = [container("setup")] if rng.random() < 0.3 else []
    inits += [container("proxy", **SIDECAR)] if has_sidecar else []
    spec = {"containers": [container(f"c{index}") for index in range(rng.choice([1, 2]))], "initContainers": inits}
    if has_pod_level:
        both = {"cpu": "800m", "memory": "560Mi"}
        shapes = [{"requests": {"memory": "500Mi"}}, {"requests": both}, {"limits": both}]
        spec["resources"] = rng.choice([*shapes, {"requests": both, "limits": both}])
    return spec


def record_evictions(node, rng, prefix, count):
    """Some pods settle below the allocatable memory. The last, which stays within its request, takes them over it."""
    for value in (10, 1000):
        node.plane.create(priority_class(f"p{value}", value))
    allocatable = int(node.allocatable["memory"].removesuffix("Ki")) // 1024
    cases = {"ways": ways_to_request("ways", allocatable)}
    cases |= {case: random_pressure(rng, case, allocatable) for case in (f"{prefix}-e{n}" for n in range(count))}
    for case, pods in cases.items():
        for pod in pods:
            if pod is pods[-1]:
                time.sleep(30)  # until the kubelet has measured the others
            node.start(pod["name"], pod["spec"], {"c": {"HOLD": pod["uses"]}})
            assert wait(lambda pod=pod: node.has_started(pod["name"], pod["spec"]), 600), node.status(pod["name"])
        evicted = settled(lambda case=case: evicted_pods(node, case), 60)
        size = {"capacity": node.capacity, "allocatable": node.allocatable}
        yield {"name": case, **size, "pods": pods, "evicted": evicted}
        node.delete_pods()
        time.sleep(15)  # until the node has no memory pressure, under which it refuses BestEffort pods


def ways_to_request(case, allocatable):
    """The plain pod is furthest above its request. Another would go first if a part of its request were missed."""
    specs = {"sidecar": with_sidecar(160), "init": with_init_container(140), "pod-level": with_pod_level(180)}
    pods = [{"name": f"{case}-{way}", "uses": 200, "spec": spec} for way, spec in specs.items()]
    pods.append({"name": f"{case}-plain", "uses": 100, "spec": with_container(10)})
    return [*pods, last_pod(case, allocatable - sum(pod["uses"] for pod in pods) + 160)]


def random_pressure(rng, case, allocatable):
    last = allocatable - sum(USES) + rng.choice([330, 490])
    while True:
        requests = [rng.choice([each for each in (*REQUESTS, use + 25) if each != use]) for use in USES]
        if sum(requests) + last + 20 <= allocatable:
            break
    pods = [
        {"name": f"{case}-{index}", "uses": use, "spec": requesting(rng, request)}
        for index, (use, request) in enumerate(rng.sample(list(zip(USES, requests, strict=True)), len(USES)))
    ]
    return [*pods, last_pod(case, last)]


def last_pod(case, uses):
    return {"name": f"{case}-last", "uses": uses, "spec": with_container(uses + 20) | {"priorityClassName": "p1000"}}


def requesting(rng, mebibytes):
    way = rng.choice([with_container, with_sidecar, with_init_container, with_pod_level])
    priority = rng.choice([{}, {}, {}, {"priorityClassName": "p10"}, {"priorityClassName": "p1000"}])
    return (way(mebibytes) if mebibytes else {"containers": [{"name": "c"}]}) | priority


def with_container(mebibytes):
    return {"containers": [{"name": "c", "resources": memory_request(mebibytes)}]}


def with_sidecar(mebibytes):
    proxy = {"name": "proxy", "resources": memory_request(mebibytes // 2), **SIDECAR}
    return with_container(mebibytes - mebibytes // 2) | {"initContainers": [proxy]}


def with_init_container(mebibytes):
    setup = {"name": "setup", "resources": memory_request(mebibytes)}
    return {"containers": [{"name": "c"}], "initContainers": [setup]}


def with_pod_level(mebibytes):
    return {"containers": [{"name": "c"}], "resources": memory_request(mebibytes)}


def memory_request(mebibytes):
    return {"requests": {"memory": f"{mebibytes}Mi"}}


def evicted_pods(node, case):
    names = (event["involvedObject"]["name"] for event in node.events("Evicted"))
    return list(dict.fromkeys(name for name in names if name.startswith(f"{case}-")))
