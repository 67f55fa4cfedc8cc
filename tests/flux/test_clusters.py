"""Which objects go to which cluster, and what is checked by itself."""

import pytest

from tests.flux.repository import (
    check,
    cluster,
    cluster_with_release,
    cluster_with_workload,
    kustomization,
    memory_limits,
    places,
    quota,
    reasons,
    release,
    remote_release,
    replace,
    stored,
    workloads,
)
from tests.gate.repositories import BARE, chart, deployment, documents, git, limit_range, remarks
from tests.support import qoslint, write

SYNC = "{kind: GitRepository, url: 'https://git.example.invalid/deploy', path: clusters/prod}"


def git_repository(name, url, ref="{branch: main}"):
    head = f"apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: {{name: {name}, "
    return f"{head}namespace: flux-system}}\nspec: {{url: '{url}', ref: {ref}}}\n"


def two_clusters():
    for name in ("prod", "staging"):
        cluster(kustomization("apps", "./apps"), name=name)
    write("apps/web.yaml", deployment())


def test_each_cluster_is_a_scope_and_what_they_deploy_is_not_checked_again():
    two_clusters()
    assert workloads(check()) == ["clusters/prod: shop/web", "clusters/staging: shop/web"]


@pytest.mark.parametrize("command", ["check", "explain"])
def test_naming_a_clusters_folder_checks_that_cluster(command):
    two_clusters()
    assert workloads(check("clusters/prod", command=command)) == ["clusters/prod: shop/web"]


def test_a_root_that_the_user_names_is_checked_by_itself_too():
    cluster_with_workload("namePrefix: eu-")
    write("apps/kustomization.yaml", "resources: [web.yaml]\n")
    assert workloads(check()) == ["clusters/prod: shop/eu-web"]
    assert workloads(check("apps", "clusters")) == ["apps: shop/web", "clusters/prod: shop/eu-web"]


def test_a_quota_of_one_cluster_does_not_count_the_other():
    two_clusters()
    write("apps/quota.yaml", quota("600Mi"))
    assert check().json["summary"]["errors"] == 0


def test_simulate_runs_one_cluster_and_says_when_it_was_given_two():
    two_clusters()
    both = qoslint("simulate", "--node", "cpu=2,memory=4Gi")
    one = qoslint("simulate", "clusters/prod", "--node", "cpu=2,memory=4Gi")
    assert "clusters/prod and clusters/staging are separate clusters" in both.out
    assert "separate clusters" not in one.out
    assert one.out.startswith("1 pod on 1 node")


@pytest.mark.parametrize(
    "instance",
    [
        f"apiVersion: fluxcd.controlplane.io/v1\nkind: FluxInstance\nmetadata: {{name: f}}\nspec: {{sync: {SYNC}}}\n",
        release("flux", f"values: {{instance: {{sync: {SYNC}}}}}", chart="./missing"),
    ],
)
def test_the_flux_operator_gives_an_entry_point(instance):
    write("bootstrap/flux.yaml", instance.replace("namespace: shop", "namespace: flux-system"))
    write("clusters/prod/web.yaml", deployment())
    assert workloads(check()) == ["clusters/prod: shop/web"]


def test_without_an_entry_point_the_objects_of_one_folder_go_to_one_cluster():
    write("prod/all.yaml", documents(kustomization("infra", "./infra"), kustomization("apps", "./apps")))
    write("infra/limits.yaml", limit_range())
    write("apps/web.yaml", deployment(resources=BARE))
    ran = check()
    assert workloads(ran) == ["prod: shop/web"]
    assert memory_limits(ran) == ["256Mi"]


def test_kube_config_selects_another_cluster():
    remote = kustomization("edge", "./apps", "kubeConfig: {secretRef: {name: edge}}")
    cluster(kustomization("apps", "./apps"), remote)
    write("apps/web.yaml", deployment())
    assert workloads(check()) == ["clusters/prod: shop/web", "flux-system/edge (clusters/prod): shop/web"]


