"""Turns the paths of a run into the files to read."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from qoslint.config.settings import Settings
from qoslint.model.scope import Gap
from qoslint.system.files import STDIN, shown
from qoslint.system.patterns import Patterns
from qoslint.system.walk import walk

_SUFFIXES = (".yaml", ".yml", ".json")
KUSTOMIZATION_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
CHART_FILE = "Chart.yaml"


class InputFile(NamedTuple):
    path: str
    named: bool


class Inputs(NamedTuple):
    files: list[InputFile]
    unchecked: list[Gap]


def is_manifest_name(name: str) -> bool:
    return name.lower().endswith(_SUFFIXES) or name in KUSTOMIZATION_NAMES


def is_archive_name(name: str) -> bool:
    return name.lower().endswith((".tgz", ".tar.gz"))


def may_have_charts(files: Iterable[InputFile], paths: Iterable[str]) -> bool:
    """Whether a chart is among the files, or one of the run's paths leads into one."""
    names = (file.path.rpartition("/")[2] for file in files)
    if any(name == CHART_FILE or is_archive_name(name) for name in names):
        return True
    return any(path != "-" and nearest_chart(path) is not None for path in paths)


def is_chart(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, CHART_FILE))


def nearest_chart(path: str) -> str | None:
    """The chart folder that is this path or holds it, looking no higher than the repository's root."""
    folder = os.path.abspath(path)
    while not is_chart(folder):
        if os.path.dirname(folder) == folder or os.path.exists(os.path.join(folder, ".git")):
            return None
        folder = os.path.dirname(folder)
    return shown(folder)


def find_inputs(paths: Iterable[str], settings: Settings) -> Inputs:
    """A file that is named is read whatever its suffix, and whatever would exclude it."""
    files: dict[str, bool] = {}
    unchecked = []
    for path in paths:
        if path == "-":
            files[STDIN] = True
        elif os.path.isdir(path):
            listing = walk(path, _is_input_name, excluded(settings, path))
            for found in listing.files:
                files.setdefault(found, False)
            unchecked += [Gap(where, reason, fatal=True) for where, reason in listing.unreadable]
        else:
            files[shown(path or ".")] = not settings.triggered
    return Inputs([InputFile(*entry) for entry in files.items()], unchecked)


def _is_input_name(name: str) -> bool:
    return is_manifest_name(name) or name.endswith(".tgz")


def excluded(settings: Settings, root: str = ".") -> list[Patterns]:
    """The config's patterns start at its folder. Those of --exclude start here, and at the folder being walked."""
    config, flags = settings.config, settings.options.exclude
    patterns = [Patterns(config.folder, config.exclude)] if config.exclude else []
    return patterns + [Patterns(folder, flags) for folder in dict.fromkeys((root, ".")) if flags]
