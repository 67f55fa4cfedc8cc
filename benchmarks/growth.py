"""Measures how the CPU time of `qoslint check` grows with its input, along axes where a careless loop would square it.

    python benchmarks/growth.py [AXIS...] [--scale N]

Each axis is run at its size, and at ten times that size. The command fails if any then costs over 12 times as much.
Start-up is a part of the smaller run, so a ratio can be below 10. `--scale` makes both runs larger. It needs POSIX.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Axis = Callable[[Path, int], None]  # writes an input of some size into a folder

FACTOR = 10
MOST = 12


def deployment(name: str, request: str = "128Mi", limit: str = "", selector: Json | None = None) -> Json:
    resources = {"requests": {"cpu": "20m", "memory": request}, "limits": {"memory": limit or request}}
    pod = {"containers": [{"name": "app", "image": "app", "resources": resources}], "nodeSelector": selector or {}}
    labels = {"app": name}
    spec = {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}


def team_policies(**metadata: str) -> list[Json]:
    specs = {
        "LimitRange": {"limits": [{"type": "Container", "default": {"cpu": "500m"}}]},
        "ResourceQuota": {"hard": {"requests.memory": "1Ti"}},
    }
    return [
        {"apiVersion": "v1", "kind": kind, "metadata": {"name": "team", **metadata}, "spec": spec}
        for kind, spec in specs.items()
    ]


def node(number: int) -> Json:
    """Real nodes of one type differ by a few KiB of memory, so no two of these are alike."""
    size = {"cpu": "16", "memory": f"{32 * 2**20 - number}Ki", "pods": "110"}
    labels = {"kubernetes.io/hostname": f"node-{number}", "pool": f"pool-{number % 8}"}
    metadata = {"name": f"node-{number}", "labels": labels}
    return {"apiVersion": "v1", "kind": "Node", "metadata": metadata, "status": {"capacity": size}}


def write(path: Path, objects: list[Json], indent: int | None = 1) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}, indent=indent))


def configure(folder: Path, config: Json) -> None:
    (folder / ".qoslint.yaml").write_text(json.dumps(config, indent=1))


def findings_on_one_line(folder: Path, size: int) -> None:
    write(folder / "apps.json", [deployment(f"app-{n}", "128m") for n in range(size)], indent=None)


def folders_with_policies(folder: Path, size: int) -> None:
    for n in range(size):
        write(folder / f"team-{n}/app.json", [deployment(f"app-{n}"), *team_policies()])


def ignore_entries(folder: Path, size: int) -> None:
    write(folder / "apps.json", [deployment(f"app-{n}", limit="16Gi") for n in range(size)])
    configure(folder, {"ignore": [{"rule": "limit-overcommit", "name": f"app-{n}"} for n in range(size)]})


def expect_entries(folder: Path, size: int) -> None:
    write(folder / "apps.json", [deployment(f"app-{n}") for n in range(size)])
    configure(folder, {"expect": [{"name": f"app-{n}", "qos": "Burstable"} for n in range(size)]})


def _with_nodes(folder: Path, workloads: list[Json]) -> None:
    write(folder / "apps/apps.json", workloads)
    write(folder / "nodes.json", [node(n) for n in range(len(workloads) // 10)])
    configure(folder, {"targets": [{"name": "apps", "paths": ["apps"]}], "cluster-file": "nodes.json"})


def pods_too_large(folder: Path, size: int) -> None:
    pools = [{"pool": f"pool-{n % 8}"} for n in range(size)]
    _with_nodes(folder, [deployment(f"app-{n}", f"{33 * 1024 + n}Mi", selector=pools[n]) for n in range(size)])


def pods_pinned_to_nodes(folder: Path, size: int) -> None:
    hosts = [{"kubernetes.io/hostname": f"node-{n // 10}"} for n in range(size)]
    _with_nodes(folder, [deployment(f"app-{n}", f"{100_000 + n}Ki", selector=hosts[n]) for n in range(size)])


def targets_in_one_cluster(folder: Path, size: int) -> None:
    teams = [f"team-{n}" for n in range(size)]
    for team in teams:
        write(folder / team / "app.json", [deployment("app")])
    write(folder / "cluster.json", [policy for team in teams for policy in team_policies(namespace=team)])
    targets = [{"name": team, "paths": [team], "namespace": team} for team in teams]
    configure(folder, {"targets": targets, "cluster-file": "cluster.json"})


SIZES: dict[Axis, int] = {
    findings_on_one_line: 100,
    folders_with_policies: 200,
    ignore_entries: 200,
    expect_entries: 200,
    pods_too_large: 400,
    pods_pinned_to_nodes: 400,
    targets_in_one_cluster: 100,
}


def cpu_seconds(axis: Axis, size: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        axis(Path(folder), size)
        before = os.times()
        ran = subprocess.run([sys.executable, "-m", "qoslint", "check"], cwd=folder, stdout=subprocess.DEVNULL)
        after = os.times()
    if ran.returncode not in (0, 1):
        sys.exit(f"the run for {axis.__name__} was incomplete, so its time means nothing")
    return after.children_user + after.children_system - before.children_user - before.children_system


def main() -> None:
    axes = {axis.__name__: axis for axis in SIZES}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("axes", nargs="*", metavar="AXIS", help=f"any of {', '.join(axes)}")
    parser.add_argument("--scale", type=int, default=1, metavar="N", help="multiplies every size")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.axes if name not in axes]:
        parser.error(f"there is no axis {unknown[0]}")
    print(f"{'AXIS':<24}{'SIZE':>6}{'CPU':>9}{f'AT {FACTOR} TIMES':>14}{'RATIO':>8}")
    ratios = []
    for name in arguments.axes or axes:
        size = SIZES[axes[name]] * arguments.scale
        small, large = cpu_seconds(axes[name], size), cpu_seconds(axes[name], FACTOR * size)
        ratios.append(large / small)
        print(f"{name:<24}{size:>6}{small:7.2f} s{large:12.2f} s{ratios[-1]:8.1f}", flush=True)
    if max(ratios) > MOST:
        sys.exit(f"{FACTOR} times the input costs more than {MOST} times as much")


if __name__ == "__main__":
    main()
