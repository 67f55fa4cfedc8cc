"""Applications, a chart for them to deploy, and ways to read the report."""

import textwrap
from pathlib import Path

from tests.support import qoslint, write

ORIGIN = "https://git.example.invalid/shop/deploy.git"
TEMPLATE = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Values.name | default .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: app
          image: app
          resources: {{- toYaml .Values.resources | nindent 12 }}
"""


def write_chart(folder, *, version="1.0.0", replicas=1, memory="256Mi", template=TEMPLATE):
    write(f"{folder}/Chart.yaml", f"apiVersion: v2\nname: {Path(folder).name}\nversion: {version}\n")
    write(
        f"{folder}/values.yaml", f"replicas: {replicas}\nresources:\n  limits:\n    cpu: 100m\n    memory: {memory}\n"
    )
    write(f"{folder}/templates/deployment.yaml", template)


def block(text, indent):
    return textwrap.indent(textwrap.dedent(text).strip("\n"), " " * indent) + "\n" if text else ""


def application(more="", *, name="web", path="charts/web", url=ORIGIN, namespace="shop", cluster="in-cluster"):
    """`more` is further lines of the source."""
    head = application_head(name=name, namespace=namespace, cluster=cluster)
    where = f"    path: {path}\n" if path else ""
    return f"{head}  source:\n    repoURL: {url}\n{where}{block(more, 4)}"


def application_head(*, name="web", namespace="shop", cluster="in-cluster"):
    return (
        f"apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata:\n  name: {name}\n  namespace: argocd\n"
        f"spec:\n  destination: {{name: {cluster}, namespace: {namespace}}}\n"
    )


def application_set(generators, name, source="", *, go=True, more="", path="charts/web"):
    """`source` is further lines of the template's source, and `more` of the set's spec."""
    return (
        "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata:\n  name: web\n  namespace: argocd\n"
        f"spec:\n  goTemplate: {str(go).lower()}\n  generators:\n{block(generators, 4)}"
        f"  template:\n    metadata:\n      name: '{name}'\n    spec:\n"
        "      destination: {name: in-cluster, namespace: shop}\n"
        f"      source:\n        repoURL: {ORIGIN}\n        path: '{path}'\n{block(source, 8)}{block(more, 2)}"
    )


def check(*arguments, command="check"):
    return qoslint(command, "--format", "json", *arguments)


def replicas(ran):
    return {each["name"]: each["replicas"] for each in ran.json["workloads"]}


def places(ran, rule="memory-unit"):
    found = (each["location"] for each in ran.json["findings"] if each["rule"] == rule)
    return [(each["path"], each["line"]) for each in found]


def place_of(path, text):
    """The one line of a file that has this text."""
    (number,) = (number for number, line in enumerate(Path(path).read_text().split("\n"), 1) if text in line)
    return path, number


def only_gap(ran):
    (gap,) = ran.json["unchecked"]
    return gap