def test_a_source_is_this_repository_if_it_is_a_git_remote(repository):
    source = "sourceRef: {kind: GitRepository, name: other}"
    url = "ssh://git@git.example.invalid/shop/deploy"
    cluster(git_repository("other", url), kustomization("apps", "./apps", source=source))
    write("apps/web.yaml", deployment())
    assert "--allow-network downloads it" in reasons(check())[0]
    git("remote", "add", "origin", "https://git.example.invalid/shop/deploy.git")
    assert workloads(check()) == ["clusters/prod: shop/web"]


def test_variables_may_come_from_a_config_map_that_another_kustomization_deploys():
    variables = "postBuild: {substituteFrom: [{kind: ConfigMap, name: sizes}]}"
    cluster(kustomization("apps", "./apps", variables), kustomization("settings", "./settings"))
    write("settings/sizes.yaml", stored("ConfigMap", "sizes", "MEMORY: 3Gi"))
    write("apps/web.yaml", deployment(resources="{limits: {cpu: 1, memory: '${MEMORY}'}}"))
    assert memory_limits(check()) == ["3Gi"]


@pytest.mark.parametrize(
    ("secret", "reason"),
    [
        (stored("Secret", "sizes", "MEMORY: ENC[AES256_GCM,data:abc,type:str]"), "${MEMORY} is encrypted"),
        ("", "may be set by Secret sizes, which is not in the repository"),
    ],
)
def test_an_unknown_variable_is_listed_only_where_it_decides_a_size(secret, reason):
    cluster(kustomization("apps", "./apps", "postBuild: {substituteFrom: [{kind: Secret, name: sizes}]}"), secret)
    write("apps/web.yaml", deployment(resources="{limits: {cpu: 1, memory: '${MEMORY}'}}"))
    write("apps/api.yaml", deployment("api").replace("image: app", "image: app:${MEMORY}"))
    ran = check()
    (gap,) = ran.json["unchecked"]
    assert reason in gap["reason"]
    assert gap["path"] == "apps/web.yaml"
    assert workloads(ran) == ["clusters/prod: shop/api"]
    assert ran.rules == []


@pytest.mark.slow
def test_what_no_entry_point_reaches_is_checked_by_itself_and_named():
    cluster_with_release()
    write("retired/release.yaml", release("old"))
    ran = check()
    assert workloads(ran) == ["clusters/prod: shop/web", "retired: shop/web"]
    assert "no Flux entry point leads to retired, so it was checked by itself" in remarks(ran)


def test_a_file_that_a_deployed_kustomization_leaves_out_is_named_in_place_of_its_folder():
    cluster_with_workload()
    write("apps/kustomization.yaml", "resources: [web.yaml]")
    write("apps/old.yaml", remote_release("old"))
    assert "no Flux entry point leads to apps/old.yaml, so it was checked by itself" in remarks(check())


def test_a_quota_that_nothing_deploys_applies_and_is_named():
    cluster_with_workload()
    write("by-hand/quota.yaml", quota("1Mi"))
    ran = check()
    assert ran.rules == ["quota-violation"]
    assert "no Flux or Argo CD object was found to deploy by-hand/quota.yaml" in remarks(ran)


def test_a_quota_that_is_deployed_is_not_named():
    cluster_with_workload()
    write("apps/quota.yaml", quota("1Mi"))
    assert "no Flux or Argo CD object was found to deploy" not in remarks(check())


def test_a_source_that_is_defined_in_two_ways_is_not_called_missing():
    cluster(kustomization("apps", "./apps"))
    own, repository = remote_release().split("---\n")
    write("apps/web.yaml", own)
    write("sources/a.yaml", repository)
    write("sources/b.yaml", repository.replace("charts.example", "other.example"))
    (reason,) = reasons(check())
    assert reason.endswith("shop/web, which is not deployed with it, and differs in sources/a.yaml and sources/b.yaml")


def test_a_release_without_a_copy_is_listed_once_and_its_quantities_are_checked():
    two_clusters()
    write("apps/cache.yaml", remote_release("cache", "values: {resources: {limits: {memory: 512m}}}"))
    ran = check()
    assert places(ran) == [("memory-unit", "apps/cache.yaml", "512m")]
    assert reasons(ran) == [
        "HelmRelease shop/cache needs the chart web * from https://charts.example.invalid; "
        "its own quantities were checked; --allow-network downloads it"
    ]


