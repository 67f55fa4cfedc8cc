"""Turns the paths of a run into the files to read."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from qoslint.config.settings import Settings
from qoslint.model.scope import Gap, GapKind
from qoslint.system.files import STDIN, shown
from qoslint.workspace import Workspace
from qoslint.workspace.patterns import Patterns
from qoslint.workspace.walk import walk

_SUFFIXES = (".yaml", ".yml", ".json")
KUSTOMIZATION_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
CHART_FILE = "Chart.yaml"
HELMFILE_TEMPLATES = (".yaml.gotmpl", ".yml.gotmpl")
_HELMFILE = "a helmfile can run programs, so it was not rendered; use `helmfile template | qoslint check -`"
_ABSENT_SUBMODULE = "this submodule is not checked out; run `git submodule update --init`, or exclude it"


class InputFile(NamedTuple):
    path: str
    named: bool


class FoundFiles(NamedTuple):
    files: list[InputFile]
    unchecked: list[Gap]
    folders: dict[str, list[str]]  # the files in each folder that was asked for, if it could be listed in full


def is_manifest_name(name: str) -> bool:
    return name.lower().endswith(_SUFFIXES) or name in KUSTOMIZATION_NAMES


def is_archive_name(name: str) -> bool:
    return name.lower().endswith((".tgz", ".tar.gz"))


def input_name(path: str) -> str:
    """Returns a path from the command line as reports show it."""
    return STDIN if path == "-" else shown(path or ".")


def find_inputs(
    workspace: Workspace, paths: Iterable[str], settings: Settings, *, are_named: bool = True
) -> FoundFiles:
    """Lists the files at these paths. One that is named is read whatever its suffix, and whatever would exclude it."""
    files: dict[str, bool] = {}
    unchecked, folders = [], {}
    for path in paths:
        if path != "-" and workspace.is_folder(path):
            listing = walk(workspace, path, _is_input_name, excluded(settings, path))
            for found in listing.files:
                files.setdefault(found, False)
            unchecked += [Gap(where, reason, fatal=True) for where, reason in listing.unreadable]
            unchecked += [Gap(each, _ABSENT_SUBMODULE, kind=GapKind.EMPTY_FOLDER) for each in listing.absent_submodules]
            if not (listing.unreadable or listing.absent_submodules):
                folders[shown(path)] = listing.files
        else:
            files[input_name(path)] = are_named
    helmfiles = {path for path in files if _is_helmfile(path, workspace)}
    unchecked += [Gap(path, _HELMFILE, fatal=files[path]) for path in sorted(helmfiles)]
    left = (InputFile(*entry) for entry in files.items() if entry[0] not in helmfiles)
    inputs = [each for each in left if each.named or not each.path.endswith(HELMFILE_TEMPLATES)]
    return FoundFiles(files=inputs, unchecked=unchecked, folders=folders)


def _is_input_name(name: str) -> bool:
    return is_manifest_name(name) or name.endswith((".tgz", *HELMFILE_TEMPLATES))


def _is_helmfile(path: str, workspace: Workspace) -> bool:
    """Goes by the names that helmfile looks for, and their like. Its output may have been saved under one."""
    if "helmfile" not in path or not re.search(r"(?:^|/)helmfile(?:[.-][^/]*|\.d/[^/]*)?\.ya?ml(?:\.gotmpl)?$", path):
        return False
    text = workspace.text(path)
    return bool(re.search(r"(?m)^(?:releases|helmfiles|bases):|\{\{", text)) and not re.search(
        r"(?m)^(?:kind|jobs):", text
    )


def excluded(settings: Settings, root: str = ".") -> list[Patterns]:
    """Returns the exclude patterns. The config's start at its folder, and the flag's both here and at `root`."""
    config, flags = settings.config, settings.options.exclude
    patterns = [Patterns(config.folder, config.exclude)] if config.exclude else []
    return patterns + [Patterns(folder, flags) for folder in dict.fromkeys((root, ".")) if flags]
