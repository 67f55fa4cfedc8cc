"""Experiments with `resourceFieldRef`: the value that a container sees, or why it never starts."""

from tests.conformance.kubelet.machine import wait

LIMITS = {"limits": {"cpu": "300m", "memory": "64Mi"}}


def reader(resource="limits.memory", resources=None, **reference):
    value = {"resourceFieldRef": {"resource": resource, **reference}}
    return {"name": "app", "resources": resources or {}, "env": [{"name": "SEEN", "valueFrom": value}]}


def volume_reader(container):
    item = {"path": "limit", "resourceFieldRef": {"resource": "limits.memory", "containerName": container}}
    app = {"name": "app", "resources": LIMITS, "volumeMounts": [{"name": "info", "mountPath": "/info"}]}
    return {"containers": [app], "volumes": [{"name": "info", "downwardAPI": {"items": [item]}}]}


OTHER = {"name": "other", "resources": LIMITS}
SPECS = {
    "no-such-container": {"containers": [reader(containerName="absent")]},
    "volume-no-such-container": volume_reader("absent"),
    "volume-own-container": volume_reader("app"),
    "other-container": {"containers": [reader(containerName="other"), OTHER]},
    "init-container": {"containers": [reader(containerName="other")], "initContainers": [OTHER]},
    "sidecar": {"containers": [reader(containerName="other")], "initContainers": [OTHER | {"restartPolicy": "Always"}]},
    "no-limit": {"containers": [reader()]},
    "no-request": {"containers": [reader("requests.memory")]},
    "pod-level-limit": {"containers": [reader()], "resources": {"limits": {"memory": "128Mi"}}},
    "cpu-rounds-up": {"containers": [reader("limits.cpu", LIMITS)]},
}


def record_references(node):
    for name, spec in SPECS.items():
        node.start(name, spec)
    for name, spec in SPECS.items():
        assert wait(lambda name=name: "app" in node.reports(name) or failure(node, name), 600), node.status(name)
        report = node.reports(name).get("app")
        outcome = {"started": True, "seen": report["seen"]} if report else {"started": False, **failure(node, name)}
        yield {"name": name, "allocatable_memory": node.allocatable["memory"], "spec": spec, **outcome}


def failure(node, pod):
    for container in node.status(pod).get("containerStatuses", []):
        if (waiting := container["state"].get("waiting", {})).get("reason") == "CreateContainerConfigError":
            return waiting
    events = (event for event in node.events("FailedMount") if event["involvedObject"]["name"] == pod)
    return next(({"reason": event["reason"], "message": event["message"]} for event in events), None)
