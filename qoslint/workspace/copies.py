"""Puts a workspace's files on disk for a program that reads them itself."""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from qoslint.workspace import Workspace


def below(prefix: str, real_path: str) -> str:
    """Returns where a copy has a path. The whole path is kept below the prefix, so that every `..` stays inside."""
    drive, rest = os.path.splitdrive(real_path)
    return os.path.join(prefix, drive.strip(":\\/"), rest.lstrip(os.sep)) if prefix else real_path


@contextmanager
def on_disk(
    workspace: Workspace, files: Collection[str], links: Collection[str] = (), written_folders: Collection[str] = ()
) -> Iterator[str]:
    """Yields the prefix below which these real paths lie. It makes a temporary copy only if it has to.

    `links` are the absolute paths by which the program gets to the files, and `written_folders` are those that it may
    write to. Raises OSError or UnreadableError.
    """
    prefix = None if written_folders else workspace.disk_prefix(files)
    if prefix is not None:
        yield prefix
        return
    with tempfile.TemporaryDirectory(prefix="qoslint-", ignore_cleanup_errors=True) as temporary:
        prefix = os.path.realpath(temporary)
        for folder in filter(workspace.is_folder, written_folders):
            source = workspace.disk_path(folder)
            shutil.copytree(source, below(prefix, folder), ignore_dangling_symlinks=True, dirs_exist_ok=True)
        for path in filter(workspace.is_file, files):
            os.makedirs(os.path.dirname(below(prefix, path)), exist_ok=True)
            with open(below(prefix, path), "wb") as file:
                file.write(workspace.read(path))
        # Links stay links, since a program may go by where they lead. A folder comes before what is in it.
        for path in sorted(links, key=len):
            if workspace.real(path) != path and workspace.exists(path) and not os.path.lexists(below(prefix, path)):
                os.makedirs(os.path.dirname(below(prefix, path)), exist_ok=True)
                os.symlink(below(prefix, workspace.real(path)), below(prefix, path), workspace.is_folder(path))
        yield prefix
