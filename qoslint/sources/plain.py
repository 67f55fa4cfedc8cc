"""Reads files that need no rendering."""

import os
from collections.abc import Mapping, Sequence
from functools import partial

from qoslint.model.scope import Contents, Gap
from qoslint.read import manifests
from qoslint.read.inputs import InputFile
from qoslint.read.objects import ReadOptions
from qoslint.system.files import STDIN, UnreadableError, read_bytes

# With fewer, starting a worker costs more than it saves.
FILES_PER_WORKER = 1500
_MOST_PROCESSES = 6
FILES_PER_BATCH = 100


def read_files(files: Sequence[InputFile], context: ReadOptions, pending: Mapping[str, bytes]) -> Contents:
    """`pending` holds contents to read in place of what is on disk."""
    # Asked for by each file's own name, since `pending` also answers to a link's.
    drafts = {path: pending[path] for path, _ in files if path in pending} if pending else {}
    read = partial(_read, context=context, pending=drafts)
    # A named file may be a pipe that only this process has.
    if len(files) < 2 * FILES_PER_WORKER or any(file.named for file in files):
        return read(files)
    from qoslint.system.process import cores
    from qoslint.system.workers import shared_out

    processes = min(cores(), len(files) // FILES_PER_WORKER, _MOST_PROCESSES)
    batches = [files[start : start + FILES_PER_BATCH] for start in range(0, len(files), FILES_PER_BATCH)]
    return Contents.joined(shared_out(read, batches, processes - 1))


def _read(files: Sequence[InputFile], context: ReadOptions, pending: Mapping[str, bytes]) -> Contents:
    contents, as_named = Contents(), context._replace(named=True)
    for path, named in files:
        try:
            data = pending[path] if path in pending else read_bytes(path)
        except UnreadableError as error:
            contents.unchecked.append(Gap(path, str(error), fatal=True))
            continue
        text = manifests.read_bytes(data, path, as_named if named else context, contents)
        if path in pending or (named and (path == STDIN or not os.path.isfile(path))):
            contents.texts[path] = text
    return contents
