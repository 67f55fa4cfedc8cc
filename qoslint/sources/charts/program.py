"""Runs helm, 3 or 4, in a temporary folder."""

import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import MappingProxyType

from qoslint.config.settings import Options
from qoslint.kube.served_kinds import served_kinds
from qoslint.model.record import Record
from qoslint.model.secrets import without_url_credentials
from qoslint.sources.charts.archives import pack
from qoslint.sources.charts.errors import ChartError
from qoslint.sources.charts.folders import File
from qoslint.sources.charts.packages import Package
from qoslint.sources.charts.redaction import only_places, redact
from qoslint.sources.charts.schemas import is_self_contained
from qoslint.sources.protocol import Request
from qoslint.sources.renders import Call, renders_of
from qoslint.system import process
from qoslint.system.files import describe

TIME_LIMIT_SECONDS = 120.0
MISSING = "helm is not on PATH"
INSTALL = "install Helm 3 or 4: https://helm.sh/docs/intro/install/"
SCHEMA_FILE = "values.schema.json"
_MAX_MESSAGE = 600
_ACTION = re.compile(rb"\{\{(?!-? */\*)(?:[^{}]++|\{(?!\{)|\}(?!\}))*+")
# What these give can be an ordinary number or word, or can choose a branch, so the output does not show their use.
_CHANGING = re.compile(rb"(?<![\w.$\"])(?:now|ago|durationRound|date\w*|htmlDate\w*|randInt|randNumeric|shuffle)\b")
_RANDOM = re.compile(rb"rand[A-Z]|uuidv|gen(?:Private|CA|Self|Signed)|htpasswd|bcrypt|encryptAES")
_NONE: Mapping[str, str] = MappingProxyType({})

# Given a chart, and the name and content of one of its files: what helm gets in its place, or None for nothing.
Alter = Callable[[Package, str, bytes], bytes | None]


class Helm(Record):
    flags: tuple[str, ...]  # the same for every render
    release_name: str
    request: Request
    string_keys: frozenset[str] = frozenset()  # those that are given with --set-string
    has_secrets: bool = False  # some of what it is given came from a Secret
    has_users_sets: bool = False  # the --set flags are the user's own, and not those of an object in the repository

    def template(self, package: Package, values: Sequence[File], sets: Sequence[str], alter: Alter) -> str:
        files = dict(entries(package, alter))
        options = [f"--set{'-string' if each.partition('=')[0] in self.string_keys else ''}={each}" for each in sets]
        hide = partial(redact, package=package, supplied=values, sets=sets)
        hide = partial(only_places, package=package) if self.has_secrets else hide
        paths = [file.path for _, member in package.members() for file in member.files.values()]
        call = template_call(files, values, [*self.flags, *self._built_in_kinds(), *options], self.release_name, hide)
        call = call._replace(
            subject=(package.path, self.release_name, self.has_secrets),
            files=(*paths, *(file.path for file in values)),
            may_store=(lambda: False) if self.has_secrets or self.has_users_sets else call.may_store,
        )
        try:
            return renders_of(self.request).output(call, self.request)
        except ChartError as error:
            # Only now, since equal renders share one failure, and each may have its own names for the same values.
            names = {_values_name(index): file.path for index, file in enumerate(values)}
            message = re.sub(r"\bvalues-[0-9]+\.yaml", lambda match: names.get(match[0], match[0]), str(error))
            raise ChartError(message) from None

    def _built_in_kinds(self) -> Iterator[str]:
        """A cluster tells a chart of each `group/version/Kind`, and `helm template` only of each `group/version`."""
        for flag in self.flags:
            if version := re.match(r"--kube-version=v?1\.([0-9]{1,3})", flag):
                yield f"--api-versions={','.join(served_kinds(int(version[1])))}"


def kube_version(options: Options, minor: int) -> str:
    patch = re.search(r"1\.[0-9]+\.[0-9]+\S*", options.kube_version or "")
    return patch[0] if patch else f"1.{minor}.0"


