"""Lists Jsonnet and CUE, which make objects in a language that qoslint does not evaluate. A project is listed once."""

import os
import re
import shlex
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from qoslint.model.scope import Gap, GapKind
from qoslint.read.signs import has_sizes, suffix_of
from qoslint.system.files import is_within, shown
from qoslint.workspace import Workspace


class _Language(NamedTuple):
    name: str
    markers: tuple[str, ...]  # any of these is at the top of a project
    settings: tuple[str, ...]  # what the tools read besides the programs, at the top or beside a program


_JSONNET = _Language(
    "Jsonnet",
    markers=("jsonnetfile.json", "tkrc.yaml", "qbec.yaml"),
    settings=("jsonnetfile.json", "jsonnetfile.lock.json", "tkrc.yaml", "qbec.yaml", "chartfile.yaml", "spec.json"),
)
_CUE = _Language("CUE", markers=("cue.mod",), settings=("cue.mod",))
_LANGUAGES = {"jsonnet": _JSONNET, "libsonnet": _JSONNET, "cue": _CUE}

# Both languages also make dashboards, pipelines and schemas, which have none of these.
_KUBERNETES = (
    r"apiVersion\W{1,8}[\w./]{0,100}v\d|\bcontainers\+?:|k8s\.io/|ksonnet|k8s-libsonnet|tanka|timoni"
    r"|\b(?:k|k8s|kausal|kube)\.libsonnet|kube-prometheus/|\b(?:deployment|statefulSet|daemonSet|container)\.new\("
    r"|\breplicas\+?:"
)
_QUOTED_PATH = r"""["']([\w.-]{1,100}(?:/[\w.-]{1,100}){0,20})/?(?:\*[^"'\n]{0,100})?["']"""
_LIBRARIES = frozenset(("vendor", "cue.mod"))


def list_programs(paths: Sequence[str], named: Collection[str], workspace: Workspace) -> Iterator[Gap]:
    """Yields a gap for each project among these files that has to do with Kubernetes. A named one fails the run."""
    projects: dict[tuple[_Language, str], list[str]] = defaultdict(list)
    folders = {(_LANGUAGES[suffix_of(path)], os.path.dirname(path) or ".") for path in paths}
    tops = {each: _find_top(*each, folders, workspace) for each in folders}
    for path in paths:
        language = _LANGUAGES[suffix_of(path)]
        projects[language, tops[language, os.path.dirname(path) or "."]].append(path)
    for (language, top), files in projects.items():
        own = [path for path in files if _LIBRARIES.isdisjoint(path.split("/"))] or files
        texts = {path: workspace.text(path) for path in own}
        telling = [path for path, text in texts.items() if re.search(_KUBERNETES, text) or has_sizes(text)]
        asked_for = [path for path in files if path in named]
        environments = [path for path in own if _is_tanka_environment(path, texts[path], workspace)]
        if asked_for or environments or telling:
            entry = (asked_for or environments or _find_programs(own, telling))[0]
            tool, command = _choose_command(language, entry, entry in environments, top, workspace)
            cause, step = f"qoslint does not evaluate {tool}", f"use `{command} | qoslint check -`"
            inputs = _list_inputs(language, top, files, texts, workspace)
            yield Gap(entry, cause, fatal=bool(asked_for), kind=GapKind.OTHER_TOOL, inputs=inputs, step=step)


def _find_top(
    language: _Language, folder: str, all_folders: Collection[tuple[_Language, str]], files: Workspace
) -> str:
    """Returns the nearest folder with a marker, but no library's, or else the highest that holds a program."""
    above = list(map(shown, files.folders_up_from(folder)))
    outside_libraries = [each for each in above if _LIBRARIES.isdisjoint(each.split("/"))]
    for each in outside_libraries:
        if any(files.exists(os.path.join(each, marker)) for marker in language.markers):
            return each
    return next((each for each in reversed(above) if (language, each) in all_folders), folder)


def _is_tanka_environment(path: str, text: str, workspace: Workspace) -> bool:
    folder, name = os.path.split(path)
    return name == "main.jsonnet" and "tanka" in text + workspace.text(os.path.join(folder, "spec.json"))


def _find_programs(own: Sequence[str], telling: Sequence[str]) -> list[str]:
    """Puts first what can be run, as a library cannot, and of that what shows most plainly that it makes objects."""
    return sorted(own, key=lambda path: (suffix_of(path) == "libsonnet", path not in telling, path.count("/"), path))


def _choose_command(language: _Language, entry: str, is_tanka: bool, top: str, files: Workspace) -> tuple[str, str]:
    """Returns the tool's name, and the command that prints the objects."""
    folder = os.path.dirname(entry) or "."
    if is_tanka:
        return "Tanka's Jsonnet", f"tk show --dangerous-allow-redirect {shlex.quote(folder)}"
    if language is _JSONNET:
        vendor = shown(os.path.join(top, "vendor"))
        has_libraries = files.exists(os.path.join(top, "jsonnetfile.json"))
        return language.name, shlex.join(["kubecfg", "show", *(("-J", vendor) if has_libraries else ()), entry])
    if files.is_file(os.path.join(top, "timoni.cue")):
        return "Timoni's CUE", f"timoni build NAME {shlex.quote(top)}"
    if re.search(r"(?m)^bundle:", files.text(entry)):
        return "Timoni's CUE", f"timoni bundle build -f {shlex.quote(entry)}"
    package = folder if folder.startswith(".") else f"./{folder}"
    return language.name, f"cue export {shlex.quote(package)} -e 'yaml.MarshalStream(OBJECTS)' --out text"


def _list_inputs(
    language: _Language, top: str, files: Sequence[str], texts: dict[str, str], workspace: Workspace
) -> tuple[str, ...]:
    """Returns the programs, the tools' settings, and each path that a program names, as in an import."""
    folders = {top, *(os.path.dirname(path) or "." for path in texts)}
    wanted = {os.path.join(folder, name) for folder in folders for name in language.settings}
    for path, text in texts.items():
        starts = (os.path.dirname(path), top, os.path.join(top, "lib"), os.path.join(top, "vendor"))
        names = {name for name in re.findall(_QUOTED_PATH, text) if name.strip("./") and ("." in name or "/" in name)}
        wanted.update(os.path.join(start, name) for name in names for start in starts)
    found = (shown(path) for path in wanted if workspace.exists(path))
    return tuple(sorted({*files, *(path for path in found if not is_within(top, path))}))
