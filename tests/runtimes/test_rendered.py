"""Sizes in charts and kustomizations are traced to the line that holds them, and fixed there."""

from pathlib import Path

import pytest

from tests.support import qoslint, tool, write

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("here")]

POD = """
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
    - name: web
      image: %s
      resources:
        limits:
          memory: 1Gi
"""
REDIS = """      args: [/conf/redis.conf]
      volumeMounts: [{name: conf, mountPath: /conf}]
  volumes: [{name: conf, configMap: {name: conf}}]
"""


def chart(container, values, image="web", more=""):
    tool("helm")
    write("shop/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0\n")
    write("shop/values.yaml", values)
    write("shop/templates/pod.yaml", (POD % image).replace("1Gi", '{{ .Values.limit | default "1Gi" }}') + container)
    write("shop/templates/more.yaml", more)


def variable(name, value):
    return f"      env:\n        - name: {name}\n          value: {value}\n"


def finding(*arguments):
    (found,) = (
        each for each in qoslint("check", *arguments, "--format", "json").json["findings"] if "runtime" in each["rule"]
    )
    return found


def rest_of_line(location):
    line = Path(location["path"]).read_text().split("\n")[location["line"] - 1]
    return f"{location['path']}:{location['line']} {line[location['column'] - 1 :]}"


@pytest.mark.parametrize(
    ("container", "values", "expected"),
    [
        (variable("ZOO_HEAP_SIZE", "{{ .Values.heap | quote }}"), "otherHeap: 2048\nheap: 2048\n", "2 2048"),
        (variable("JAVA_OPTS", "-Xmx{{ .Values.heap }}m"), "replicas: 2048\nheap: 2048\n", "2 2048"),
        (variable("JAVA_OPTS", "-Xms{{ .Values.minHeap }} -Xmx{{ .Values.heap }}"), "minHeap: 2g\nheap: 2g\n", "2 2g"),
        (
            variable("JAVA_OPTS", "{{ .Values.b | quote }}"),
            "a: -Xmx2g\nb: >-\n  -Xms2g\n  -Xmx2g -server\n",
            "4 -Xmx2g -server",
        ),
        (
            "      env: {{ toJson .Values.env }}\n",
            "env:\n  - name: JAVA_OPTS\n    value: '-Da=2 -Xmx2g'\n",
            "3 -Xmx2g'",
        ),
        ("      command: [java, '-Xmx{{ .Values.heap }}']\n", "port: 536870912\nheap: 536870912\n", "2 536870912"),
    ],
)
def test_a_size_is_traced_to_its_values_key(container, values, expected):
    chart(container, values)
    assert rest_of_line(finding("shop")["location"]) == f"shop/values.yaml:{expected}"


def test_the_size_and_the_limit_are_traced_to_different_files():
    chart(variable("JAVA_OPTS", "-Xmx{{ .Values.heap }}"), "heap: 2g\nlimit: 4Gi\n")
    found = finding("shop", "--values", write("small.yaml", "limit: 512Mi\n"))
    assert rest_of_line(found["location"]) == "shop/values.yaml:1 2g"
    assert rest_of_line(found["related"][0]) == "small.yaml:1 512Mi"


def test_a_size_in_a_config_file_is_traced_through_its_config_map():
    config_map = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: conf}\n"
    config_map += "data:\n  redis.conf: |{{ .Values.conf | nindent 4 }}\n"
    chart(REDIS, "conf: |\n  # maxmemory 2gb\n  maxmemory 2gb\n", "redis", config_map)
    assert rest_of_line(finding("shop")["location"]) == "shop/values.yaml:3 2gb"


def test_a_size_that_the_template_spells_out():
    chart(variable("JAVA_OPTS", "-server -Xmx2g"), "heap: 2g\n")
    assert rest_of_line(finding("shop")["location"]) == "shop/templates/pod.yaml:13 -Xmx2g"