def test_releases_of_one_name_in_two_folders_are_accounted_for_apart():
    chart()
    write("a/web.yaml", remote_release(spec="values: {resources: {limits: {memory: 512m}}}"))
    write("b/web.yaml", release())
    ran = check()
    assert places(ran) == [("memory-unit", "a/web.yaml", "512m")]
    assert [gap["path"] for gap in ran.json["unchecked"]] == ["a/web.yaml"]


def test_many_missing_charts_are_summed_up_with_what_to_do():
    cluster(*(remote_release(f"app-{number}", chart="web" if number else "db") for number in range(8)))
    lines = qoslint("check").out.splitlines()
    charts = "https://charts.example.invalid/web and https://charts.example.invalid/db"
    assert lines[0] == f"not checked: a remote chart or repository has no local copy (8 times: {charts})"
    assert "--allow-network" in lines[1]
    assert qoslint("check", "-v").out.count("--allow-network downloads it") == 8


def test_a_line_that_stops_many_builds_is_shown_once():
    write("base/kustomization.yaml", "resources: ['https://example.invalid/all.yaml']\n")
    cluster(*(kustomization(f"app-{number}", f"./apps/{number}") for number in range(21)))
    for number in range(21):
        write(f"apps/{number}/kustomization.yaml", "resources: [../../base]\n")
    cause, place, *_ = qoslint("check").out.splitlines()
    assert cause.endswith("(21 times: https://example.invalid/all.yaml)")
    assert place.startswith("  base/kustomization.yaml:1; ")


def test_releases_that_fail_alike_are_shown_once():
    chart()
    write("charts/web/templates/broken.yaml", '{{ fail "no licence" }}')
    cluster(*(release(f"app-{number}") for number in range(6)), kustomization("gone", "./gone"))
    first, where, second, *_ = qoslint("check").out.splitlines()
    assert first.startswith("not checked: no licence in ")
    assert first.endswith(" (and 5 more like it)")
    assert "HelmRelease shop/app-0" in where
    assert "Kustomization flux-system/gone" in second
    assert qoslint("check", "-v").out.count("no licence") == 6


def test_what_fails_the_run_is_set_apart_from_what_is_only_listed():
    cluster(remote_release("db", chart="db"), kustomization("gone", "./gone"))
    _, step, heading, failure, *_ = qoslint("check").out.splitlines()
    assert "--allow-network" in step
    assert heading == "The run is incomplete because of:"
    assert "Kustomization flux-system/gone" in failure


def test_one_broken_deployment_leaves_the_rest_of_the_cluster_checked():
    chart()
    cluster(kustomization("gone", "./gone"), release())
    ran = check()
    assert ran.code == 2
    assert reasons(ran) == ["Kustomization flux-system/gone has the path './gone', which is no folder"]
    assert workloads(ran) == ["clusters/prod: shop/web"]


def test_an_excluded_folder_is_left_out_of_its_cluster():
    cluster_with_workload(resources=BARE)
    write(".qoslint.yaml", "exclude: [apps]\n")
    assert workloads(check()) == []


@pytest.mark.parametrize(
    ("path", "kind", "typed"),
    [
        ("clusters/prod/apps.yaml", "Kustomization", "Kustomisation"),
        ("clusters/prod/apps.yaml", "Kustomization", "kustomization"),
        ("apps/release.yaml", "HelmRelease", "Helmrelease"),
    ],
)
def test_a_misspelt_kind_of_flux_is_an_error(path, kind, typed):
    cluster_with_release()
    replace(path, f"kind: {kind}", f"kind: {typed}")
    assert ("invalid-yaml", path, typed) in places(check())


