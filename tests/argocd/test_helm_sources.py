import json
from pathlib import Path

import pytest

from tests.argocd.repositories import (
    ORIGIN,
    TEMPLATE,
    application,
    application_head,
    check,
    only_gap,
    place_of,
    places,
    replicas,
    write_chart,
)
from tests.operators.resources import resource
from tests.support import qoslint, write

pytestmark = pytest.mark.slow

LAYERS = [
    "valueFiles: [two.yaml]",
    "valueFiles: [two.yaml, /envs/three.yaml]",
    "valueFiles: [two.yaml]\n  values: 'replicas: 4'",
    "values: 'replicas: 4'\n  valuesObject: {replicas: 5}",
    "valuesObject: {replicas: 5}\n  parameters: [{name: replicas, value: '6'}]",
    "parameters: [{name: replicas, value: '7', forceString: true}, {name: replicas, value: '6'}]",
    "parameters: [{name: replicas, value: '7', forceString: true}]\n  fileParameters: [{name: replicas, path: eight}]",
]


@pytest.mark.parametrize(("wanted", "helm"), list(enumerate(LAYERS, 2)))
def test_each_way_of_giving_values_beats_the_one_before(wanted, helm):
    write("charts/web/two.yaml", "replicas: 2")
    write("envs/three.yaml", "replicas: 3")
    write("charts/web/eight", "8")
    write("app.yaml", application(f"helm:\n  {helm}"))
    assert replicas(check()) == {"web": wanted}


def test_values_is_not_merged_with_values_object():
    write("app.yaml", application("helm: {values: 'replicas: 4', valuesObject: {name: other}}"))
    assert replicas(check()) == {"other": 1}


def test_the_release_has_its_own_name_and_namespace_and_the_destination_fills_gaps():
    write_chart(
        "charts/web", template=TEMPLATE.replace(".Release.Name }}", ".Release.Name }}-{{ .Release.Namespace }}")
    )
    write("app.yaml", application("helm: {releaseName: front, namespace: own}"))
    (workload,) = check().json["workloads"]
    assert workload["name"] == "front-own"
    assert workload["namespace"] == "shop"


def test_a_parameter_may_have_commas_and_the_build_environment():
    write_chart("charts/web", template=TEMPLATE.replace("default .Release.Name", 'replace "," "-"'))
    write("app.yaml", application("helm: {parameters: [{name: name, value: '$ARGOCD_APP_NAME,${HOME}b'}]}"))
    assert replicas(check()) == {"web-b": 1}


def test_values_come_from_another_source_by_its_ref():
    write("envs/prod.yaml", "resources:\n  limits:\n    memory: 512m\n")
    sources = f"""\
  sources:
    - {{repoURL: "{ORIGIN}", path: charts/web, helm: {{valueFiles: [$values/envs/prod.yaml]}}}}
    - {{repoURL: "{ORIGIN}", ref: values}}
"""
    write("app.yaml", application_head() + sources)
    ran = check()
    assert places(ran) == [("envs/prod.yaml", 3)]
    assert ran.json["unchecked"] == []


def test_the_last_source_with_an_object_wins():
    write_chart("charts/other", replicas=3)
    sources = "".join(f"    - {{repoURL: '{ORIGIN}', path: charts/{name}}}\n" for name in ("web", "other"))
    write("app.yaml", f"{application_head()}  sources:\n{sources}")
    assert [each["replicas"] for each in check().json["workloads"]] == [3]


def test_a_glob_gives_its_files_in_order():
    write("envs/a.yaml", "{replicas: 2, name: first}")
    write("envs/deeper/b.yaml", "replicas: 3")
    write("app.yaml", application("helm: {valueFiles: ['/envs/**/*.yaml']}"))
    assert replicas(check()) == {"first": 3}


def test_a_missing_values_file_fails_unless_it_may_be_missing():
    write("app.yaml", application("helm:\n  valueFiles:\n    - prod.yaml"))
    ran = check()
    assert ran.code == 2
    assert only_gap(ran)["line"] == place_of("app.yaml", "prod.yaml")[1]
    write("app.yaml", application("helm: {valueFiles: [prod.yaml], ignoreMissingValueFiles: true}"))
    assert replicas(check()) == {"web": 1}


def test_an_encrypted_values_file_is_listed_and_the_rest_is_checked():
    write("app.yaml", application("helm: {valueFiles: ['secrets://secrets.yaml']}"))
    ran = check()
    assert replicas(ran) == {"web": 1}
    assert "without some of its values: 'secrets://secrets.yaml'" in only_gap(ran)["reason"]


def test_override_files_patch_the_source_but_not_its_path():
    write("charts/web/.argocd-source.yaml", "path: elsewhere\nhelm: {releaseName: front, values: 'replicas: 2'}")
    write(
        "charts/web/.argocd-source-web.yaml", "helm:\n  parameters:\n    - {name: resources.limits.memory, value: 5m}"
    )
    write("app.yaml", application("helm: {parameters: [{name: replicas, value: '9'}]}"))
    ran = check()
    assert replicas(ran) == {"front": 2}
    assert places(ran) == [("charts/web/.argocd-source-web.yaml", 3)]


