"""Times `qoslint simulate` with 5,000 pods on 200 nodes against `qoslint check` on 5,000 workloads.

    python benchmarks/simulate.py [--runs N]

It makes its own input, takes the best of N whole commands, and exits with 1 if a ratio is above the target.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TARGET = 5
PODS, NODES = 5_000, 200
QOSLINT = (sys.executable, "-m", "qoslint")

NODE = """\
---
apiVersion: v1
kind: Node
metadata:
  name: node-{number:03}
  labels: {{kubernetes.io/hostname: node-{number:03}, topology.kubernetes.io/zone: zone-{zone}}}
status:
  allocatable: {{cpu: "{cores}", memory: {memory}Gi, pods: "110"}}
"""
WORKLOAD = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {name}
  namespace: {namespace}
spec:
  replicas: {replicas}
  selector:
    matchLabels:
      app: {name}
  template:
    metadata:
      labels:
        app: {name}
    spec:
      containers:
        - name: app
          image: registry.example/{name}:1.0
          resources:
            requests:
              cpu: {cpu}m
              memory: {memory}Mi
            limits:
              memory: {limit}Mi
{constraints}---
apiVersion: v1
kind: Service
metadata:
  name: {name}
  namespace: {namespace}
spec:
  selector:
    app: {name}
"""


def constraints(name: str) -> str:
    """One replica to a node, and zones within one of each other."""
    peers = {"labelSelector": {"matchLabels": {"app": name}}}
    apart = {"requiredDuringSchedulingIgnoredDuringExecution": [peers | {"topologyKey": "kubernetes.io/hostname"}]}
    even = peers | {"topologyKey": "topology.kubernetes.io/zone", "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
    fields = {"affinity": {"podAntiAffinity": apart}, "topologySpreadConstraints": [even]}
    return "".join(f"      {key}: {json.dumps(value)}\n" for key, value in fields.items())


def write_fleet(folder: Path, replicas: int) -> None:
    rng = random.Random(replicas)
    folder.mkdir()
    for number in range(PODS // replicas):
        name, memory = f"service-{number}", rng.randrange(64, 1024, 16)
        text = WORKLOAD.format(
            name=name,
            namespace=f"team-{number // 50}",
            replicas=replicas,
            cpu=rng.randrange(10, 700, 10),
            memory=memory,
            limit=2 * memory,
            constraints=constraints(name) if replicas > 1 and number % 2 else "",
        )
        (folder / f"{name}.yaml").write_text(text)


def write_nodes(path: Path) -> None:
    sizes = (8 << number % 2 for number in range(NODES))
    nodes = (NODE.format(number=n, zone=n % 3, cores=cores, memory=2 * cores) for n, cores in enumerate(sizes))
    path.write_text("".join(nodes))


def seconds(arguments: tuple[str, ...], folder: str) -> float:
    start = time.perf_counter()
    done = subprocess.run((*QOSLINT, *arguments), cwd=folder, capture_output=True, text=True)
    elapsed = time.perf_counter() - start
    if done.returncode or (arguments[0] == "simulate" and f"{PODS:,} pods placed" not in done.stdout):
        sys.exit(f"qoslint {' '.join(arguments)} did not do its work:\n{done.stdout[-1000:]}{done.stderr}")
    return elapsed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=3)
    runs = parser.parse_args().runs
    commands = {
        "check, 5,000 workloads": ("check", "single"),
        "simulate, 5,000 workloads of 1 pod": ("simulate", "single", "--cluster-file", "nodes.yaml"),
        "simulate, 500 of 10 pods, half with constraints": ("simulate", "replicated", "--cluster-file", "nodes.yaml"),
    }
    with tempfile.TemporaryDirectory() as folder:
        write_fleet(Path(folder, "single"), 1)
        write_fleet(Path(folder, "replicated"), 10)
        write_nodes(Path(folder, "nodes.yaml"))
        rounds = [[seconds(arguments, folder) for arguments in commands.values()] for _ in range(runs)]
    best = [min(times) for times in zip(*rounds, strict=True)]
    for title, elapsed in zip(commands, best, strict=True):
        print(f"{title:<48} {elapsed:6.2f} s  {elapsed / best[0]:5.2f} times check")
    print(f"The target is at most {TARGET} times.")
    return int(max(best) > TARGET * best[0])


if __name__ == "__main__":
    sys.exit(main())
