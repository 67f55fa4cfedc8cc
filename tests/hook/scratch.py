"""A git repository to make commits in, and manifests to fill it with."""

import os
import subprocess
import sys

from tests.support import Ran, qoslint, write

CHART_DEPLOYMENT = """\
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
          resources: {{- include "resources" . | nindent 12 }}
"""
HELPERS = '{{- define "resources" -}}{{ toYaml .Values.resources }}{{- end }}\n'
MISTAKEN_HELPERS = HELPERS.replace(".resources }}", '.resources | replace "Mi" "m" }}')
VALUES = "# Sized for a small shop.\nresources:\n  requests:\n    cpu: 100m\n    memory: 400Mi\n"


def deployment(name="web", namespace="shop", memory="256Mi", replicas=1, spec=""):
    """`spec` is a line of the pod's spec. With no memory it is BestEffort."""
    resources = f"{{limits: {{memory: {memory}}}}}" if memory else "{}"
    return (
        f"apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: {name}, namespace: {namespace}}}\nspec:\n"
        f"  replicas: {replicas}\n  strategy: {{type: Recreate}}\n  selector: {{matchLabels: {{app: {name}}}}}\n"
        f"  template:\n    metadata: {{labels: {{app: {name}}}}}\n    spec:\n      {spec}\n      containers:\n"
        f"        - name: app\n          image: app\n          resources: {resources}\n"
    )


def limit_range(limits="max: {memory: 1Gi}", namespace="shop"):
    metadata = f"{{name: caps, namespace: {namespace}}}" if namespace else "{name: caps}"
    spec = f"spec:\n  limits:\n    - {{type: Container, {limits}}}\n"
    return f"apiVersion: v1\nkind: LimitRange\nmetadata: {metadata}\n{spec}"


def chart(folder="charts/shop", values=VALUES, library=None):
    """With a library, given as the dependency's repository, the helpers are that chart's."""
    name = os.path.basename(folder)
    dependency = f"dependencies: [{{name: common, version: 1.0.0, repository: '{library}'}}]\n" if library else ""
    write(f"{folder}/Chart.yaml", f"apiVersion: v2\nname: {name}\nversion: 1.0.0\n{dependency}")
    write(f"{folder}/values.yaml", values)
    write(f"{folder}/templates/deployment.yaml", CHART_DEPLOYMENT)
    if not library:
        write(f"{folder}/templates/_helpers.tpl", HELPERS)


def git(*arguments):
    subprocess.run(["git", *arguments], check=True, capture_output=True)


def save():
    """Commits everything, past any hook."""
    git("add", "--all")
    git("commit", "--quiet", "--no-verify", "--allow-empty", "--message", "Save")


def hook(*arguments, env=None):
    return qoslint("hook", "--format", "json", *arguments, env=env)


def blamed(ran):
    """The rule and the object's name, for each error and warning."""
    findings = (each for each in ran.json["findings"] if each["severity"] != "note")
    return sorted((each["rule"], (each["object"] or {}).get("name")) for each in findings)


def run(*argv, env=None):
    done = subprocess.run(argv, capture_output=True, encoding="utf-8", env=os.environ | (env or {}), check=False)
    return Ran(done.returncode, done.stdout, done.stderr)


class PreCommit:
    """The real pre-commit in the working directory, with this project as its one repository of hooks."""

    def __init__(self, source, revision):
        self.source, self.revision = source, revision

    def install(self, *hooks):
        """Each hook is an id, or the YAML of its whole entry."""
        entries = ", ".join(each if ":" in each else f"{{id: {each}}}" for each in hooks)
        config = f"repos: [{{repo: '{self.source}', rev: '{self.revision}', hooks: [{entries}]}}]\n"
        write(".pre-commit-config.yaml", config)
        ran = self.run("install", "--install-hooks")
        assert ran.code == 0, ran.out + ran.err

    def run(self, *arguments, env=None):
        return run(sys.executable, "-m", "pre_commit", *arguments, env=env)

    def commit(self, env=None):
        """Of everything. git sends a hook's output to standard error."""
        git("add", "--all")
        return run("git", "commit", "--quiet", "--message", "Change", env=env)
