"""Small objects for the tests that read a live cluster."""

import json
import re

from ruamel.yaml import YAML

from tests.conformance.control_plane import wait_for
from tests.conformance.random_pods import workload
from tests.support import ROOT, qoslint, write

RBAC = "rbac.authorization.k8s.io"


def core(kind, name, namespace=None, **rest):
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {}) | rest.pop("metadata", {})
    return {"apiVersion": "v1", "kind": kind, "metadata": metadata, **rest}


def priority_class(name, value, **rest):
    return core("PriorityClass", name, apiVersion="scheduling.k8s.io/v1", value=value) | rest


def limit_range(name, namespace, **item):
    return core("LimitRange", name, namespace, spec={"limits": [{"type": "Container", **item}]})


def node(name, memory="8Gi", **rest):
    size = {"cpu": "4", "memory": memory, "pods": "110"}
    return core("Node", name, status={"capacity": size, "allocatable": size}, **rest)


def app(kind, name, namespace=None, *, memory=None, replicas=None, **pod):
    """With `memory` it is Guaranteed, and without it bare."""
    resources = {"limits": {"cpu": "100m", "memory": memory}} if memory else {}
    made = workload(
        kind, name, namespace, {"containers": [{"name": "app", "image": "app", "resources": resources}]} | pod
    )
    if namespace is None:
        del made["metadata"]["namespace"]
    if replicas is not None:
        made["spec"]["replicas"] = replicas
    return made


def manifest(*items, path="app.json"):
    return write(path, "".join(json.dumps(item, indent=1) + "\n" for item in items))


def documented_rules(*groups):
    """The rules of the role in the manual, under the comments that start with these words."""
    page = (ROOT / "docs" / "cluster.md").read_text(encoding="utf-8")
    role = page.partition("kind: ClusterRole\n")[2].partition("```")[0]
    sections = [section.partition("\n") for section in re.split(r"  # ", role)[1:]]
    chosen = [rules for title, _, rules in sections if title.startswith(groups)]
    assert len(chosen) == len(groups)
    return YAML(typ="safe").load("".join(chosen))


def grant(plane, user, rules, namespace=None):
    kind = "Role" if namespace else "ClusterRole"
    subjects = [{"kind": "User", "name": user, "apiGroup": RBAC}]
    reference = {"kind": kind, "name": user, "apiGroup": RBAC}
    plane.create(core(kind, user, namespace, apiVersion=f"{RBAC}/v1", rules=rules))
    plane.create(core(f"{kind}Binding", user, namespace, apiVersion=f"{RBAC}/v1", subjects=subjects, roleRef=reference))
    asked = {"verb": "list", "group": rules[0]["apiGroups"][0], "resource": rules[0]["resources"][0]}
    review = {"spec": {"user": user, "resourceAttributes": asked | {"namespace": namespace or ""}}}
    path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
    wait_for(lambda: plane.request("POST", path, review).checked()["status"]["allowed"], f"the role of {user}")


def live(plane, command, *arguments, user="admin", namespace=None):
    return qoslint(command, "--kubeconfig", plane.kubeconfig(user, namespace), "--format", "json", *arguments)


def by_name(ran):
    return {each["name"]: each for each in ran.json["workloads"]}


def unchecked(ran):
    return [entry["reason"] for entry in ran.json["unchecked"]]
