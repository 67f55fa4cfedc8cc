"""Workloads to measure, and what a report says about them."""

from tests.support import qoslint, write

POD = "web-7d9f8b6c5d-x2k4p"
HEADER = "NAMESPACE POD NAME CPU(cores) MEMORY(bytes)\n"


def workload(name, resources, kind="Deployment", namespace="shop", replicas=1, more=""):
    return f"""\
apiVersion: apps/v1
kind: {kind}
metadata: {{name: {name}, namespace: {namespace}}}
spec:
  replicas: {replicas}
  selector: {{matchLabels: {{app: {name}}}}}
  template:
    metadata: {{labels: {{app: {name}}}}}
    spec:
      containers:
        - name: app
          image: app
          resources: {resources}
{more}"""


def save(*documents, path="app.yaml"):
    return write(path, "---\n".join(documents))


def check(rows, *arguments):
    write("usage.txt", rows)
    return qoslint("check", "--format", "json", "--usage", "usage.txt", *arguments)


def uses(cpu, memory, pod=POD, namespace="shop"):
    return f"{HEADER}{namespace} {pod} app {cpu} {memory}\n"


def fix(rows, *arguments):
    return check(rows, "--fix", "--unsafe-fixes", *arguments)


def advice(ran):
    """The help of each finding on usage, by workload and resource."""
    return {
        (finding["object"]["name"], "cpu" if " cpu " in finding["message"] else "memory"): finding["help"]
        for finding in ran.json["findings"]
        if finding["rule"].endswith("-usage")
    }


def reasons(ran):
    return [gap["reason"].removesuffix("; review those sizes by hand") for gap in ran.json["unchecked"]]