def common_flags(namespace: str, version: str, api_versions: Sequence[str]) -> tuple[str, ...]:
    return f"--namespace={namespace}", f"--kube-version={version}", *(f"--api-versions={each}" for each in api_versions)


def template_call(
    files: Mapping[str, bytes],
    values: Sequence[File] = (),
    options: Sequence[str] = (),
    release_name: str = "release",
    hide: Callable[[str], str] = str,
) -> Call:
    """Returns the call that renders the chart of these files. `hide` removes from an error what must not be shown."""
    named = {_values_name(index): file.data for index, file in enumerate(values)}
    arguments = ["template", "--skip-tests", *options, *(f"--values={name}" for name in named), "--", release_name]
    contents = (*files.values(), *named.values())  # `tpl` runs values as templates

    def calls(functions: re.Pattern[bytes]) -> bool:
        return any(functions.search(b" ".join(_ACTION.findall(data))) for data in contents)

    def run() -> str:
        with _scratch() as folder:
            for name, data in {"chart.tgz": pack(files.items()), **named}.items():
                (folder / name).write_bytes(data)
            return run_helm([*arguments, "./chart.tgz"], folder, hide=hide)

    return Call(
        version_command=(os.path.abspath(shutil.which("helm") or "helm"), "version"),
        inputs=(str(len(arguments)), *arguments, *files, *contents),
        run=run,
        may_store=lambda: not calls(_CHANGING),
        may_be_random=partial(calls, _RANDOM),
    )


def _values_name(index: int) -> str:
    return f"values-{index}.yaml"


def unaltered(_package: Package, _name: str, data: bytes) -> bytes:
    return data


def entries(package: Package, alter: Alter = unaltered, prefix: str = "") -> Iterator[tuple[str, bytes]]:
    """Yields the files that helm gets, with every subchart in charts/."""
    for name, file in package.files.items():
        data = alter(package, name, file.data)
        if data is not None and (name != SCHEMA_FILE or is_self_contained(data)):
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


def run_helm(
    arguments: list[str],
    folder: Path,
    *,
    environment: Mapping[str, str] = _NONE,
    hide: Callable[[str], str] = str,
) -> str:
    """Returns what helm prints, or raises ChartError."""
    program = shutil.which("helm")
    if program is None:
        raise ChartError(f"{MISSING}; {INSTALL}")
    try:
        done = process.run(
            [os.path.abspath(program), *arguments],
            timeout=TIME_LIMIT_SECONDS,
            cwd=str(folder),
            env={**_environment(folder), **environment},
        )
    except (process.ToolError, ValueError) as error:
        raise ChartError(str(error)) from None
    if done.code != 0:
        raise ChartError(f"helm: {_message(hide(done.stderr)) or f'exit code {done.code}'}")
    return done.stdout.decode(errors="replace").replace("\r\n", "\n")


def _environment(folder: Path) -> dict[str, str]:
    # With HELM_DEBUG, errors quote rendered text.
    inherited = {name: value for name, value in os.environ.items() if name != "HELM_DEBUG"}
    own = dict.fromkeys(("HELM_REPOSITORY_CACHE", "HELM_CONTENT_CACHE"), str(folder / "cache"))
    # A render is short, so collecting garbage late saves a good part of it.
    return {"GOGC": "400", **inherited, **own, "KUBECONFIG": str(folder / "no-kubeconfig")}


def _message(stderr: str) -> str:
    """Returns helm's error on one line, without the warnings before it."""
    start = re.search(r"^Error: ", stderr, re.MULTILINE)
    text = " ".join(stderr[start.end() if start else 0 :].partition("\nUse --debug flag")[0].split())
    # Go takes the start of a password that has a slash for a port.
    text = re.sub(r'(?<=invalid port) "[^"]*"', "", without_url_credentials(text))
    return text if len(text) <= _MAX_MESSAGE else f"{text[: _MAX_MESSAGE // 2]} ... {text[-_MAX_MESSAGE // 2 :]}"