@pytest.mark.parametrize(
    ("container", "before", "after"),
    [
        (variable("GOMEMLIMIT", "{{ .Values.soft | quote }}"), 'soft: "512Mi"\n', 'soft: "512MiB"\n'),
        (
            variable("JAVA_TOOL_OPTIONS", "{{ .Values.a }}"),
            "a: -Xms700Mi -Xmx700Mi -Db\n",
            "a: -Xms700m -Xmx700m -Db\n",
        ),
        (variable("JAVA_TOOL_OPTIONS", "-Xmx{{ .Values.heap }}"), "heap: '700Mi'\n", "heap: '700m'\n"),
        (variable("GOMEMLIMIT", "{{ .Values.limit }}"), "limit: 512Mi\n", "limit: 512Mi\n"),
    ],
)
def test_a_fix_is_made_in_the_values_file_unless_the_value_is_a_limit_too(container, before, after):
    chart(container, before)
    qoslint("check", "shop", "--fix")
    assert Path("shop/values.yaml").read_text() == after


@pytest.mark.parametrize(
    ("container", "overlay", "expected"),
    [
        ("      command:\n        - java\n        - -Xmx2g\n", "", "base/pod.yaml:13 -Xmx2g"),
        (
            variable("JAVA_OPTS", "-Xmx2g"),
            "patches:\n  - patch: |\n      apiVersion: v1\n      kind: Pod\n      metadata: {name: web}\n"
            "      spec: {containers: [{name: web, env: [{name: JAVA_OPTS, value: -Xms2g -Xmx2g}]}]}\n",
            "prod/kustomization.yaml:7 -Xmx2g}]}]}",
        ),
        (
            "      envFrom: [{configMapRef: {name: env}}]\n",
            "configMapGenerator:\n  - name: env\n    literals:\n      - OTHER=-Xmx2g\n      - JAVA_OPTS=-Xmx2g\n",
            "prod/kustomization.yaml:6 -Xmx2g",
        ),
        (REDIS, "configMapGenerator: [{name: conf, files: [redis.conf]}]\n", "prod/redis.conf:2 2gb"),
    ],
)
def test_a_size_is_traced_through_kustomize(container, overlay, expected):
    kustomization(container, overlay)
    assert rest_of_line(finding("prod")["location"]) == expected


def kustomization(container, overlay):
    tool("kustomize")
    write("base/pod.yaml", POD % ("redis" if container is REDIS else "web") + container)
    write("base/kustomization.yaml", "resources: [pod.yaml]\n")
    write("prod/redis.conf", "# maxmemory 2gb\nmaxmemory 2gb\n")
    write("prod/kustomization.yaml", f"resources: [../base]\n{overlay}")


def test_a_fix_is_made_in_a_base():
    kustomization(variable("JAVA_TOOL_OPTIONS", '"-server -Xmx700Mi"'), "")
    assert qoslint("check", "prod", "--fix").code == 0
    assert '"-server -Xmx700m"' in Path("base/pod.yaml").read_text()


def test_a_claim_is_traced_through_kustomize():
    kustomization("", "")
    claim = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: a}\n"
    claim += "spec:\n  resources:\n    requests:\n      storage: 9Gi\n"
    quota = "apiVersion: v1\nkind: ResourceQuota\nmetadata: {name: a}\nspec: {hard: {requests.storage: 1Gi}}\n"
    write("base/pod.yaml", f"{claim}---\n{quota}")
    (found,) = qoslint("check", "prod", "--format", "json").json["findings"]
    assert rest_of_line(found["location"]) == "base/pod.yaml:7 9Gi"


FLAGGED = """
{{- if .Values.enabled }}
apiVersion: apps/v1
kind: Deployment
metadata: {name: search}
spec:
  selector: {matchLabels: {app: search}}
  template:
    metadata: {labels: {app: search}}
    spec:
      containers:
        - name: search
          image: search
          command: [java, -Xmx2g, Main]
          resources: {{- toYaml .Values.resources | nindent 12 }}
{{- end }}
{{- if .Values.resized }}
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: search}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: search}
{{- end }}
"""


@pytest.mark.slow
def test_an_autoscaler_that_the_audit_switches_on_hides_no_heap():
    chart("", "enabled: false\nresized: false\nresources: {limits: {memory: 1Gi}}\n", more=FLAGGED)
    assert finding("shop", "--audit")["rule"] == "runtime-exceeds-limit"
