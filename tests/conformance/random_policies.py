"""Random LimitRanges, quotas and classes, some of which the server refuses."""

from tests.conformance.random_pods import BAD_NAMES
from tests.conformance.random_values import EXTENDED, NATIVE, PAGES, any_quantity, chance, quantity, rungs

BOUNDS = ("min", "defaultRequest", "default", "max")
RATIOS = ("1", "2", "2", "2007m", "4", "10", "10", "2.5", "100", "500m", "0")
COMPUTE_KEYS = ("cpu", "memory", "requests.cpu", "requests.memory", "limits.cpu", "limits.memory")
OTHER_KEYS = (
    "ephemeral-storage", "requests.ephemeral-storage", "limits.ephemeral-storage", PAGES[0], f"requests.{PAGES[0]}",
    f"requests.{PAGES[1]}", EXTENDED[0], f"requests.{EXTENDED[0]}", f"limits.{EXTENDED[0]}", f"requests.{NATIVE}",
    "services", "requests.storage", "count/configmaps",
)  # fmt: skip
BAD_KEYS = ("request.cpu", "limits.hugepages-2Mi", "Pods", "gpu", "storage", "limits.storage", "a/b/c")
FLAG_SCOPES = ("BestEffort", "NotBestEffort", "Terminating", "NotTerminating", "CrossNamespacePodAffinity")
OPERATORS = ("In", "NotIn", "Exists", "DoesNotExist")


def limit_item(rng, kind, names, mess):
    item = {"type": kind}
    odds = {"min": 0.25, "max": 0.3} | dict.fromkeys(BOUNDS[1:3], mess if kind == "Pod" else 0.55)
    for name in names:
        ladder = rungs(rng, name, 4)
        if chance(rng, 0.6):
            ladder[0], ladder[3] = min(ladder[0], 1), max(ladder[3], *rungs(rng, name, 1, 9))
        if (name in PAGES or name in EXTENDED) and chance(rng, 0.8):
            ladder[1] = ladder[2] = ladder[3]
        if chance(rng, mess):
            rng.shuffle(ladder)
        for key, rung in zip(BOUNDS, ladder, strict=True):
            if chance(rng, odds[key]):
                item.setdefault(key, {})[name] = quantity(rng, name, rung, mess)
        if chance(rng, 0.1):
            item.setdefault("maxLimitRequestRatio", {})[name] = rng.choice(RATIOS)
    if chance(rng, mess):
        item.setdefault(rng.choice((*BOUNDS, "maxLimitRequestRatio")), {})[rng.choice(BAD_NAMES)] = "1"
    return item


def limit_ranges(rng, namespace, mess):
    """No two give defaults for one resource: the server would choose between them at random."""
    odds = {"cpu": 0.8, "memory": 0.85, "ephemeral-storage": 0.12, PAGES[0]: 0.05, EXTENDED[0]: 0.05}
    names = [name for name, odd in odds.items() if chance(rng, odd)]
    for index, own in enumerate((names[::2], names[1::2]) if chance(rng, 0.25) else (names,)):
        items = [limit_item(rng, "Container", own, mess)] if chance(rng, 0.85) else []
        if chance(rng, 0.3):
            items.append(limit_item(rng, "Pod", names, mess))
        if chance(rng, 0.08):
            bounds = rng.choice(({"max": {"storage": "1Gi"}}, {"min": {"storage": "1Gi"}}, {"max": {"cpu": "1m"}}))
            items.append({"type": "PersistentVolumeClaim"} | bounds)
        if chance(rng, mess):
            kind = rng.choice(("Pod", "container", "Containers", "", "example.com/Thing"))
            items.append(limit_item(rng, kind, rng.choice((names, ["storage"], ["gpu"])), 0))
        yield _namespaced("LimitRange", f"limits{index}", namespace, {"limits": items})


