"""Experiments with ephemeral storage: which pods the kubelet evicts after one container has written 40 MiB."""

from tests.conformance.kubelet.machine import settled, wait

WRITTEN = 40
VOLUME, OWN_FILES = "/scratch/file", "/file"


def container(name, limit=None, **more):
    resources = {"limits": {"ephemeral-storage": f"{limit}Mi"}} if limit else {}
    return {"name": name, "resources": resources, **more}


def sidecar(limit):
    return container("proxy", limit, restartPolicy="Always")


def writing_to_volume(*containers, empty_dir=None, **spec):
    """The first container fills an emptyDir, whose sizeLimit is 200Mi unless another is given."""
    first = containers[0] | {"volumeMounts": [{"name": "scratch", "mountPath": "/scratch"}]}
    volumes = [{"name": "scratch", "emptyDir": {"sizeLimit": "200Mi", **(empty_dir or {})}}]
    return {"containers": [first, *containers[1:]], "volumes": volumes, **spec}, first["name"], VOLUME


def writing_own_files(*containers, writer="app", **spec):
    return {"containers": list(containers), **spec}, writer, OWN_FILES


REQUEST_ONLY = {"name": "app", "resources": {"requests": {"ephemeral-storage": "20Mi"}}}
CASES = {
    "above-own-limit": writing_own_files(container("app", 20)),
    "below-own-limit": writing_own_files(container("app", 60)),
    "above-request": writing_own_files(REQUEST_ONLY),
    "above-own-limit-below-sum": writing_own_files(container("app", 20), container("other", 100)),
    "above-limit-of-other": writing_own_files(container("app"), container("other", 20)),
    "sidecar-above-own-limit": writing_own_files(container("app", 100), writer="proxy", initContainers=[sidecar(20)]),
    "critical-above-limit": writing_own_files(container("app", 20), priorityClassName="system-cluster-critical"),
    "volume-without-pod-limit": writing_to_volume(container("app")),
    "volume-above-size-limit": writing_to_volume(container("app"), empty_dir={"sizeLimit": "20Mi"}),
    "volume-above-pod-limit": writing_to_volume(container("app", 20)),
    "volume-above-limit-of-other": writing_to_volume(container("app"), container("other", 20)),
    "volume-above-limit-of-init": writing_to_volume(container("app"), initContainers=[container("setup", 20)]),
    "volume-below-sum": writing_to_volume(container("app", 30), container("other", 200)),
    "volume-below-sum-with-sidecar": writing_to_volume(container("app", 30), initContainers=[sidecar(200)]),
    "volume-below-limit-of-init": writing_to_volume(container("app", 20), initContainers=[container("setup", 200)]),
    "volume-in-memory": writing_to_volume(container("app", 20), empty_dir={"medium": "Memory"}),
}


# These start last. Once they are evicted, the kubelet has had the time to measure all the others.
CONTROLS = {"last-own-files": CASES["above-own-limit"], "last-volume": CASES["volume-above-size-limit"]}


def record_storage(node):
    run_writers(node, CASES)
    run_writers(node, CONTROLS)
    assert wait(lambda: all(eviction(node, name) for name in CONTROLS), 900), "the kubelet evicts nothing"
    seen = settled(lambda: [eviction(node, name) for name in CASES], 90)
    for (name, (spec, writer, path)), message in zip(CASES.items(), seen, strict=True):
        writes = {"container": writer, "path": path, "mebibytes": WRITTEN}
        yield {"name": name, "spec": spec, "writes": writes, "evicted": bool(message), "message": message}


def run_writers(node, cases):
    """Starts the pods, and waits until each has written its file."""
    for name, (spec, writer, path) in cases.items():
        node.start(name, spec, {writer: {"WRITE": WRITTEN, "WRITE_TO": path}})
    for name, (_, writer, _) in cases.items():
        assert wait(lambda name=name, writer=writer: writer in node.reports(name) or eviction(node, name), 900), name


def eviction(node, pod):
    """Why the pod was evicted, or empty text."""
    status = node.status(pod)
    return status["message"].strip() if status.get("reason") == "Evicted" else ""
