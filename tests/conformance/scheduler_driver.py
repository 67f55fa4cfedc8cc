"""Offers pods to the real kube-scheduler one at a time, standing in for the controllers and the kubelet."""

import itertools
import json
import time
from typing import NamedTuple

from tests.conformance.control_plane import address, wait_for
from tests.conformance.scheduler_clusters import CLASSES, HOSTNAME

PATIENCE_SECONDS = 120
# Tainted, and with room for the probe alone, so no other pod lands here.
SENTINEL = {
    "apiVersion": "v1",
    "kind": "Node",
    "metadata": {"name": "sentinel", "labels": {HOSTNAME: "sentinel"}},
    "spec": {"taints": [{"key": "sentinel", "effect": "NoSchedule"}]},
    "status": {side: {"cpu": "1m", "memory": "1Mi", "pods": "1"} for side in ("capacity", "allocatable")},
}


class Verdict(NamedTuple):
    node: str | None
    victims: frozenset = frozenset()
    message: str = ""


class Driver:
    def __init__(self, plane):
        self.plane = plane
        self._seconds = itertools.count(1_600_000_000)  # later than any pod of a cluster
        self._owners = {}
        self._pods = {}
        self._nodes = []
        self._probe = None
        for item in (*CLASSES, SENTINEL):
            plane.create(item)
        packing = {"name": "NodeResourcesFit", "args": {"scoringStrategy": {"type": "MostAllocated"}}}
        config = {
            "apiVersion": "kubescheduler.config.k8s.io/v1",
            "kind": "KubeSchedulerConfiguration",
            "clientConnection": {"kubeconfig": str(plane.kubeconfig()), "qps": 2000, "burst": 2000},
            "leaderElection": {"leaderElect": False},
            "profiles": [
                {"schedulerName": "least-allocated"},
                {"schedulerName": "most-allocated", "pluginConfig": [packing]},
            ],
        }
        (plane.folder / "scheduler.json").write_text(json.dumps(config))
        # The decisions are the same, and all victims are marked by the time that the node is named.
        plane.start_scheduler(
            f"--config={plane.folder / 'scheduler.json'}", "--feature-gates=SchedulerAsyncPreemption=false"
        )

    def set_up(self, cluster):
        """Returns the objects that exist besides the cluster's own."""
        for item in (*self._pods.values(), *self._nodes):
            self.plane.delete(item)
        self._pods, self._nodes = {pod["metadata"]["name"]: pod for pod in cluster.running}, cluster.nodes
        for item in (*cluster.namespaces, *cluster.policies):
            self._create(item)
        self._owners = {item["metadata"]["name"]: self._controller(item) for item in cluster.arriving}
        for item in (*cluster.nodes, *cluster.running):
            self._create(item)
        self._synchronize()
        return [*CLASSES, SENTINEL, self._probe]

    def offer(self, workload, name, strategy):
        template = workload["spec"].get("template", workload)
        labels, owners = self._owners[workload["metadata"]["name"]]
        metadata = {"name": name, "labels": template["metadata"]["labels"] | labels, "ownerReferences": owners}
        pod = _pod(workload["metadata"] | metadata, template["spec"] | {"schedulerName": strategy})
        self.plane.create(pod)
        verdict = self._verdict(pod)
        if not verdict.node or verdict.victims:
            self.plane.delete(pod)
        if verdict.victims:
            for victim in verdict.victims:
                self.plane.delete(self._pods.pop(victim))
            self.plane.create(_pod(pod["metadata"], pod["spec"] | {"nodeName": verdict.node}))
        if verdict.node:
            self._pods[name] = pod
            self.plane.set_status(
                pod, {"startTime": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(next(self._seconds)))}
            )
        if verdict.victims:
            self._synchronize()
        return verdict

    def _create(self, item):
        self.plane.create(item)
        if "status" in item and item["kind"] != "Node":
            self.plane.set_status(item, item["status"])

    def _controller(self, workload):
        """The labels and the owners that the workload's pods get."""
        if workload["kind"] == "Pod":
            return {}, []
        labels = {"pod-template-hash": workload["metadata"]["name"]} if workload["kind"] == "Deployment" else {}
        made = json.loads(json.dumps(workload))
        if labels:
            made["kind"] = "ReplicaSet"
            made["spec"]["selector"]["matchLabels"] |= labels
            made["spec"]["template"]["metadata"]["labels"] |= labels
        stored = self.plane.create(made)["metadata"]
        owner = {"apiVersion": made["apiVersion"], "kind": made["kind"], "name": stored["name"], "uid": stored["uid"]}
        return labels, [owner | {"controller": True}]

    def _synchronize(self):
        """The scheduler hears of nodes and of pods in order. So once it binds this probe, it has heard of all."""
        if self._probe:
            self.plane.delete(self._probe)
        turn = {"turn": str(time.monotonic_ns())}
        self.plane.request("PATCH", address(SENTINEL), {"metadata": {"labels": turn}}).checked()
        spec = {
            "containers": [{"name": "probe", "image": "example.invalid/app"}],
            "tolerations": [{"operator": "Exists"}],
            "priorityClassName": "system-node-critical",
        }
        metadata = {"name": "probe", "namespace": "kube-system"}
        self.plane.create(_pod(metadata, spec | {"nodeSelector": turn, "schedulerName": "least-allocated"}))
        self._probe = _pod(metadata, spec | {"nodeName": "sentinel"})
        wait_for(lambda: self._pods_on("sentinel"), "the scheduler to bind the probe")

    def _verdict(self, pod):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            seen = self.plane.get(address(pod))
            if node := seen["status"].get("nominatedNodeName") or seen["spec"].get("nodeName"):
                ending = (each for each in self._pods_on(node) if "deletionTimestamp" in each["metadata"])
                return Verdict(node, frozenset(each["metadata"]["name"] for each in ending))
            for condition in seen["status"].get("conditions", ()):
                if condition.get("reason") == "Unschedulable":
                    return Verdict(None, message=condition["message"])
            assert time.monotonic() < deadline, (seen, self.plane.log("kube-scheduler")[-2000:])
            time.sleep(0.01)

    def _pods_on(self, node):
        return self.plane.get(f"/api/v1/pods?fieldSelector=spec.nodeName%3D{node}")["items"]


def _pod(metadata, spec):
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}