@pytest.mark.parametrize(
    ("deployer", "fault"),
    [
        (
            release(spec="valuesFrom: {kind: ConfigMap, name: sizes}"),
            "spec.valuesFrom is a mapping, but must be a list",
        ),
        (release(spec="values: 'replicas: 3'"), "spec.values is a single value, but must be a mapping"),
        (kustomization("apps", "[./apps]"), "spec.path is a list, but must be a single value"),
    ],
    ids=["valuesFrom", "values", "path"],
)
def test_a_field_of_the_wrong_type_is_not_taken_as_absent(deployer, fault):
    chart()
    cluster(deployer)
    ran = qoslint("check", "clusters")
    assert ran.code == 2
    assert fault in ran.out


def test_an_empty_field_of_the_wrong_type_hides_nothing():
    chart()
    cluster(release(spec="valuesFrom: {}\nvalues: ''\npostRenderers: [null]"))
    assert "must be" not in qoslint("check", "clusters").out


def pushed_as_an_artifact(*paths):
    """Writes k8s/, which a tool pushes to a registry. That tool also makes the source and the entry point."""
    source = "sourceRef: {kind: OCIRepository, name: flux-system}"
    parts = (kustomization(f"part-{index}", path, source=source) for index, path in enumerate(paths))
    write("k8s/clusters/prod/parts.yaml", documents(*parts))
    write("k8s/apps/web.yaml", deployment())
    write("k8s/policies/quota.yaml", quota("1Mi"))


def test_an_undeclared_artifact_named_flux_system_is_the_folder_that_has_its_paths():
    pushed_as_an_artifact("apps", "./policies")
    ran = check()
    assert workloads(ran) == ["k8s/clusters/prod: shop/web"]
    assert ran.rules == ["quota-violation"]
    assert "OCIRepository flux-system is not declared, and was taken to hold the files of k8s/" in remarks(ran)


def test_a_path_that_such_an_artifact_lacks_is_a_failure():
    pushed_as_an_artifact("apps", "polices")
    assert reasons(check()) == ["Kustomization flux-system/part-1 has the path 'polices', which is no folder"]


@pytest.mark.parametrize("path", ["./", "elsewhere"])
def test_an_artifact_is_not_guessed_from_a_path_that_tells_nothing(path):
    pushed_as_an_artifact(path)
    assert reasons(check()) == [
        "Kustomization flux-system/part-0 needs OCIRepository flux-system/flux-system, which is not in the repository"
    ]


@pytest.mark.parametrize("name", ["kustomization.yaml", "kustomization.yml"])
def test_a_flux_kustomization_in_the_place_of_kustomizes_own_fails_the_build(name):
    cluster_with_workload()
    write(f"apps/{name}", kustomization("more", "./apps"))
    ran = check("clusters")
    assert ran.code == 2
    assert f"kustomize takes apps/{name} for its own file, and it holds another kind" in reasons(ran)[0]


def test_an_entry_point_that_patches_itself_is_built_as_patched():
    cluster(deployment(resources="{limits: {cpu: 1, memory: '${MEMORY}'}}"))
    patch = "- {op: add, path: /spec/postBuild, value: {substitute: {MEMORY: 2Gi}}}"
    patches = f"patches: [{{target: {{kind: Kustomization}}, patch: '{patch}'}}]"
    write("clusters/prod/flux-system/kustomization.yaml", f"resources: [gotk-sync.yaml]\n{patches}\n")
    assert memory_limits(check()) == ["2Gi"]


def test_a_missing_component_may_be_ignored():
    cluster_with_workload("components: [../three, ../absent]\nignoreMissingComponents: true")
    component = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n"
    write("three/kustomization.yaml", component + "replicas: [{name: web, count: 3}]\n")
    assert [each["replicas"] for each in check().json["workloads"]] == [3]


def test_the_config_says_where_the_files_of_an_oci_repository_are():
    head = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: OCIRepository\nmetadata: {name: a, namespace: flux-system}\n"
    source = "sourceRef: {kind: OCIRepository, name: a}"
    cluster(head + "spec: {url: 'oci://example.invalid/a'}\n", kustomization("apps", "./", source=source))
    write("apps/web.yaml", deployment())
    assert reasons(check("clusters"))[0].endswith("`sources` in the config can say where they are")
    write(".qoslint.yaml", "sources: [{url: 'oci://example.invalid/a', path: apps}]\n")
    assert memory_limits(check("clusters")) == ["512Mi"]