WAYS = {
    "values": "helm:\n  values: |\n    resources:\n      limits:\n        memory: 512m",
    "valuesObject": "helm:\n  valuesObject:\n    resources:\n      limits:\n        memory: 512m",
    "parameters": "helm:\n  parameters:\n    - name: resources.limits.memory\n      value: 512m",
}


@pytest.mark.parametrize("source", WAYS.values(), ids=WAYS)
class TestTheLineToEdit:
    def test_is_found_and_fixed(self, source):
        write("app.yaml", application(source))
        assert places(check()) == [place_of("app.yaml", "512m")]
        assert qoslint("check", "--fix").code == 0
        assert Path("app.yaml").read_text() == application(source.replace("512m", "512Mi"))

    def test_takes_a_suppression(self, source):
        write("app.yaml", application(f"{source}  # qoslint: ignore[memory-unit]", cluster="prod"))
        assert check().json["findings"] == []

    def test_is_found_and_fixed_through_kustomize(self, source):
        write("apps/kustomization.yaml", "resources: [app.yaml]")
        write("apps/app.yaml", application(source))
        assert places(check()) == [place_of("apps/app.yaml", "512m")]
        assert qoslint("check", "--fix").code == 0


PARENT_VALUES = """\
apps:
  - name: one
    values: {replicas: 2}
  - name: two
    values:
      resources:
        limits:
          memory: 512m
"""


@pytest.mark.parametrize("field", ["values: |", "valuesObject:"])
def test_applications_are_followed_out_of_a_chart_and_traced_back_into_its_values(field):
    child = application(f"helm:\n  {field}\n    {{{{- toYaml .values | nindent 8 }}}}", name="{{ .name }}")
    write_chart("charts/apps", template=f"{{{{ range .Values.apps }}}}\n---\n{child}{{{{ end }}}}")
    write("charts/apps/values.yaml", PARENT_VALUES)
    ran = check()
    assert replicas(ran) == {"one": 2, "two": 1}
    assert places(ran) == [("charts/apps/values.yaml", 8)]
    assert qoslint("check", "--fix").code == 0
    assert Path("charts/apps/values.yaml").read_text() == PARENT_VALUES.replace("512m", "512Mi")
    write("charts/apps/values.yaml", PARENT_VALUES.replace("resources", "appResources"))
    assert places(check(), "ignored-values") == [("charts/apps/values.yaml", 6)]


def test_the_defaults_of_a_chart_of_applications_need_not_work_if_it_has_environments():
    write_chart("charts/web")
    write("charts/web/values-prod.yaml", "replicas: 1\n")
    write_chart("charts/apps", template=application("helm: {valueFiles: ['values-{{ .Values.environment }}.yaml']}"))
    assert check().code == 2
    write("charts/apps/values-prod.yaml", "environment: prod\n")
    ran = check()
    assert "it comes from the defaults of charts/apps" in only_gap(ran)["reason"]
    assert ran.code == 0


def test_a_failure_says_when_it_may_come_from_the_defaults_of_the_chart_above():
    write_chart("charts/apps", template=application("helm: {valueFiles: ['values-{{ .Values.environment }}.yaml']}"))
    hint = "it comes from the defaults of charts/apps, which may need --values"
    assert hint in only_gap(check("charts/apps"))["reason"]
    assert hint not in only_gap(check("charts/apps", "--set", "environment=prod"))["reason"]


def test_a_linked_object_in_the_same_release_leaves_no_gap():
    plugin = {"name": "barman-cloud.cloudnative-pg.io", "parameters": {"barmanObjectName": "main"}}
    write_chart("charts/web", template=json.dumps(resource("Cluster", plugins=[plugin]), indent=1))
    write("charts/web/templates/store.yaml", json.dumps(resource("ObjectStore"), indent=1))
    write("app.yaml", application())
    assert check("app.yaml").json["unchecked"] == []


def test_a_manifest_beside_the_templates_of_a_deployed_chart_is_checked_as_a_plain_file():
    write_chart("charts/web")
    write("apps/web.yaml", application())
    extra = TEMPLATE.replace("{{ .Values.name | default .Release.Name }}", "extra").replace(
        "{{ .Values.replicas }}", "1"
    )
    write("charts/web/extra.yaml", extra.partition("{{-")[0] + "{limits: {memory: 512m}}\n")
    ran = check()
    assert places(ran) == [place_of("charts/web/extra.yaml", "512m")]
    assert ran.json["unchecked"] == []


def test_the_application_that_bootstraps_a_chart_from_inside_its_folder_deploys_nothing_twice():
    write_chart("charts/web")
    write("apps/Chart.yaml", "{apiVersion: v2, name: apps, version: 1.0.0}")
    write("apps/templates/web.yaml", application())
    for path in ("apps/templates/apps.yaml", "apps/bootstrap.yaml"):
        write(path, application(name="apps", path="apps", namespace="argocd"))
    assert [each["name"] for each in check().json["workloads"]] == ["web"]
