"""Reads files that need no rendering."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise

from qoslint.load import manifests
from qoslint.load.inputs import InputFile
from qoslint.load.objects import Context
from qoslint.model.scope import Contents, Unchecked
from qoslint.system.files import STDIN, UnreadableError, read_bytes

# With fewer, starting a worker costs more than it saves.
FILES_PER_WORKER = 1500
_MOST_PROCESSES = 6
_OWN_SHARE = 1.3  # this process has a head start, and nothing to send


def read_files(files: Sequence[InputFile], context: Context, pending: Mapping[str, bytes]) -> Contents:
    """`pending` holds contents to read in place of what is on disk."""
    read = partial(_read, context=context, pending=dict(pending))
    # A named file may be a pipe that only this process has.
    if len(files) < 2 * FILES_PER_WORKER or any(file.named for file in files):
        return read(files)
    from qoslint.system.process import cores
    from qoslint.system.workers import shared_out

    processes = min(cores(), len(files) // FILES_PER_WORKER, _MOST_PROCESSES)
    return Contents.joined(shared_out(read, _shares(files, processes)))


def _shares(files: Sequence[InputFile], count: int) -> list[Sequence[InputFile]]:
    """In order, so that the result is the same for any count."""
    size = len(files) / (count - 1 + _OWN_SHARE)
    starts = [0, *(int(size * (index + _OWN_SHARE)) for index in range(count - 1)), len(files)]
    return [files[start:end] for start, end in pairwise(starts)]


def _read(files: Sequence[InputFile], context: Context, pending: Mapping[str, bytes]) -> Contents:
    contents, as_named = Contents(), context._replace(named=True)
    for path, named in files:
        try:
            data = pending[path] if path in pending else read_bytes(path)
        except UnreadableError as error:
            contents.unchecked.append(Unchecked(path, str(error), fatal=True))
            continue
        text = manifests.read_bytes(data, path, as_named if named else context, contents)
        if path in pending or (named and (path == STDIN or not os.path.isfile(path))):
            contents.texts[path] = text
    return contents
