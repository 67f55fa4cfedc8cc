"""Writes small charts, and reads where findings point."""

import io
import tarfile
import textwrap
from pathlib import Path

from tests.support import qoslint, resolve, write

APP = """
- name: app
  image: app
  resources: {{ toYaml .Values.resources | nindent 12 }}
"""
SIZED = "resources:\n  requests:\n    memory: 64Mi\n"
MISTAKE = "resources:\n  limits:\n    memory: 400m\n"

_DEPLOYMENT = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-{{ .Chart.Name }}
spec:
  replicas: {{ .Values.replicas | default 1 }}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
"""


def deployment(containers=APP):
    """Its first container starts on line 12."""
    return _DEPLOYMENT + textwrap.indent(textwrap.dedent(containers).lstrip("\n"), " " * 8)


def chart(folder="shop", values="resources: {}\n", containers=APP, more="", version="1.0.0", name=None):
    """`more` goes into Chart.yaml, from line 4. With no containers the chart has no template."""
    name = name or Path(folder).resolve().name
    write(f"{folder}/Chart.yaml", f"apiVersion: v2\nname: {name}\nversion: {version}\n{more}")
    write(f"{folder}/values.yaml", values)
    if containers:
        write(f"{folder}/templates/deployment.yaml", deployment(containers))


def needs(name, repository="https://charts.invalid", version="1.x", **more):
    fields = "".join(f", {key}: {value}" for key, value in more.items())
    return f"dependencies:\n  - {{name: {name}, version: '{version}', repository: '{repository}'{fields}}}\n"


def archive(path, files):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w:gz") as tar:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))


def files_of(folder):
    return {path.as_posix(): path.read_bytes() for path in sorted(Path(folder).rglob("*")) if path.is_file()}


def check(*arguments, **options):
    return qoslint("check", "--format", "json", *arguments, **options)


def places(ran, rule):
    found = (finding["location"] for finding in ran.json["findings"] if finding["rule"] == rule)
    return [f"{location['path']}:{location['line'] or 0}" for location in found]


def workloads(ran):
    return sorted(workload["name"] for workload in ran.json["workloads"])


def reasons(ran):
    return {entry["path"]: entry["reason"] for entry in ran.json["unchecked"]}


def load(*paths, pending=None, **options):
    """The rendered parts. `pending` holds contents to read in place of the files'."""
    return [each.part for each in resolve(*paths, pending=pending, **options)[1:]]
