"""A run on plain manifests pays nothing for the features that it does not use."""

import os
import subprocess
import sys
from collections import Counter

import pytest

from qoslint import workspace
from qoslint.sources import plain
from tests.support import qoslint, write

POD = """\
apiVersion: v1
kind: Pod
metadata:
  name: {name}
spec:
  containers:
    - name: app
      image: app
      resources:
        limits:
          cpu: 1
          memory: {memory}
"""
APPLICATION = """\
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop, namespace: argocd}
spec:
  project: default
  source: {repoURL: "https://example.com/shop.git", path: apps}
  destination: {server: "https://kubernetes.default.svc", namespace: shop}
"""

# A new package is not loaded by a plain run until it is listed here.
PACKAGES = set(
    "__main__ check cli cluster commands config fix kinds kube model pipeline read report resolve rule rules "  # noqa: SIM905
    "runtimes sources syntax system workspace".split()
)
# These hold mostly what other runs need, so the same goes for each of their modules.
MODULES = {
    "cluster": {"surroundings"},
    "commands": {"check"},
    "runtimes": {"hints", "records", "table"},
    "sources": {"folder_inputs", "plain", "protocol"},
    "system": {"cache", "files", "machine", "memo", "writing"},
    "workspace": {"edge", "patterns", "walk"},
}
UNUSED_FEATURES = {
    *(f"qoslint.{name}" for name in ("check.custom", "config.file", "config.nodes", "kube.karpenter", "model.totals")),
    *(f"qoslint.model.{name}" for name in ("change", "fix_outcome")),
    *(f"qoslint.read.{name}" for name in ("autoscalers", "node_pools", "operators", "policies", "snapshots")),
    *(f"qoslint.read.{name}" for name in ("blocks", "custom_workloads", "other_objects", "rollouts")),
    *(f"qoslint.report.{name}" for name in ("document", "github", "markdown", "sarif", "simulation")),
    *(f"qoslint.syntax.{name}" for name in ("full_reader", "json_reader")),
}
SLOW_STANDARD_MODULES = {"concurrent", "hashlib", "json", "logging", "multiprocessing", "subprocess", "tempfile"}


def write_pods() -> None:
    write("apps/good.yaml", POD.format(name="good", memory="1Gi"))
    write("apps/wrong.yaml", POD.format(name="wrong", memory="512m"))
    write("apps/notes.yaml", "title: no Kubernetes object\n")


def modules_loaded_by(code: str) -> set[str]:
    script = f"import sys\ntry:\n    {code}\nfinally:\n    print(*sys.modules, file=sys.stderr)"
    return set(subprocess.run([sys.executable, "-c", script, "check"], capture_output=True, text=True).stderr.split())


def names_below(package: str, modules: set[str]) -> set[str]:
    return {name.removeprefix(f"{package}.").partition(".")[0] for name in modules if name.startswith(f"{package}.")}


def test_it_imports_only_what_it_needs(here):
    write_pods()
    loaded = modules_loaded_by("from qoslint.__main__ import main; main()") - modules_loaded_by("import click, msgspec")
    libraries = {name.partition(".")[0] for name in loaded}
    assert libraries - sys.stdlib_module_names == {"qoslint"}
    assert libraries & SLOW_STANDARD_MODULES == set()
    assert names_below("qoslint", loaded) == PACKAGES
    assert {package: names_below(f"qoslint.{package}", loaded) for package in MODULES} == MODULES
    assert loaded & UNUSED_FEATURES == set()


@pytest.fixture
def reads(monkeypatch) -> Counter[str]:
    counts, read_file = Counter(), workspace.read_file

    def counting(path: str, limit: int) -> tuple[bytes, bool]:
        found = read_file(path, limit)
        counts[os.path.relpath(path)] += 1
        return found

    monkeypatch.setattr(workspace, "read_file", counting)
    return counts


def test_each_file_is_read_once_even_if_a_finding_quotes_it_and_offers_a_fix(here, reads):
    write_pods()
    assert "memory: 512m" in qoslint("check").out
    assert reads == {"apps/good.yaml": 1, "apps/notes.yaml": 1, "apps/wrong.yaml": 1}


def test_files_that_are_too_many_to_keep_give_the_same_result(here, reads, monkeypatch):
    write_pods()
    expected = qoslint("check")
    monkeypatch.setattr(workspace, "_MOST_KEPT_BYTES", 0)
    reads.clear()
    assert qoslint("check") == expected
    assert reads["apps/good.yaml"] == 1


@pytest.mark.parametrize("files_per_batch", [1, 2, 25])
def test_the_files_that_a_cluster_deploys_are_not_checked_as_plain_files_too(here, files_per_batch, monkeypatch):
    write_pods()
    write("argocd/shop.yaml", APPLICATION)
    write("other/lone.yaml", POD.format(name="lone", memory="1Gi"))
    write(".qoslint.yaml", "version: 1\nsources: [{url: 'https://example.com/shop.git', path: .}]\n")
    monkeypatch.setattr(plain, "FILES_PER_BATCH", files_per_batch)
    workloads = qoslint("check", "--format", "json").json["workloads"]
    pods = sorted((each["namespace"], each["name"]) for each in workloads)
    assert pods == [("default", "lone"), ("shop", "good"), ("shop", "wrong")]
