"""Small random clusters that are tight enough for every filter, every score and preemption to matter."""

import random
from typing import NamedTuple

HOSTNAME, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
APPS = ("red", "green", "blue")
CLASSES = [
    {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": name}, "value": value, **more}
    for name, value, more in (
        ("spare", -10, {}),
        ("low", 10, {}),
        ("mid", 500, {}),
        ("high", 1000, {}),
        ("patient", 1000, {"preemptionPolicy": "Never"}),
    )
]


class RandomCluster(NamedTuple):
    namespaces: list
    policies: list  # budgets and Services
    nodes: list
    running: list
    arriving: list  # Pods and controllers


def random_cluster(seed):
    return _Maker(seed).cluster()


class _Maker:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.namespaces = [f"main-{seed}", f"other-{seed}"]
        # Some clusters have few constraints, or the resource scores would seldom decide.
        self.fuss = self.rng.choice([0, 0.4, 1, 1.5])

    def chance(self, probability):
        return self.rng.random() < probability

    def fussy(self, probability):
        return self.chance(probability * self.fuss)

    def cluster(self):
        rng = self.rng
        nodes = [self.node(f"node-{letter}") for letter in "abcdef"[: rng.randint(2, 6)]]
        running = [self.running(number, rng.choice(nodes)) for number in range(rng.randint(0, 4 * len(nodes)))]
        policies = [self.budget(app) for app in APPS if self.chance(0.4)]
        policies += [self.service(app) for app in APPS if self.chance(0.2)]
        namespaces = [
            {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": {"team": name[:4]}}}
            for name in self.namespaces
        ]
        return RandomCluster(namespaces, policies, nodes, running, [self.arriving(number) for number in range(5)])

    def node(self, name):
        rng = self.rng
        labels = {HOSTNAME: name, "disk": rng.choice(["ssd", "hdd"]), "generation": str(rng.randint(1, 4))}
        if self.chance(0.85):
            labels[ZONE] = rng.choice(["east", "west", "north"])
        size = {"cpu": rng.choice(["2", "3900m", "4", "8"]), "memory": rng.choice(["4Gi", "7500M", "8Gi", "16Gi"])}
        size["pods"] = rng.choice(["4", "110", "110", "110"])
        if self.chance(0.3):
            size["example.com/gpu"] = "2"
        effects = ("NoSchedule", "PreferNoSchedule", "PreferNoSchedule", "NoExecute")
        taints = [
            {"key": key, "value": "yes", "effect": rng.choice(effects)} for key in ("spot", "gpu") if self.fussy(0.15)
        ]
        return {
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {"name": name, "labels": labels},
            "spec": {"taints": taints, "unschedulable": self.fussy(0.05)},
            "status": {"capacity": size, "allocatable": size},
        }

    def metadata(self, name):
        return {"name": name, "namespace": self.namespaces[self.chance(0.15)]}

    def labels(self):
        return {"app": self.rng.choice(APPS), "track": self.rng.choice(["stable", "canary"])}

    def running(self, number, node):
        spec = self.spec(["spare", "low", "low", "mid", None]) | {"nodeName": node["metadata"]["name"]}
        started = f"2020-01-01T{self.rng.randrange(24):02}:{number:02}:00Z"
        metadata = self.metadata(f"old-{number}") | {"labels": self.labels()}
        return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec, "status": {"startTime": started}}

    def arriving(self, number):
        kind, name = self.rng.choice(["Pod", "Pod", "Deployment", "StatefulSet", "Job"]), f"new-{number}"
        metadata, labels = self.metadata(name), self.labels() | {"name": name}
        spec = self.spec(["low", "mid", "high", "high", "patient", None])
        if kind == "Pod":
            return {"apiVersion": "v1", "kind": kind, "metadata": metadata | {"labels": labels}, "spec": spec}
        body = {"template": {"metadata": {"labels": labels}, "spec": spec}}
        if kind == "Job":
            spec["restartPolicy"] = "Never"
            return {"apiVersion": "batch/v1", "kind": kind, "metadata": metadata, "spec": body | {"parallelism": 2}}
        body |= {"replicas": self.rng.randint(2, 4), "selector": {"matchLabels": {"name": name}}}
        return {"apiVersion": "apps/v1", "kind": kind, "metadata": metadata, "spec": body}

    def spec(self, classes):
        rng = self.rng
        spec = {"containers": [self.container(f"c{number}") for number in range(rng.choice([1, 1, 2]))]}
        if self.chance(0.2):
            always = {"restartPolicy": "Always"}
            spec["initContainers"] = [self.container(f"i{n}") | (always if self.chance(0.5) else {}) for n in range(2)]
        elif self.chance(0.05):
            spec["resources"] = {"requests": rng.choice([{"cpu": "3"}, {"cpu": "3", "memory": "6Gi"}])}
        if name := rng.choice(classes):
            spec["priorityClassName"] = name
        if self.fussy(0.15):
            port = {"containerPort": 80, "hostPort": 80, "protocol": rng.choice(["TCP", "TCP", "UDP"])}
            spec["containers"][0]["ports"] = [port | {"hostIP": rng.choice(["", "", "192.0.2.1", "192.0.2.2"])}]
        if self.fussy(0.1):
            spec["nodeSelector"] = {"disk": "ssd"}
        if self.fussy(0.3):
            spec["tolerations"] = [
                rng.choice(
                    [{"operator": "Exists"}, {"key": "spot", "value": "yes"}, {"key": "gpu", "operator": "Exists"}]
                )
            ]
        if self.fussy(0.25):
            spec["topologySpreadConstraints"] = [
                self.spread(key) for key in rng.sample([HOSTNAME, ZONE], rng.randint(1, 2))
            ]
        affinity = {
            "nodeAffinity": self.node_affinity(),
            "podAffinity": self.terms(0.08),
            "podAntiAffinity": self.terms(0.12),
        }
        return spec | {"affinity": affinity}

    def container(self, name):
        offers = {
            "cpu": ["0", "50m", "250m", "500m", "900m", "1500m"],
            "memory": ["0", "64Mi", "500M", "1Gi", "1.3Gi", "2Gi"],
        }
        requests = {resource: self.rng.choice(amounts) for resource, amounts in offers.items() if self.chance(0.8)}
        limits = {"example.com/gpu": "1"} if self.fussy(0.03) else {}
        return {"name": name, "image": "example.invalid/app", "resources": {"requests": requests, "limits": limits}}

    def node_affinity(self):
        def term():
            choices = [
                {"key": ZONE, "operator": self.rng.choice(["In", "NotIn"]), "values": ["east", "west"]},
                {"key": "generation", "operator": self.rng.choice(["Gt", "Lt"]), "values": ["2"]},
                {"key": ZONE, "operator": self.rng.choice(["Exists", "DoesNotExist"])},
            ]
            return {"matchExpressions": self.rng.sample(choices, self.rng.choice([1, 1, 2]))}

        affinity = {REQUIRED: {"nodeSelectorTerms": [term(), term()]}} if self.fussy(0.12) else {}
        return affinity | {
            PREFERRED: [{"weight": self.weight(), "preference": term()} for _ in "ab" if self.fussy(0.15)]
        }

    def weight(self):
        return self.rng.choice([1, 10, 50, 100])

    def selection(self):
        wide = {"matchExpressions": [{"key": "app", "operator": "NotIn", "values": ["red"]}]}
        selector = wide if self.chance(0.2) else {"matchLabels": {"app": self.rng.choice(APPS)}}
        return {"labelSelector": selector} | ({"matchLabelKeys": ["track"]} if self.chance(0.15) else {})

    def terms(self, required):
        def term():
            reach = [{"namespaces": self.namespaces}, {"namespaceSelector": {}}, {}, {}, {}]
            reach.append({"namespaceSelector": {"matchLabels": {"team": "main"}}})
            return self.selection() | self.rng.choice(reach) | {"topologyKey": self.rng.choice([HOSTNAME, ZONE])}

        return {
            REQUIRED: [term() for _ in "ab" if self.fussy(required / 2)],
            PREFERRED: [{"weight": self.weight(), "podAffinityTerm": term()} for _ in "ab" if self.fussy(0.08)],
        }

    def spread(self, key):
        required = self.chance(0.5)
        return self.selection() | {
            "topologyKey": key,
            "maxSkew": self.rng.choice([1, 1, 2]),
            "whenUnsatisfiable": "DoNotSchedule" if required else "ScheduleAnyway",
            "nodeAffinityPolicy": self.rng.choice(["Honor", "Honor", "Ignore"]),
            "nodeTaintsPolicy": self.rng.choice(["Honor", "Ignore", "Ignore"]),
            **({"minDomains": 3} if required and self.chance(0.2) else {}),
        }

    def budget(self, app):
        return {
            "apiVersion": "policy/v1",
            "kind": "PodDisruptionBudget",
            "metadata": self.metadata(app),
            "spec": {"minAvailable": 1, "selector": {"matchLabels": {"app": app}} if self.chance(0.9) else {}},
            "status": {"disruptionsAllowed": self.rng.choice([0, 0, 1]), "observedGeneration": 1},
        }

    def service(self, app):
        spec = {"selector": {"app": app}, "clusterIP": "None"}
        return {"apiVersion": "v1", "kind": "Service", "metadata": self.metadata(app), "spec": spec}
