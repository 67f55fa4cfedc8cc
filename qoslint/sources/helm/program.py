"""Runs helm, 3 or 4, in a temporary folder."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from qoslint.read.inputs import CHART_FILE
from qoslint.sources.helm.archives import MAX_BYTES, ChartError, pack
from qoslint.sources.helm.charts import Dependency
from qoslint.sources.helm.folders import File
from qoslint.sources.helm.packages import Package, as_yaml
from qoslint.system import process
from qoslint.system.files import UnreadableError, describe
from qoslint.workspace import Workspace

TIME_LIMIT_SECONDS = 120.0
MISSING = "helm is not on PATH; install Helm 3 or 4: https://helm.sh/docs/intro/install/"
SCHEMA_FILE = "values.schema.json"
_MAX_MESSAGE = 600
_DRAFT = r"https?://json-schema\.org/(schema|draft-0[467]/schema|draft/20(19-09|20-12)/schema)#?"

# Given a chart, and the name and content of one of its files: what helm gets in its place, or None for nothing.
Alter = Callable[[Package, str, bytes], bytes | None]


class Helm(NamedTuple):
    flags: tuple[str, ...]  # the same for every render
    release_name: str

    def template(self, package: Package, values: Sequence[File], sets: Sequence[str], alter: Alter) -> str:
        with _scratch() as folder:
            (folder / "chart.tgz").write_bytes(pack(entries(package, alter)))
            names = {f"values-{index}.yaml": file for index, file in enumerate(values)}
            for name, file in names.items():
                (folder / name).write_bytes(file.data)
            options = [*self.flags, *(f"--values={name}" for name in names), *(f"--set={each}" for each in sets)]
            arguments = ["template", "--skip-tests", *options, "--", self.release_name, "./chart.tgz"]
            return _run(arguments, folder, {name: file.path for name, file in names.items()})


def fetch(dependency: Dependency) -> bytes:
    """Has helm download one dependency, with the user's repositories and logins, for a chart that has nothing else."""
    entry = {"name": dependency.name, "version": dependency.version or "*", "repository": dependency.repository}
    chart = {"apiVersion": "v2", "name": "fetch", "version": "0.0.0", "dependencies": [entry]}
    with _scratch() as folder:
        (folder / "chart").mkdir()
        (folder / "chart" / CHART_FILE).write_bytes(as_yaml(chart))
        _run(["dependency", "update", "chart"], folder, {})
        try:
            return Workspace().read(str(next((folder / "chart" / "charts").glob("*.tgz"), "")), MAX_BYTES)
        except UnreadableError as error:
            raise ChartError(f"what helm downloaded cannot be read: {error}") from None


def needs_network(schema: bytes) -> bool:
    """Whether a values schema refers to another file, which helm would download."""
    remote = []

    def look(pairs: list[tuple[str, Any]]) -> None:
        for key, value in pairs:
            if key in ("$ref", "$dynamicRef", "$recursiveRef", "$schema") and isinstance(value, str):
                remote.append(not (re.fullmatch(_DRAFT, value) if key == "$schema" else value.startswith("#")))

    try:
        json.loads(schema, object_pairs_hook=look)
    except (ValueError, RecursionError):
        return True  # there is no telling
    return any(remote)


def entries(package: Package, alter: Alter, prefix: str = "") -> Iterator[tuple[str, bytes]]:
    """Yields the files that helm gets, with every subchart in charts/."""
    for name, file in package.files.items():
        if (data := alter(package, name, file.data)) is not None:
            yield prefix + name, data
    for index, subchart in enumerate(package.subcharts):
        label = re.sub(r"\W", "-", subchart.chart.name)
        yield from entries(subchart, alter, f"{prefix}charts/{index}-{label}/")


@contextmanager
def _scratch() -> Iterator[Path]:
    try:
        with tempfile.TemporaryDirectory(prefix="qoslint-") as folder:
            yield Path(folder)
    except OSError as error:
        raise ChartError(f"a temporary copy cannot be written: {describe(error)}") from None


def _run(arguments: list[str], folder: Path, real_names: dict[str, str]) -> str:
    program = shutil.which("helm")
    if program is None:
        raise ChartError(MISSING)
    try:
        done = process.run(
            [os.path.abspath(program), *arguments],
            timeout=TIME_LIMIT_SECONDS,
            cwd=str(folder),
            env=_environment(folder),
        )
    except (process.ToolError, ValueError) as error:
        raise ChartError(str(error)) from None
    if done.code != 0:
        raise ChartError(f"helm: {_message(done.stderr, real_names) or f'exit code {done.code}'}")
    return done.stdout.decode(errors="replace").replace("\r\n", "\n")


def _environment(folder: Path) -> dict[str, str]:
    # With HELM_DEBUG, errors quote rendered text.
    inherited = {name: value for name, value in os.environ.items() if name != "HELM_DEBUG"}
    own = dict.fromkeys(("HELM_REPOSITORY_CACHE", "HELM_CONTENT_CACHE"), str(folder / "cache"))
    # A render is short, so collecting garbage late saves a good part of it.
    return {"GOGC": "400", **inherited, **own, "KUBECONFIG": str(folder / "no-kubeconfig")}


def _message(stderr: str, real_names: dict[str, str]) -> str:
    """Returns helm's error on one line, without the warnings before it or what it quotes of the output."""
    start = re.search(r"^Error: ", stderr, re.MULTILINE)
    text = " ".join(stderr[start.end() if start else 0 :].partition("\nUse --debug flag")[0].split())
    if "YAML parse error" in text:
        text = re.sub(r"(invalid map key|unknown anchor|cannot decode|unsupported map key)\b.*", r"\1", text)
    text = re.sub(r"\bvalues-[0-9]+\.yaml", lambda match: real_names.get(match[0], match[0]), text)
    return text if len(text) <= _MAX_MESSAGE else f"{text[: _MAX_MESSAGE // 2]} ... {text[-_MAX_MESSAGE // 2 :]}"
