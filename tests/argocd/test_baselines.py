"""The baseline here was written by the first release, which followed neither Flux nor Argo CD."""

from pathlib import Path

import pytest

from tests.argocd.repositories import application, check, place_of, places, write_chart
from tests.gate.repositories import BARE, commit, deployment, git
from tests.support import write

pytestmark = pytest.mark.slow

BASELINE = Path(__file__).with_name("first-release-baseline.json")
MISTAKE = "{limits: {memory: 512m}}"
FLUX = f"""\
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {{name: apps, namespace: flux-system}}
spec:
  path: ./overlay
  targetNamespace: front
  namePrefix: flux-
  sourceRef: {{kind: GitRepository, name: flux-system}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {{name: cache, namespace: flux-system}}
spec:
  chart: {{spec: {{chart: ./charts/web, sourceRef: {{kind: GitRepository, name: flux-system}}}}}}
  values: {{resources: {MISTAKE}}}
"""


def write_repository():
    write_chart("charts/faulty", memory="512m")
    write_chart("charts/bare", template=deployment("bare", BARE, namespace=None))
    write("apps/bare.yaml", application(name="bare", path="charts/bare"))
    write("plain/web.yaml", deployment("plain", BARE, namespace=None))
    write("overlay/web.yaml", deployment("built", MISTAKE, namespace=None))
    write("overlay/kustomization.yaml", "resources: [web.yaml]")
    write("flux/apps.yaml", FLUX)
    write("apps/inline.yaml", application(f"helm:\n  valuesObject: {{resources: {MISTAKE}}}", name="inline"))
    write("apps/plain.yaml", application(name="plain", path="plain"))
    for cluster in ("prod", "staging"):
        write(f"apps/{cluster}.yaml", application(name=cluster, path="charts/faulty", cluster=cluster))


def test_it_covers_its_findings_as_they_are_deployed():
    write_repository()
    assert len(check().rules) == 6
    ran = check("--baseline", BASELINE)
    assert ran.rules == []
    assert ran.json["baseline"]["stale"] == 0


def test_it_covers_them_in_the_hook():
    write_repository()
    commit()
    write("apps/prod.yaml", application(name="prod", path="charts/faulty", cluster="prod", namespace="other"))
    git("add", "--all")
    assert check("apps/prod.yaml", command="hook").rules == ["memory-unit"]
    assert check("apps/prod.yaml", "--baseline", BASELINE, command="hook").rules == []


def test_it_does_not_cover_the_same_mistake_on_another_line():
    write_repository()
    write("apps/new.yaml", application(f"helm:\n  valuesObject: {{resources: {MISTAKE}}}", name="new"))
    assert places(check("--baseline", BASELINE)) == [place_of("apps/new.yaml", "512m")]
