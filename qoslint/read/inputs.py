"""Turns the paths of a run into the files to read."""

from collections.abc import Iterable
from typing import NamedTuple

from qoslint.config.settings import Settings
from qoslint.model.record import Record
from qoslint.model.scope import Gap, GapKind
from qoslint.read import signs
from qoslint.syntax.encoding import Undecodable, decode
from qoslint.system.files import STDIN, TooLargeError, UnreadableError, shown
from qoslint.workspace import Workspace
from qoslint.workspace.patterns import Patterns
from qoslint.workspace.walk import walk

_SUFFIXES = (".yaml", ".yml", ".json")
KUSTOMIZATION_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
CHART_FILE = "Chart.yaml"
HELMFILE_TEMPLATES = (".yaml.gotmpl", ".yml.gotmpl")
_ABSENT_SUBMODULE = "this submodule is not checked out"
_CHECK_OUT = "run `git submodule update --init`, or exclude it"


class InputFile(NamedTuple):
    path: str
    named: bool


class FoundFiles(Record):
    files: list[InputFile]
    unchecked: list[Gap]
    folders: dict[str, list[str]]  # the files in each folder that was asked for, if it could be listed in full
    others: tuple[InputFile, ...] = ()  # code and the like, which no source reads
    excluded: tuple[str, ...] = ()  # files and folders


def is_manifest_name(name: str) -> bool:
    return name.lower().endswith(_SUFFIXES) or name in KUSTOMIZATION_NAMES


def is_archive_name(name: str) -> bool:
    return name.lower().endswith((".tgz", ".tar.gz"))


def input_name(path: str) -> str:
    """Returns a path from the command line as reports show it."""
    return STDIN if path == "-" else shown(path or ".")


def find_inputs(workspace: Workspace, paths: Iterable[str], settings: Settings) -> FoundFiles:
    """Lists the files at these paths. One that is named is read whatever its suffix, and whatever would exclude it."""
    files: dict[str, bool] = {}
    others: dict[str, bool] = {}
    unchecked, folders, left_out = [], {}, []
    for path in paths:
        if path != "-" and workspace.is_folder(path):
            listing = walk(workspace, path, _is_input_name, excluded(settings, path), others=_may_matter)
            own = sorted((*listing.files, *(each for each in listing.others if _is_input(each, workspace))))
            files |= {found: False for found in own if found not in files}
            others |= {found: False for found in listing.others if found not in others}
            left_out += listing.excluded
            unchecked += [Gap(where, reason, fatal=True) for where, reason in listing.unreadable]
            for each in listing.absent_submodules:
                unchecked.append(Gap(each, _ABSENT_SUBMODULE, kind=GapKind.EMPTY_FOLDER, step=_CHECK_OUT))
            if not (listing.unreadable or listing.absent_submodules):
                folders[shown(path)] = own
        else:
            is_program = signs.is_program(path) and workspace.is_file(path)
            (others if is_program else files)[input_name(path)] = True
    return FoundFiles(
        files=[InputFile(*entry) for entry in files.items()],
        unchecked=unchecked,
        folders=folders,
        others=tuple(InputFile(*entry) for entry in others.items() if entry[0] not in files),
        excluded=tuple(left_out),
    )


def glance_at(path: str, workspace: Workspace) -> str:
    """Returns the text of a file of no known sort, or nothing if it is data. Raises UnreadableError."""
    try:
        data = workspace.read(path, signs.LARGEST_GLANCED_AT)
        return decode(data)
    except TooLargeError:
        return ""
    except Undecodable:  # what it holds can still be told, and reading it in earnest names the fault
        return data.replace(b"\0", b"").decode(errors="replace")


def _is_input_name(name: str) -> bool:
    return is_manifest_name(name) or name.endswith((".tgz", *HELMFILE_TEMPLATES))


def _may_matter(name: str) -> bool:
    return not signs.is_prose_or_data(name)


def _is_input(path: str, workspace: Workspace) -> bool:
    """Whether a file is a templated manifest or a helmfile, whatever its suffix."""
    if signs.is_code(path) or signs.is_program(path):
        return False
    if path.endswith(".gotmpl"):
        return not signs.is_prose_or_data(path.removesuffix(".gotmpl"))
    try:
        text = glance_at(path, workspace)
    except UnreadableError:  # the account lists it
        return False
    return signs.is_templated_manifest(path, text) or signs.is_helmfile(path, text)


def excluded(settings: Settings, root: str = ".") -> list[Patterns]:
    """Returns the exclude patterns. The config's start at its folder, and the flag's both here and at `root`."""
    config, flags = settings.config, settings.options.exclude
    patterns = [Patterns(config.folder, config.exclude)] if config.exclude else []
    return patterns + [Patterns(folder, flags) for folder in dict.fromkeys((root, ".")) if flags]
