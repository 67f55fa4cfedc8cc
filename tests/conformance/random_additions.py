"""Random `resourceFieldRef`s, resize policies and claims, with the policies that limit storage."""

from tests.conformance.random_pods import pod_spec, workload
from tests.conformance.random_values import PAGES, chance, quantity, rungs

CPU_DIVISORS = ("1", 1, "1m", "1000m", "0.001", "1.0", "0", None)
BYTE_DIVISORS = ("1", 1, "1k", "1Ki", "1M", "1Mi", "1Gi", "1E", "1Ei", "1024Ki", "1000", 1000000, "1000k", "0", None)
ODD_DIVISORS = (
    "1048576", 1048576, "1e6", "1e0", "1e-3", "+1", "01", "1.", "+1Mi", "1.0Mi", "2", "100m", "1u", "1n", "0.5Gi", "-1",
    "0.0009", "0Mi", "1MB", "1K", "1mi", " 1Mi", "",
)  # fmt: skip
RESOURCES = ("cpu", "memory", "memory", "ephemeral-storage", PAGES[0])
ODD_RESOURCES = ("memory", "limit.memory", "limits.storage", "limits.example.com/gpu", "Limits.cpu", "")
OF_CLASS = ".storageclass.storage.k8s.io/"


def reference(rng, mess, container_name):
    resource = rng.choice(RESOURCES)
    made = {"resource": f"{rng.choice(('requests', 'limits'))}.{resource}"}
    if chance(rng, mess / 3):
        made["resource"] = rng.choice(ODD_RESOURCES)
    if chance(rng, mess):
        made["divisor"] = rng.choice((*ODD_DIVISORS, *CPU_DIVISORS, *BYTE_DIVISORS))
    elif chance(rng, 0.7):
        made["divisor"] = rng.choice(CPU_DIVISORS if resource == "cpu" else BYTE_DIVISORS)
    return {"resourceFieldRef": made | ({"containerName": container_name} if container_name else {})}


def resize_policy(rng, mess):
    entries = []
    for resource in rng.sample(("cpu", "memory"), rng.choice((0, 1, 1, 2))):
        entry = {"resourceName": resource, "restartPolicy": rng.choice(("NotRequired", "RestartContainer"))}
        if chance(rng, mess):
            entry["resourceName"] = rng.choice(("cpu", "memory", "Memory", "ephemeral-storage", "", None))
        if chance(rng, mess):
            entry["restartPolicy"] = rng.choice(("Restart", "notRequired", "Always", "", None))
        entries.append(entry)
    return entries


def pod_spec_with_additions(rng, priority_classes, runtime_classes):
    """Every `containerName` exists, since the server admits one that does not, and only the kubelet objects."""
    spec, mess = pod_spec(rng, priority_classes, runtime_classes), rng.choice((0, 0.1, 0.4))
    for container in spec["containers"] + spec.get("initContainers", []):
        if chance(rng, 0.5):
            container["env"] = [{"name": "SIZE", "valueFrom": reference(rng, mess, rng.choice(("", "app0")))}]
        if chance(rng, 0.4):
            container["resizePolicy"] = resize_policy(rng, mess)
    if chance(rng, 0.3):
        items = [{"path": "size"} | reference(rng, mess, "" if chance(rng, mess) else "app0")]
        source = {"downwardAPI": {"items": items}}
        spec["volumes"] = [{"name": "sizes"} | rng.choice((source, {"projected": {"sources": [source]}}))]
    return spec | ({"restartPolicy": "Always"} if chance(rng, 0.1) else {})


def size(rng, floor=5):
    return quantity(rng, "memory", rungs(rng, "memory", 1, floor)[0])


def claim(rng, name, namespace):
    metadata = {"name": name, "namespace": namespace}
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size(rng, 4)}}}
    if chance(rng, 0.5):
        spec["storageClassName"] = rng.choice(("fast", "slow", ""))
    if chance(rng, 0.1):
        metadata["annotations"] = {"volume.beta.kubernetes.io/storage-class": "fast"}
    return {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": spec}


def claimants(rng, namespace):
    """Claims of their own and StatefulSets. One of the names is that of a StatefulSet's claim."""
    made = [claim(rng, name, namespace) for name in ("files", "data-db0-0") if chance(rng, 0.4)]
    for index in range(rng.choice((0, 1, 1, 2))):
        stateful = workload("StatefulSet", f"db{index}", namespace, {"containers": [{"name": "db", "image": "db"}]})
        templates = [claim(rng, name, namespace) for name in ("data", "logs")[: rng.choice((1, 1, 2))]]
        stateful["spec"] |= {"replicas": rng.choice((0, 1, 2, 2, 3)), "volumeClaimTemplates": templates}
        made.append(stateful)
    return made


def storage_policies(rng, namespace):
    def policy(kind, spec):
        return {"apiVersion": "v1", "kind": kind, "metadata": {"name": "storage", "namespace": namespace}, "spec": spec}

    if chance(rng, 0.4):
        bounds = {"min": {"storage": rng.choice(("100M", "128Mi", "256Mi"))}, "max": {"storage": size(rng, 8)}}
        chosen = dict(rng.sample(sorted(bounds.items()), rng.choice((1, 2))))
        yield policy("LimitRange", {"limits": [{"type": "PersistentVolumeClaim"} | chosen]})
    sizes = {key: size(rng, 8) for key in ("requests.storage", f"fast{OF_CLASS}requests.storage")}
    counts = ("persistentvolumeclaims", "count/persistentvolumeclaims", f"fast{OF_CLASS}persistentvolumeclaims")
    hard = sizes | {key: rng.randrange(7) for key in counts}
    yield policy("ResourceQuota", {"hard": {key: value for key, value in hard.items() if chance(rng, 0.3)}})
