"""Small Kustomize trees, and ways to read what qoslint says of them."""

from pathlib import Path

from tests.support import qoslint, write

DEPLOYMENT = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: app
          image: app
          resources:
            requests:
              cpu: 100m
              memory: 128Mi
            limits:
              memory: 256Mi
"""
UNSIZED = DEPLOYMENT[: DEPLOYMENT.index("          resources:")]
PATCH = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  template:
    spec:
      containers:
        - name: app
          resources:
            requests:
              memory: 400m
"""


def base(deployment=DEPLOYMENT, folder="base"):
    write(f"{folder}/kustomization.yaml", "resources: [web.yaml]\n")
    write(f"{folder}/web.yaml", deployment)


def overlay(rest="", folder="prod", on="../base", **files):
    """Each keyword is a YAML file beside the kustomization."""
    write(f"{folder}/kustomization.yaml", f"resources:\n  - {on}\n{rest}")
    for name, text in files.items():
        write(f"{folder}/{name}.yaml", text)


def patched(patch=PATCH, **where):
    overlay("patches:\n  - path: patch.yaml\n", patch=patch, **where)


def check(*arguments):
    return qoslint("check", "--format", "json", *arguments)


def at(location):
    """A location's file, and its line from the column on."""
    line = Path(location["path"]).read_text(encoding="utf-8").split("\n")[location["line"] - 1]
    return location["path"], line[location["column"] - 1 :]


def found(ran):
    return [(each["rule"], *at(each["location"])) for each in ran.json["findings"] if each["severity"] != "note"]


def scopes(ran):
    return sorted({workload["scope"] for workload in ran.json["workloads"]})


def snapshot():
    return {path: path.read_bytes() if path.is_file() else None for path in Path().rglob("*")}
