"""Random pod specs. Values come from short ladders, so that they often meet a bound or each other exactly."""

from tests.conformance.random_values import EXTENDED, NATIVE, PAGES, chance, pick, quantity, rungs

BAD_NAMES = (
    "Memory", "mem", "cpus", "gpu", "storage", "pods", "requests.cpu", "hugepages-", "hugepages-big", "hugepages-0",
    "requests.example.com/gpu", "Example.com/gpu", "example.com/", "a/b/c",
)  # fmt: skip
STRAY_KEYS = ("request", "limit", "Limits", "cpu")
SHAPES = {"bare": 3, "equal": 5, "limits": 3, "requests": 3, "range": 5}


def resources(rng, mess, names=("cpu", "memory"), *, shape=None, floor=0):
    """`mess` is the chance of each thing that is likely to be refused. `floor` is the lowest rung to use."""
    block = {"requests": {}, "limits": {}}
    shape = shape or pick(rng, SHAPES)
    for name in names:
        own = pick(rng, SHAPES) if chance(rng, 0.12) or name not in ("cpu", "memory") else shape
        if (name in PAGES or name in EXTENDED) and not chance(rng, 4 * mess):
            own = rng.choice(("equal", "limits"))
        low, high = rungs(rng, name, 2, floor)
        if chance(rng, mess):
            low, high = high, low
        if own in ("equal", "requests", "range"):
            block["requests"][name] = quantity(rng, name, high if own == "equal" else low, mess)
        if own in ("equal", "limits", "range"):
            block["limits"][name] = quantity(rng, name, high, mess)
    if chance(rng, mess / 2):
        block[rng.choice(("requests", "limits"))][rng.choice(BAD_NAMES)] = "1"
    if chance(rng, mess / 6):
        block[rng.choice(STRAY_KEYS)] = {"cpu": "1"}
    return {side: values or rng.choice(({}, None)) for side, values in block.items() if values or chance(rng, 0.1)}


def container(rng, name, mess, shape, *, init=False):
    odds = {"ephemeral-storage": 0.12, NATIVE: 0.02} | dict.fromkeys(PAGES + EXTENDED, 0.035)
    names = ["cpu", "memory", *(extra for extra, odd in odds.items() if chance(rng, odd))]
    made = {"name": name, "image": "app"}
    block = resources(rng, mess, names, shape=shape if chance(rng, 0.85) else None)
    if block or chance(rng, 0.3):
        made["resources"] = block or rng.choice(({}, None))
    if init and chance(rng, 0.5):
        made["restartPolicy"] = "Always"
    elif chance(rng, mess / 2):
        made["restartPolicy"] = rng.choice(("Always", "Never", "OnFailure", "always", "", None))
    return made


def pod_level(rng, mess):
    if chance(rng, 0.08):
        return rng.choice(({}, None, {"requests": {}}, {"limits": {}}, {"requests": None, "limits": {}}))
    names = [name for name, odd in (("cpu", 0.85), ("memory", 0.85), (PAGES[0], 0.12)) if chance(rng, odd)]
    if chance(rng, mess):
        names.append(rng.choice(("ephemeral-storage", EXTENDED[0])))
    block = resources(rng, mess, names, floor=rng.choice((0, 5, 8, 8)))
    return block | ({"claims": [{"name": "gpu"}]} if chance(rng, mess / 2) else {})


def priority(rng, mess, classes):
    spec, chosen = {}, {}
    if chance(rng, 0.3) and classes:
        chosen = rng.choice(classes)
        spec["priorityClassName"] = chosen["metadata"]["name"]
    elif chance(rng, 0.08):
        spec["priorityClassName"] = rng.choice(("system-node-critical", "system-cluster-critical", "", None))
    elif chance(rng, mess):
        spec["priorityClassName"] = rng.choice(("absent", "absent", "Not_A_Name"))
    if chance(rng, 0.02 + mess):
        spec["priority"] = rng.choice((0, 1000, None, chosen.get("value", 0), chosen.get("value", 0)))
    if chance(rng, 0.02 + mess):
        spec["preemptionPolicy"] = rng.choice(("Never", *["PreemptLowerPriority"] * 3, "never", "", None))
    return spec


def runtime(rng, mess, classes):
    spec, chosen = {}, {}
    if chance(rng, 0.15) and classes:
        chosen = rng.choice(classes)
        spec["runtimeClassName"] = chosen["metadata"]["name"]
    elif chance(rng, mess):
        spec["runtimeClassName"] = rng.choice(("absent", "absent", "Not_A_Name", "", None))
    if chance(rng, 0.25 if chosen else mess / 2):
        own = (chosen.get("overhead") or {}).get("podFixed")
        spec["overhead"] = rng.choice((own, own, own, {}, resources(rng, mess, shape="limits").get("limits")))
    if chance(rng, 0.15 if chosen else 0):
        spec["nodeSelector"] = {"runtime": rng.choice(("sandbox", "plain"))}
    return spec


def affinity(rng):
    reach = rng.choice(({}, {"namespaces": ["other"]}, {"namespaces": []}, {"namespaceSelector": {}}))
    term = {"topologyKey": "zone", "labelSelector": {"matchLabels": {"app": "db"}}} | reach
    terms = rng.choice(
        (
            {"requiredDuringSchedulingIgnoredDuringExecution": [term]},
            {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 1, "podAffinityTerm": term}]},
        )
    )
    return {rng.choice(("podAffinity", "podAntiAffinity")): terms}


def pod_spec(rng, priority_classes, runtime_classes):
    mess, shape = rng.choice((0, 0, 0.02, 0.07)), pick(rng, SHAPES)
    spec = {"containers": [container(rng, f"app{n}", mess, shape) for n in range(rng.choice((1, 1, 1, 2, 2, 3)))]}
    if count := rng.choice((0, 0, 0, 1, 2, 3)):
        spec["initContainers"] = [container(rng, f"init{n}", mess, shape, init=True) for n in range(count)]
    if chance(rng, 0.22):
        spec["resources"] = pod_level(rng, mess)
    if chance(rng, 0.12):
        spec["activeDeadlineSeconds"] = rng.choice((0, -1, None)) if chance(rng, 3 * mess) else 60
    if chance(rng, 0.1):
        spec["affinity"] = affinity(rng)
    if chance(rng, 0.03):
        spec["os"] = {"name": rng.choice(("linux", "windows"))}
    if chance(rng, mess / 6):
        spec["ephemeralContainers"] = rng.choice(([], [{"name": "debug", "image": "app"}]))
    return spec | priority(rng, mess, priority_classes) | runtime(rng, mess, runtime_classes)


def workload(kind, name, namespace, spec):
    metadata = {"name": name, "namespace": namespace}
    if kind == "Pod":
        return {"apiVersion": "v1", "kind": kind, "metadata": metadata, "spec": spec}
    labels = {"app": name}
    if kind in ("Job", "CronJob"):
        version, body = "batch/v1", {"template": {"spec": spec | {"restartPolicy": "Never"}}}
        if kind == "CronJob":
            body = {"schedule": "@daily", "jobTemplate": {"spec": body}}
    else:
        version = "v1" if kind == "ReplicationController" else "apps/v1"
        selector = labels if version == "v1" else {"matchLabels": labels}
        body = {"selector": selector, "template": {"metadata": {"labels": labels}, "spec": spec}}
    return {"apiVersion": version, "kind": kind, "metadata": metadata, "spec": body}