def scope_expression(rng, mess, class_names):
    if chance(rng, 0.4):
        operator = rng.choice(OPERATORS) if chance(rng, 3 * mess) else "Exists"
        expression = {"scopeName": rng.choice(FLAG_SCOPES), "operator": operator}
    else:
        expression = {"scopeName": "PriorityClass", "operator": "Is" if chance(rng, mess) else rng.choice(OPERATORS)}
    if expression["operator"].endswith("In") != chance(rng, mess):
        expression["values"] = rng.sample([*class_names, "system-node-critical", ""], 2)
    return expression


def quota(rng, name, namespace, mess, class_names):
    spec = {}
    if chance(rng, 0.35):
        known = (*FLAG_SCOPES, "PriorityClass", *(("Guaranteed", "VolumeAttributesClass") * chance(rng, 3 * mess)))
        spec["scopes"] = rng.sample(known, rng.choice((1, 1, 2)))
    if chance(rng, 0.3):
        expressions = [scope_expression(rng, mess, class_names) for _ in range(rng.choice((1, 1, 2)))]
        spec["scopeSelector"] = {"matchExpressions": expressions}
    compute = mess if "'BestEffort'" in repr(spec) else 0.2
    odds = {"pods": 0.5, "count/pods": 0.15} | dict.fromkeys(COMPUTE_KEYS, compute)
    odds |= dict.fromkeys(OTHER_KEYS, 0.02 if spec else 0.12) | dict.fromkeys(BAD_KEYS, mess / 5)
    hard = {
        key: any_quantity(rng, _resource(key), mess, rng.choice((0, 7, 9))) for key in odds if chance(rng, odds[key])
    }
    made = _namespaced("ResourceQuota", name, namespace, spec | {"hard": hard})
    if chance(rng, 0.3):
        made["status"] = {"used": {key: any_quantity(rng, _resource(key)) or "0" for key in hard}}
    return made


def namespace_policies(rng, namespace, class_names):
    mess = rng.choice((0, 0, 0.03, 0.12))
    ranges = list(limit_ranges(rng, namespace, mess)) if chance(rng, 0.55) else []
    return ranges + [quota(rng, f"quota{n}", namespace, mess, class_names) for n in range(rng.choice((0, 0, 1, 1, 2)))]


def priority_classes(rng, prefix):
    default = rng.randrange(8)
    for index in range(4):
        made = {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": f"{prefix}{index}"}}
        if chance(rng, 0.9):
            made["value"] = rng.choice((0, -10, 1000, 1000, 100000, 10**9, -(2**31)))
        if chance(rng, 0.4):
            made["preemptionPolicy"] = rng.choice(("Never", "PreemptLowerPriority"))
        if index == default or chance(rng, 0.05):
            made["globalDefault"] = True
        if chance(rng, 0.15):
            reserved = {"metadata": {"name": f"system-{prefix}{index}"}}
            values = ({"value": value} for value in (10**9 + 1, 2**31, "1000"))
            made |= rng.choice((reserved, {"preemptionPolicy": rng.choice(("Always", ""))}, *values))
        yield made


def runtime_classes(rng, prefix):
    for index in range(4):
        made = {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": f"{prefix}{index}"}}
        made["handler"] = "runc"
        if chance(rng, 0.8):
            odds = {"cpu": 0.8, "memory": 0.8, "ephemeral-storage": 0.1, PAGES[0]: 0.1, EXTENDED[0]: 0.1, "gpu": 0.04}
            fixed = {name: any_quantity(rng, name, 0.08) for name, odd in odds.items() if chance(rng, odd)}
            made["overhead"] = {"podFixed": fixed}
        if chance(rng, 0.3):
            made["scheduling"] = {"nodeSelector": {"runtime": "sandbox"}}
        yield made


def _resource(key):
    return key.removeprefix("requests.").removeprefix("limits.")


def _namespaced(kind, name, namespace, spec):
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "namespace": namespace}, "spec": spec}
