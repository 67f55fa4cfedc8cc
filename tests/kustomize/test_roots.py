"""Which kustomizations are built, and which files are left to be read as plain ones."""

import os

import pytest

from qoslint.model.scope import STEP_FOR_A_PATCH
from tests.kustomize.trees import DEPLOYMENT, PATCH, UNSIZED, base, check, found, overlay, patched, scopes, snapshot
from tests.support import ROOT, write

COMPONENT = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\npatches: [{path: patch.yaml}]\n"
LIMIT_RANGE = """
    apiVersion: v1
    kind: LimitRange
    metadata: {name: caps, namespace: shop}
    spec: {limits: [{type: Container, max: {memory: 200Mi}}]}
"""


def test_a_base_that_its_overlay_sizes_is_not_judged_alone():
    base(UNSIZED)
    patched(PATCH.replace("400m", "400Mi"))
    before = snapshot()
    ran = check("--strict")
    assert (ran.code, ran.rules, scopes(ran), ran.json["unchecked"]) == (0, [], ["prod"], [])
    assert snapshot() == before


@pytest.mark.slow
def test_a_base_is_built_when_it_is_named():
    base(UNSIZED)
    patched(PATCH.replace("400m", "400Mi"))
    assert check("base").rules == check("base/kustomization.yaml").rules == ["best-effort"]
    assert scopes(check("base", "prod")) == ["base", "prod"]


@pytest.mark.slow
def test_a_patch_that_looks_whole_is_not_linted():
    base()
    patched(UNSIZED)
    ran = check()
    assert (ran.rules, scopes(ran)) == ([], ["prod"])


def test_a_file_that_no_kustomization_names_is_plain():
    base()
    write("base/forgotten.yaml", UNSIZED.replace("name: web", "name: other"))
    ran = check()
    assert (found(ran)[0][:2], scopes(ran)) == (("best-effort", "base/forgotten.yaml"), ["", "base"])


def test_each_root_is_a_scope_that_also_sees_plain_policies():
    base()
    overlay("namespace: shop\n")
    overlay("namespace: other\n", folder="staging")
    write("limits.yaml", LIMIT_RANGE)
    ran = check()
    assert {each["scope"]: each["admitted"] for each in ran.json["workloads"]} == {"prod": False, "staging": True}


def test_the_policy_of_one_root_does_not_reach_another():
    base()
    overlay("  - limits.yaml\nnamespace: shop\n", limits=LIMIT_RANGE)
    overlay("namespace: shop\n", folder="staging")
    assert {each["scope"]: each["admitted"] for each in check().json["workloads"]} == {"prod": False, "staging": True}


def test_a_mistake_in_a_shared_base_is_reported_once():
    base(DEPLOYMENT.replace("128Mi", "400m"))
    overlay("namespace: a\n")
    overlay("namespace: b\nnamePrefix: b-\n", folder="staging")
    assert found(check()) == [("memory-unit", "base/web.yaml", "400m")]


@pytest.mark.slow
def test_a_component_is_checked_through_the_root_that_uses_it():
    base()
    write("big/kustomization.yaml", COMPONENT)
    write("big/patch.yaml", PATCH)
    alone = check()
    assert (alone.code, [each["path"] for each in alone.json["unchecked"]]) == (0, ["big/kustomization.yaml"])
    assert check("base", "big").code == 2
    overlay("components: [../big]\n")
    used = check()
    assert (found(used), used.json["unchecked"]) == ([("memory-unit", "big/patch.yaml", "400m")], [])


def test_a_flux_kustomization_in_a_file_of_that_name_is_no_root():
    flux = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: a}\nspec: {path: ./a}\n"
    write("kustomization.yaml", f"{flux}---\n{UNSIZED}")
    ran = check()
    assert ran.rules == ["best-effort"]
    assert scopes(ran) == [""]
    (gap,) = ran.json["unchecked"]
    assert gap["reason"] == f"Kustomization default/a has no sourceRef, so it may be a patch; {STEP_FOR_A_PATCH}"


def test_a_release_is_listed_once_at_its_own_file():
    release = """
        apiVersion: helm.toolkit.fluxcd.io/v2
        kind: HelmRelease
        metadata: {name: web}
        spec:
          values:
            resources:
              limits: {memory: 400m}
    """
    base(release)
    overlay()
    overlay(folder="staging")
    ran = check()
    assert found(ran) == [("memory-unit", "base/web.yaml", "400m}")]
    assert [each["path"] for each in ran.json["unchecked"]] == ["base/web.yaml"]


@pytest.mark.slow
def test_old_spellings_are_followed():
    write("base/Kustomization", "Resources: [web.yaml]\n")
    write("base/web.yaml", DEPLOYMENT)
    write("prod/kustomization.yml", "bases: [../base]\npatchesStrategicMerge: [patch.yaml]\n")
    write("prod/patch.yaml", PATCH)
    ran = check("--strict")
    assert (ran.code, found(ran), scopes(ran)) == (1, [("memory-unit", "prod/patch.yaml", "400m")], ["prod"])


def test_a_linked_base_is_traced_to_the_real_file():
    base(DEPLOYMENT.replace("128Mi", "400m"))
    overlay(on="link")
    os.symlink("../base", "prod/link")
    ran = check()
    assert (found(ran), scopes(ran)) == ([("memory-unit", "base/web.yaml", "400m")], ["prod"])


@pytest.mark.slow
def test_the_example_shows_its_mistake(monkeypatch):
    monkeypatch.chdir(ROOT / "examples" / "kustomize")
    assert found(check()) == [("request-exceeds-limit", "overlays/production/memory.yaml", "512Mi")]
