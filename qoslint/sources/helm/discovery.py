"""Sorts the files of a run into charts to render and files that no chart owns."""

import os
import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from qoslint.read.inputs import CHART_FILE, InputFile, is_archive_name, is_chart
from qoslint.sources.helm.charts import chart_of, is_content, joined, top_of, vendored_by
from qoslint.sources.helm.environments import is_values_file
from qoslint.system.files import STDIN, UnreadableError, read_bytes, shown
from qoslint.system.walk import walk

_ALSO_READ = (".helmignore", "Chart.lock", "requirements.lock")


class Found(NamedTuple):
    path: str  # a folder or an archive
    named: bool = False
    values_file: str = ""  # one of the chart's own, which the user named


def find_charts(files: list[InputFile], paths: Iterable[str]) -> tuple[list[Found], list[InputFile]]:
    """`paths` are those that the run was given."""
    given = {shown(path or ".") for path in paths}
    # A subchart that is named is rendered by itself, and does not bring its parent along.
    alone = tuple(joined(path, "") for path in given if is_chart(path) and vendored_by(path))
    charts: dict[Found, None] = {}
    rest = []
    owner_of, reads = cache(chart_of), cache(_folders_read)
    for file in files:
        folder, name = os.path.dirname(file.path) or ".", os.path.basename(file.path)
        owner = None if file.path == STDIN else owner_of(folder)
        if name == CHART_FILE and os.path.isfile(file.path) and (owner == folder or given & {folder, file.path}):
            charts[Found(folder)] = None
        elif is_archive_name(name):
            if file.path in given or not vendored_by(file.path):
                charts[Found(file.path, file.named)] = None
        elif owner is None or not os.path.isfile(file.path):
            rest.append(file)
        elif file.path in given and is_values_file(file.path, owner):
            charts[Found(owner, values_file=file.path)] = None
        elif is_content(file.path, owner) or top_of(file.path, owner) in reads(owner):
            if not file.path.startswith(alone):
                charts[Found(owner)] = None
        else:
            rest.append(file)
    return list(charts), rest


def ci_files(folder: str) -> list[str]:
    ci = joined(folder, "ci")
    return walk(ci, lambda name: name.endswith((".yaml", ".yml"))).files if os.path.isdir(ci) else []


def goes_into_render(path: str, folder: str) -> bool:
    """Whether helm or a template may read this path of the chart. It need not exist."""
    top = top_of(path, folder)
    return is_content(path, folder) or top in _ALSO_READ or top in _folders_read(folder)


def _folders_read(folder: str) -> set[str]:
    """The first step of each path that a template may hand to `.Files`."""
    found = set()
    for path in walk(joined(folder, "templates"), lambda _: True).files:
        try:
            data = read_bytes(path)
        except UnreadableError:
            continue
        if b".Files" in data:
            found |= set(re.findall(r'"(?:\./)?([\w.-]+)', data.decode(errors="replace")))
    return found
