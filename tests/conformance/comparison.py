"""Gives the same random policies and workloads to the API server and to qoslint, and lists where they differ."""

import json
import random
from collections import Counter, defaultdict
from typing import NamedTuple

from kubernetes.utils import parse_quantity

from qoslint import api
from tests.conformance import random_policies
from tests.conformance.oracle import Oracle
from tests.conformance.random_pods import pod_spec, workload
from tests.conformance.random_values import pick
from tests.conformance.reasons import REASONS, reason_of, rules_for

# One round has one set of classes.
NAMESPACES, PODS_EACH = 20, 10
PODS_A_ROUND = NAMESPACES * PODS_EACH
KINDS = {"Pod": 30, "Deployment": 3, "StatefulSet": 3, "Job": 2} | dict.fromkeys(
    ("CronJob", "DaemonSet", "ReplicaSet", "ReplicationController"), 1
)
CLASS_KINDS = ("PriorityClass", "RuntimeClass")
REFUSING = sorted({"invalid-policy", *(rule for _, rules in REASONS.values() for rule in rules)})


class Disagreement(NamedTuple):
    round: int
    what: str
    server: object
    qoslint: object
    objects: list

    def __str__(self):
        objects = "".join(f"\n  {json.dumps(item)}" for item in self.objects)
        return f"round {self.round}: {self.what}\n  server:  {self.server}\n  qoslint: {self.qoslint}{objects}"


class Comparison:
    def __init__(self, plane, folder, make_spec=pod_spec):
        self.make_spec = make_spec
        self.plane, self.folder, self.oracle = plane, folder, Oracle(plane)
        self.tally = Counter()
        self.disagreements = []

    def run(self, number):
        """The round's number is its seed."""
        rng = random.Random(number)
        classes = [
            *random_policies.priority_classes(rng, f"r{number}-priority"),
            *random_policies.runtime_classes(rng, f"r{number}-runtime"),
        ]
        installed = [(item, self.oracle.install(item)) for item in classes]
        # qoslint reports a refused class once, and not again for each pod that names it.
        usable = [item for item, reply in installed if reply.ok]
        priorities, runtimes = ([item for item in usable if item["kind"] == kind] for kind in CLASS_KINDS)
        workloads = []
        for namespace in [_name(self.plane.create_namespace(f"r{number}-n{index}")) for index in range(NAMESPACES)]:
            policies = random_policies.namespace_policies(rng, namespace, [_name(item) for item in classes[:4]])
            installed += [(item, self.oracle.install(item)) for item in policies]
            for index in range(PODS_EACH):
                workloads.append(
                    workload(pick(rng, KINDS), f"w{index}", namespace, self.make_spec(rng, priorities, runtimes))
                )
        self.oracle.settle()
        self._compare(number, installed, workloads, self._report(installed, workloads))
        for item in usable:
            self.plane.delete(item)
        self.oracle.settle()

    def _report(self, installed, workloads):
        """A quota with use goes in the cluster file, behind a header which says that no other class exists."""
        header = {"apiVersion": "qoslint/v1", "kind": "ClusterSnapshot", "serverVersion": "v1.34.0"}
        existing = [item for item, reply in installed if reply.ok and "status" in item]
        files = {
            "cluster.json": [header | {"listed": CLASS_KINDS}, *existing],
            "input.json": [item for item, _ in installed if item not in existing] + workloads,
        }
        for name, items in files.items():
            (self.folder / name).write_text("\n".join(map(json.dumps, items)), encoding="utf-8")
        return api.check(
            [str(self.folder / "input.json")],
            cluster_files=[str(self.folder / "cluster.json")],
            kube_version=self.plane.version,
            select=REFUSING,
        )

    def _compare(self, number, installed, workloads, report):
        refused = defaultdict(list)
        for finding in report["findings"]:
            for subject in (finding, *finding["also"]) if finding["severity"] == "error" else ():
                refused[_key(subject["object"])].append((finding["rule"], finding["message"]))
        for item, reply in installed:
            self.tally[f"policy: {item['kind']} {'accepted' if reply.ok else 'refused'}"] += 1
            if reply.ok == (_key(item) in refused):
                said = reply.body.get("message", "accepted"), refused.get(_key(item), "accepted")
                self.disagreements.append(Disagreement(number, f"validity of a {item['kind']}", *said, [item]))
        predicted = {_key(each): each for each in report["workloads"]}
        for item, verdict in zip(workloads, self.oracle.judge_all(workloads), strict=True):
            self.tally.update(_features(item, verdict))
            for difference in list(_differences(item, verdict, predicted[_key(item)], refused[_key(item)]))[:1]:
                named = json.dumps(item)
                policies = [
                    policy
                    for policy, reply in installed
                    if reply.ok
                    and (_key(policy)[1] == _key(item)[1] or _name(policy) in named or "globalDefault" in policy)
                ]
                self.disagreements.append(Disagreement(number, *difference, [item, *policies]))


