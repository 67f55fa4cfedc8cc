"""A real node for the control plane: a kubelet, containerd, runc and a Linux kernel in a machine that QEMU emulates.

The machine has its own kernel, and its only route leads to the API server, so the kubelet touches nothing on the host.
"""

import base64
import contextlib
import json
import re
import subprocess
import time

from tests.conformance.control_plane import ADMIN, HOST
from tests.conformance.kubelet.files import IMAGE, build_machine, run
from tests.support import tool

PODS = "/api/v1/namespaces/default/pods"
SERVER = "10.0.2.100:6443"  # in QEMU's own network, which exists only inside its process
MEMORY_MIB = 3072
KUBELET = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1",
    "kind": "KubeletConfiguration",
    "cgroupDriver": "cgroupfs",
    "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",
    "makeIPTablesUtilChains": False,
    "enableServer": False,
    "runtimeRequestTimeout": "10m",
    "volumeStatsAggPeriod": "10s",
    # So much is held back that the kubelet always evicts before the kernel has to kill.
    "systemReserved": {"memory": "900Mi"},
    "evictionHard": {"memory.available": "900Mi"},
    "evictionPressureTransitionPeriod": "1s",
}


def wait(condition, seconds):
    """Whether the condition came true in time. It is asked seldom, since the emulator needs the CPU."""
    deadline = time.monotonic() + seconds
    while not (is_met := condition()) and time.monotonic() < deadline:
        time.sleep(2)
    return is_met


def settled(observe, seconds):
    """What `observe` returns once it has not changed for so long."""
    seen = observe()
    while wait(lambda seen=seen: observe() != seen, seconds):
        seen = observe()
    return seen


@contextlib.contextmanager
def real_node(plane):
    """Boots the machine, and yields its Node once that has joined."""
    kernel, root = build_machine(plane.folder / "machine")
    (root / "kubeconfig").write_text(json.dumps(kubeconfig(plane)))
    (root / "kubelet.json").write_text(json.dumps(KUBELET))
    console, disk = plane.folder / "console.log", plane.folder / "disk.img"
    run("mke2fs", "-q", "-t", "ext4", "-d", root, disk, "4G")
    command = [
        *(tool("qemu-system-x86_64"), "-accel", "tcg", "-cpu", "max", "-smp", "2", "-m", str(MEMORY_MIB)),
        *("-display", "none", "-no-reboot", "-serial", f"file:{console}", "-kernel", kernel),
        *("-append", "root=/dev/nvme0n1 rootwait rw init=/init console=ttyS0 loglevel=4 panic=1 mitigations=off"),
        *("-drive", f"file={disk},if=none,id=d,format=raw,cache=unsafe", "-device", "nvme,drive=d,serial=1"),
        *("-netdev", f"user,id=n,restrict=on,guestfwd=tcp:{SERVER}-cmd:{tool('nc')} {HOST} {plane.port}"),
        *("-device", "virtio-net-pci,netdev=n,romfile="),
    ]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as emulator:
        try:
            wait(lambda: plane.request("GET", "/api/v1/nodes/node").ok or emulator.poll() is not None, 900)
            reply = plane.request("GET", "/api/v1/nodes/node")
            assert reply.ok, "the node did not join:\n" + console.read_text(errors="replace")[-3000:]
            yield Node(plane, console, reply.body["status"])
        finally:
            emulator.kill()


def kubeconfig(plane):
    authority = base64.b64encode(plane.certificate.read_bytes()).decode()
    cluster = {"server": f"https://{SERVER}", "tls-server-name": "kubernetes", "certificate-authority-data": authority}
    return json.loads(plane.kubeconfig(ADMIN).read_text()) | {"clusters": [{"name": "test", "cluster": cluster}]}


class Node:
    def __init__(self, plane, console, status):
        self.plane, self.console = plane, console
        self.capacity, self.allocatable = status["capacity"], status["allocatable"]

    def start(self, name, spec, tasks=None):
        """Runs a pod in which every container is the probe. `tasks` gives the probe's settings, by container."""

        def as_probe(container, *, exits):
            settings = {"NAME": f"{name}/{container['name']}", **(tasks or {}).get(container["name"], {})}
            settings |= {"EXIT": "yes"} if exits else {}
            env = [{"name": key, "value": str(value)} for key, value in settings.items()]
            return container | {
                "image": IMAGE,
                "imagePullPolicy": "Never",
                "env": container.get("env", []) + env,
                "volumeMounts": [*container.get("volumeMounts", []), {"name": "out", "mountPath": "/out"}],
            }

        spec = spec | {
            "nodeName": "node",
            "hostNetwork": True,  # the machine has no network plugin
            "enableServiceLinks": False,
            "terminationGracePeriodSeconds": 1,
            "volumes": [*spec.get("volumes", []), {"name": "out", "hostPath": {"path": "/out"}}],
            "initContainers": [as_probe(each, exits="restartPolicy" not in each) for each in init_containers(spec)],
            "containers": [as_probe(each, exits=False) for each in spec["containers"]],
        }
        self.plane.create({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec})

    def reports(self, pod):
        """What each of a pod's containers has reported so far, by name."""
        pattern = rf"PROBE {re.escape(pod)}/(\S+) score=(-?\d+) seen=(\S*);"
        lines = re.findall(pattern, self.console.read_text(errors="replace"))
        return {container: {"score": int(score), "seen": seen} for container, score, seen in lines}

    def has_started(self, pod, spec):
        return len(self.reports(pod)) == len(spec["containers"] + init_containers(spec))

    def status(self, pod):
        return self.plane.get(f"{PODS}/{pod}")["status"]

    def events(self, reason):
        """The events with this reason, oldest first. An event's name ends with its time in nanoseconds."""
        events = self.plane.get(f"/api/v1/namespaces/default/events?fieldSelector=reason={reason}")["items"]
        return sorted(events, key=lambda event: int(event["metadata"]["name"].rpartition(".")[2], 16))

    def delete_pods(self):
        self.plane.request("DELETE", PODS).checked()
        has_ended = wait(lambda: not self.plane.get(PODS)["items"], 600)
        assert has_ended, "the pods did not end:\n" + self.console.read_text(errors="replace")[-3000:]


def init_containers(spec):
    return spec.get("initContainers", [])
