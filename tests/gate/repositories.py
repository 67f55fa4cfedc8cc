"""A git repository to change, and manifests to fill it with."""

import json
import subprocess
import textwrap

from tests.support import qoslint, write

GUARANTEED = "{limits: {cpu: 500m, memory: 512Mi}}"
BURSTABLE = "{requests: {cpu: 500m}, limits: {memory: 512Mi}}"
BARE = "{}"
TEMPLATE = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Chart.Name }}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: app
          image: app
          resources: {{- toYaml .Values.resources | nindent 12 }}
"""


def git(*arguments):
    command = ["git", "-c", "protocol.file.allow=always", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def commit(message="Change"):
    git("add", "--all")
    git("commit", "--quiet", "--allow-empty", "--message", message)
    return git("rev-parse", "HEAD")


def deployment(name="web", resources=GUARANTEED, *, namespace="shop", replicas=1, annotations=None, more="", pod=""):
    """`more` is another container, and `pod` a line of the pod's spec."""
    metadata = {"name": name, "namespace": namespace, "annotations": annotations}
    return textwrap.dedent(f"""\
        apiVersion: apps/v1
        kind: Deployment
        metadata: {json.dumps({key: value for key, value in metadata.items() if value})}
        spec:
          replicas: {replicas}
          selector: {{matchLabels: {{app: web}}}}
          template:
            metadata: {{labels: {{app: web}}}}
            spec:
              {pod}
              containers:
                - name: app
                  image: app
                  resources: {resources}
                {"- " * bool(more)}{more}
        """)


def limit_range(namespace="shop"):
    return (
        f"apiVersion: v1\nkind: LimitRange\nmetadata: {{name: defaults, namespace: {namespace}}}\n"
        "spec: {limits: [{type: Container, default: {cpu: 200m, memory: 256Mi}}]}\n"
    )


def documents(*texts):
    return "---\n".join(texts)


def chart(folder="charts/web", resources=GUARANTEED, *, template=TEMPLATE, version="1.0.0", dependencies=()):
    head = {"apiVersion": "v2", "name": folder.rpartition("/")[2], "version": version}
    write(f"{folder}/Chart.yaml", json.dumps(head | {"dependencies": list(dependencies)}))
    write(f"{folder}/values.yaml", f"resources: {resources}\n")
    write(f"{folder}/templates/deployment.yaml", template)


def overlay(folder, resources=None, base="../../base"):
    patch = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web, namespace: shop}\n"
    patch += f"spec: {{template: {{spec: {{containers: [{{name: app, resources: {resources or BARE}}}]}}}}}}\n"
    write(f"{folder}/kustomization.yaml", f"resources: [{base}]\npatches: [{{path: size.yaml}}]\n")
    write(f"{folder}/size.yaml", patch)


def kustomize_base(resources=BARE):
    write("base/kustomization.yaml", "resources: [web.yaml]\n")
    write("base/web.yaml", deployment(resources=resources))


def since(*arguments, revision="HEAD", command="check", **options):
    return qoslint(command, "--since", revision, "--format", "json", *arguments, **options)


def changes(ran):
    """Each changed workload's name, with its class before and after."""
    return [
        (each["name"], *(side and side["qos"] for side in (each["before"], each["after"])))
        for each in ran.json["comparison"]["workloads"]
    ]


def assert_quiet(ran, *, existing):
    report = ran.json
    assert (ran.code, report["findings"], report["summary"]["existing"]) == (0, [], existing)
    assert (report["comparison"]["workloads"], report["comparison"]["namespaces"]) == ([], [])


def remarks(ran):
    return "\n".join(ran.json["summary"]["remarks"])
