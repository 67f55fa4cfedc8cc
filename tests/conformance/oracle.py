"""Asks the API server what becomes of policies and workloads. It uses nothing of qoslint's."""

import copy
import itertools
import re
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from kubernetes.utils import parse_quantity

from tests.conformance.control_plane import address, wait_for
from tests.conformance.random_pods import workload
from tests.conformance.random_values import EXTENDED, PAGES

ALWAYS_METERED = (
    *(f"requests.{name}" for name in ("cpu", "memory", "ephemeral-storage", *PAGES, *EXTENDED)),
    "limits.ephemeral-storage",
)
METERS = {"meter": (), "meter-c": ("cpu",), "meter-m": ("memory",), "meter-cm": ("cpu", "memory")}


class Verdict(NamedTuple):
    pod: dict | None = None  # as admitted
    message: str = ""  # or why not
    status: int = 201
    object_refused: bool = False  # and not just the pods that its controller would create
    totals: dict | None = None  # by quota key


class Oracle:
    def __init__(self, plane):
        self.plane = plane
        self._rounds = itertools.count(2)
        for namespace, limited in METERS.items():
            plane.create_namespace(namespace)
            self.install(_quota(namespace, dict.fromkeys(_meter_keys(limited), "0")))
        plane.create_namespace("marker")
        self.install(_marker_range(1))
        self.install(_quota("marker", {"limits.cpu": "0"}))
        wait_for(lambda: self._sees(1, 0, ""), "the first markers")

    def install(self, policy):
        """Creates it, and writes the status that a quota's controller would."""
        reply = self.plane.submit({key: value for key, value in policy.items() if key != "status"})
        if reply.ok and policy["kind"] == "ResourceQuota":
            hard = reply.body["spec"].get("hard", {})
            used = policy.get("status", {}).get("used", {})
            self.plane.set_status(policy, {"hard": hard, "used": dict.fromkeys(hard, "0") | used})
        if reply.ok and policy.get("globalDefault"):
            self.settle()  # until its cache has this one, the server lets in a second
        return reply

    def settle(self):
        """Admission reads caches that lag. Each is filled in order, so one that has a new marker has all before it."""
        number = next(self._rounds)
        marker = {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": f"mark{number}"}}
        self.plane.create(marker)
        self.plane.request("PATCH", address(_marker_range(number)), _marker_range(number)).checked()
        self.plane.set_status(_quota("marker", {}), {"hard": {"limits.cpu": str(number - 1)}})
        wait_for(lambda: self._sees(number, number - 1, f"mark{number}"), "admission's caches")
        self.plane.delete(marker)

    def _sees(self, default, hard, priority_class):
        spec = {"containers": [{"name": "app", "image": "app"}], "priorityClassName": priority_class}
        message = self.plane.submit(workload("Pod", "probe", "marker", spec), dry_run=True).body.get("message", "")
        found = re.search(r"requested: limits.cpu=(\S+), .* limited: limits.cpu=(\S+)", message)
        return found and tuple(map(parse_quantity, found.groups())) == (default, hard)

    def judge_all(self, items):
        """Dry runs change nothing, so they can go side by side."""
        with ThreadPoolExecutor(4) as pool:
            return list(pool.map(self._judge, items))

    def _judge(self, item):
        reply = self.plane.submit(item, dry_run=True)
        if not reply.ok:
            return Verdict(None, reply.body["message"], reply.status, object_refused=True)
        if item["kind"] != "Pod":
            # A controller makes its pods from the template as it was stored.
            body, metadata = reply.body["spec"], item["metadata"]
            spec = body.get("jobTemplate", {"spec": body})["spec"]["template"]["spec"]
            reply = self.plane.submit(workload("Pod", metadata["name"], metadata["namespace"], spec), dry_run=True)
            if not reply.ok:
                return Verdict(None, reply.body["message"], reply.status)
        return Verdict(reply.body, totals=self._totals(reply.body["spec"]))

    def _totals(self, admitted):
        """The server states a pod's totals in one place: when a quota refuses it. So a quota of zero is a meter."""
        spec = copy.deepcopy(admitted)
        units = [each.setdefault("resources", {}) for each in spec["containers"] + spec.get("initContainers", [])]
        limited = ("cpu", "memory")
        if not any(spec.get("resources", {}).values()):
            # A quota insists that these are stated. A zero will do for a request, but a limit cannot be made up.
            for unit in units:
                unit["requests"] = dict.fromkeys(limited, "0") | unit.get("requests", {})
            limited = tuple(name for name in limited if all(name in unit.get("limits", {}) for unit in units))
        namespace = next(name for name, measured in METERS.items() if measured == limited)
        reply = self.plane.submit(workload("Pod", "metered", namespace, spec), dry_run=True)
        asked = {}
        if not reply.ok:
            found = re.search(r"exceeded quota: \S+ requested: (\S+), used", reply.body["message"])
            if not found:
                return None  # the server would not admit its own result a second time
            asked = dict(pair.split("=") for pair in found[1].split(","))
        return {key: asked.get(key, "0") for key in _meter_keys(limited)}


def _meter_keys(limited):
    return (*ALWAYS_METERED, *(f"limits.{name}" for name in limited))


def _quota(namespace, hard):
    metadata = {"name": "meter", "namespace": namespace}
    return {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": metadata, "spec": {"hard": hard}}


def _marker_range(number):
    default = {"cpu": str(number)}
    spec = {"limits": [{"type": "Container", "default": default, "defaultRequest": default}]}
    return {
        "apiVersion": "v1",
        "kind": "LimitRange",
        "metadata": {"name": "marker", "namespace": "marker"},
        "spec": spec,
    }
