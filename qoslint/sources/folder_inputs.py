"""Tells which files a folder stands for, where it is among the inputs of a render."""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

from qoslint.workspace import Workspace

if TYPE_CHECKING:
    from qoslint.sources.helm.used_files import ChartFiles


def find_folder_reader(workspace: Workspace) -> Callable[[str, str], bool]:
    """Returns a test of whether a file goes into a render that has its folder among the inputs."""

    @cache
    def charts() -> "ChartFiles":
        from qoslint.sources.helm.used_files import ChartFiles

        return ChartFiles(workspace)

    return lambda path, folder: charts().is_used(path, folder)