def _name(item):
    return item["metadata"]["name"]


def _key(item):
    named = item.get("metadata", item)
    return item["kind"], named.get("namespace") or "", named["name"]


def _features(item, verdict):
    yield f"kind: {item['kind']}"
    if verdict.pod is None:
        yield f"refused: {reason_of(verdict.message)}"
        if item["kind"] != "Pod":
            yield f"template: {'itself' if verdict.object_refused else 'only its pods'} refused"
        return
    spec = verdict.pod["spec"]
    yield f"admitted: {verdict.pod['status']['qosClass']}"
    text = json.dumps(spec)
    traits = {
        "LimitRange defaults": verdict.pod["metadata"].get("annotations"),
        "a sidecar": any(each.get("restartPolicy") for each in spec.get("initContainers", ())),
        "pod-level resources": "resources" in spec,
        "overhead": spec.get("overhead"),
        "a priority": spec["priority"],
        "huge pages": "hugepages-" in text,
        "extended resources": "example.com/" in text or "vendor.io/" in text,
        "totals compared": verdict.totals,
    }
    yield from (f"admitted with: {trait}" for trait, present in traits.items() if present)


def _differences(item, verdict, ours, rejections):
    if verdict.pod is None:
        if ours["admitted"]:
            yield f"admitted: {reason_of(verdict.message)}", verdict.message, "admitted"
        elif verdict.object_refused == all("its pods are refused" in message for _, message in rejections):
            yield f"whether the {item['kind']} itself is refused", verdict[1:4], rejections
        elif rules_for(verdict.message).isdisjoint(rule for rule, _ in rejections):
            yield f"the reason: {reason_of(verdict.message)}", verdict.message, rejections
    elif rejections or not ours["admitted"]:
        yield "refused", "admitted", rejections
    else:
        for what, theirs, own in _results(verdict, ours):
            if theirs != own:
                yield what, theirs, own


def _results(verdict, ours):
    spec = verdict.pod["spec"]
    yield "class", verdict.pod["status"]["qosClass"], ours["qos"]
    yield "priority", spec["priority"], ours["priority"]
    roles = {
        each["name"]: "sidecar" if each.get("restartPolicy") == "Always" else "init"
        for each in spec.get("initContainers", ())
    }
    containers = spec.get("initContainers", []) + spec["containers"]
    yield (
        "containers",
        [(each["name"], roles.get(each["name"], "regular"), _amounts(each["resources"])) for each in containers],
        [(each["name"], each["role"], _amounts(each)) for each in ours["containers"]],
    )
    yield "pod-level resources", _amounts(spec.get("resources", {})), _amounts(ours["pod_resources"] or {})
    yield "overhead", _amounts({"requests": spec.get("overhead", {})}), _amounts({"requests": ours["overhead"]})
    totals = _amounts(ours)
    for key, amount in (verdict.totals or {}).items():
        yield f"total of {key}", parse_quantity(amount), totals.get(key, 0)


def _amounts(block):
    return {
        f"{side}.{name}": parse_quantity(value["value"] if isinstance(value, dict) else value)
        for side in ("requests", "limits")
        for name, value in block.get(side, {}).items()
    }
