"""Small manifests with mistakes in them, and ways to fix them."""

import subprocess
import textwrap
from pathlib import Path

from tests.support import qoslint, write


def pod(*resources, name="web", extra="", annotations=""):
    """A container for each text. `extra` is a line of the first one, above its resources."""
    text = f"apiVersion: v1\nkind: Pod\nmetadata: {{name: {name}, annotations: {{{annotations}}}}}\n"
    text += "spec:\n  containers:\n"
    for index, each in enumerate(resources):
        text += f"    - name: {f'side{index}' if index else name}\n      image: app\n"
        text += f"      {extra}\n" * bool(extra and not index) + f"      resources: {each}\n"
    return text


def memory(amount, **more):
    return pod(f"{{limits: {{memory: {amount}}}}}", **more)


def read(path="web.yaml"):
    return Path(path).read_bytes().decode()


def fix(*arguments, **more):
    return qoslint("check", "--fix", "--format", "json", *arguments, **more)


def fixed(text, *arguments):
    """The text after --fix, and the run."""
    Path("web.yaml").write_bytes(text.encode())
    ran = fix(*arguments)
    return read(), ran


def reasons(ran):
    return " | ".join(each["reason"] for each in ran.json["fixes"]["dropped"])


def offered(*arguments, **more):
    """What a run without --fix says can be fixed."""
    findings = qoslint("check", "--format", "json", *arguments, **more).json["findings"]
    return [each["fix"] for each in findings if each["severity"] != "note"]


def git(*arguments, stdin=None, cwd=None):
    done = subprocess.run(["git", *arguments], input=stdin, cwd=cwd, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr


def chart(values, *containers, more=""):
    """Each container is the text of its `resources` and of whatever follows."""
    write("shop/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0\n")
    write("shop/values.yaml", values)
    write("shop/templates/pod.yaml", pod(*containers or ["{{ toJson .Values.resources }}"]) + textwrap.dedent(more))


def base(text):
    write("base/web.yaml", text)
    write("base/kustomization.yaml", "resources: [web.yaml]\n")


def overlay(name, more=""):
    write(f"{name}/kustomization.yaml", f"resources: [../base]\nnamespace: {name}\n{more}")


def replacing(field, value, container=0):
    operation = f"- {{op: replace, path: /spec/containers/{container}/resources/{field}, value: {value}}}"
    return f"patches:\n  - target: {{kind: Pod}}\n    patch: |\n      {operation}\n"
