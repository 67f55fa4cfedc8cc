"""Finding files, and accounting for everything that is not a manifest."""

import json
import os

import pytest

from tests.builders import container, controller, pod, save, thing
from tests.support import qoslint, write

pytestmark = pytest.mark.usefixtures("here")

BROKEN = "apiVersion: v1\nkind: Pod\nmetadata: {name: a\nspec: {}\n"
TEMPLATE = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: {{ .Release.Name }}-a\n"
PATCH = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: a}\nspec: {replicas: 2}\n"
DELETING = PATCH.replace("replicas: 2", "template: {spec: {containers: [{name: a, resources: {$patch: delete}}]}}")


def run(*arguments, stdin=None):
    return qoslint("check", "--format", "json", *arguments, stdin=stdin)


def names(ran):
    return sorted(each["name"] for each in ran.json["workloads"])


def test_a_folder_is_walked_without_what_git_ignores_or_is_excluded():
    os.mkdir(".git")
    write(".gitignore", "out/\n")
    write("a/.gitignore", "*.json\n!kept.json\n")
    write(".qoslint.yaml", "exclude: [vendor/]")
    for path in ("a/one.yml", "a/kept.json", "a/lost.json", "out/x.yaml", "vendor/x.yaml", "old/x.yaml", "a/x.txt"):
        save(path, pod(name=path.replace("/", "-")))
    assert names(run("--exclude", "old")) == ["a-kept.json", "a-one.yml"]
    assert names(run("a/x.txt", "out/x.yaml")) == ["a-x.txt", "out-x.yaml"]


def test_a_file_that_is_named_twice_is_read_once():
    save("a/pod.yaml", pod())
    assert names(run("a", "a/pod.yaml", "./a/../a/pod.yaml")) == ["web"]


def test_standard_input_and_lists():
    items = {"apiVersion": "v1", "kind": "List", "items": [pod(name="a"), pod(name="b")]}
    ran = run("-", stdin=json.dumps(items))
    assert names(ran) == ["a", "b"]
    assert ran.json["findings"][0]["location"]["path"] == "<stdin>"


def test_a_broken_document_hides_no_other():
    write("all.yaml", f"{BROKEN}---\n{json.dumps(pod(container(limits={'memory': '400m'})))}\n")
    ran = run()
    assert (ran.rules, ran.code) == (["invalid-yaml", "memory-unit"], 1)
    assert [each["location"]["line"] for each in ran.json["findings"]] == [4, 6]


def test_files_that_are_not_kubernetes_are_counted():
    save("pod.yaml", pod())
    write("compose.yaml", "services: {web: {image: a}}")
    write("package.json", "{ not json")
    ran = run()
    assert (ran.code, ran.json["summary"]["other_files"], ran.json["unchecked"]) == (0, 2, [])


@pytest.mark.parametrize("text", [TEMPLATE, PATCH, DELETING])
def test_a_template_or_a_patch_is_listed_and_fails_only_when_named_or_strict(text):
    save("pod.yaml", pod())
    write("other.yaml", text)
    assert [each["path"] for each in run().json["unchecked"]] == ["other.yaml"]
    assert [run().code, run("--strict").code, run("other.yaml").code] == [0, 2, 2]


def test_a_removed_api_version_is_listed():
    save("old.yaml", thing("Deployment", "a", "extensions/v1beta1"))
    assert "apps/v1" in run().json["unchecked"][0]["reason"]


@pytest.mark.parametrize("kind", ["deployment", "Deploymnet", "Deployment.", " Deployment ", "Deployments"])
def test_a_misspelt_kind_is_an_error(kind):
    save("a.yaml", controller(kind=kind))
    assert [each["help"] for each in run().json["findings"]] == ["write `kind: Deployment`"]


def test_an_unknown_kind_of_a_built_in_group_is_listed_if_it_has_containers():
    save("a.yaml", controller(kind="Workload"), thing("Endpoints", "a"), thing("Service", "a", spec={}))
    ran = run()
    assert (ran.json["findings"], len(ran.json["unchecked"])) == ([], 1)


def test_a_missing_path_is_exit_2_after_the_rest_is_reported():
    save("pod.yaml", pod(container(limits={"memory": "400m"})))
    ran = run("absent.yaml", "pod.yaml")
    assert (ran.code, ran.rules, ran.json["unchecked"][0]["path"]) == (2, ["memory-unit"], "absent.yaml")


@pytest.mark.parametrize("text", [None, "", "# nothing\n", "a: b\n"])
def test_no_object_at_all_is_exit_2(text):
    if text is not None:
        write("a.yaml", text)
    ran = qoslint("check")
    assert ran.code == 2
    assert "no Kubernetes object" in ran.out


def test_objects_that_make_no_pods_pass():
    save("a.yaml", thing("ConfigMap", "a"))
    assert run().code == 0


def test_a_missing_separator_loses_an_object():
    one = "apiVersion: v1\nkind: Pod\nmetadata: {name: %s}\nspec: {containers: [{name: a, image: a}]}\n"
    write("a.yaml", one % "a" + one % "b")
    ran = run()
    assert (names(ran), ran.rules) == (["b"], ["best-effort", "duplicate-key"])


@pytest.mark.parametrize(
    "lines",
    [
        "spec:\n  containers:\n  - name:\xa0a\n    image: a\n",
        "spec:\n  containers:\n  - name: a\n    image: a\n\xa0\xa0\xa0\xa0resources: {limits: {cpu: 1}}\n",
    ],
)
def test_a_no_break_space_is_named(lines):
    write("a.yaml", f"apiVersion: v1\nkind: Pod\nmetadata: {{name: a}}\n{lines}")
    (finding,) = run().json["findings"]
    assert "U+00A0" in finding["message"] + finding["help"]
