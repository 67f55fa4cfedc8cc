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
    """The first container fills an emptyDir, whose sizeLimit is 200Mi."""
    first = containers[0] | {"volumeMounts": [{"name": "scratch", "mountPath": "/scratch"}]}
    volumes = [{"name": "scratch", "emptyDir": {"sizeLimit": "200Mi", **(empty_dir or {})}}]
    return {"containers": [first, *containers[1:]], "volumes": volumes, **spec}, first["name"], VOLUME


def writing_own_files(*containers):
    return {"containers": list(containers)}, containers[0]["name"], OWN_FILES


def requesting(mebibytes):
    return {"name": "app", "resources": {"requests": {"ephemeral-storage": f"{mebibytes}Mi"}}}


# A few at a time, since the emulated kubelet falls behind with more. The last of each batch is sure to be evicted.
BATCHES = [
    {
        "volume-without-pod-limit": writing_to_volume(container("app")),
        "volume-above-limit-of-other": writing_to_volume(container("app"), container("other", 20)),
        "volume-below-sum": writing_to_volume(container("app", 30), container("other", 200)),
        "volume-of-critical-pod": writing_to_volume(container("app", 20), priorityClassName="system-cluster-critical"),
        "volume-above-pod-limit": writing_to_volume(container("app", 20)),
    },
    {
        "volume-below-sum-with-sidecar": writing_to_volume(container("app", 30), initContainers=[sidecar(200)]),
        "volume-below-limit-of-init": writing_to_volume(container("app", 20), initContainers=[container("setup", 200)]),
        "volume-in-memory": writing_to_volume(container("app", 20), empty_dir={"medium": "Memory"}),
        "volume-above-limit-of-init": writing_to_volume(container("app"), initContainers=[container("setup", 20)]),
    },
    {
        "files-above-request": writing_own_files(requesting(20)),
        "files-below-limit-of-other": writing_own_files(requesting(60), container("other", 100)),
        "files-above-limit-of-other": writing_own_files(requesting(100), container("other", 20)),
    },
]


def record_storage(node):
    for cases in BATCHES:
        *others, last = cases
        run_writers(node, {name: cases[name] for name in others})
        # Once the pod that wrote last is evicted, the kubelet has had the time to measure the others.
        run_writers(node, {last: cases[last]})
        assert wait(lambda last=last: eviction(node, last), 900), "the kubelet evicts nothing"
        seen = settled(lambda cases=cases: [eviction(node, name) for name in cases], 45)
        for (name, (spec, writer, path)), message in zip(cases.items(), seen, strict=True):
            writes = {"container": writer, "path": path, "mebibytes": WRITTEN}
            yield {"name": name, "spec": spec, "writes": writes, "evicted": bool(message), "message": message}
        node.delete_pods()


def run_writers(node, cases):
    """Starts the pods, and waits until each has written its file."""
    for name, (spec, writer, path) in cases.items():
        node.start(name, spec, {writer: {"WRITE": WRITTEN, "WRITE_TO": path}})
    for name, (_, writer, _) in cases.items():
        assert wait(lambda name=name, writer=writer: writer in node.reports(name) or eviction(node, name), 900), name


def eviction(node, pod):
    """Why the pod was evicted, or empty text. On a busy machine the pod's status says so minutes after the event."""
    events = (event for event in node.events("Evicted") if event["involvedObject"]["name"] == pod)
    return next((event["message"].strip() for event in events), "")
