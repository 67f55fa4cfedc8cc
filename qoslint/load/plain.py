"""Reads files that need no rendering."""

import os
from collections.abc import Iterable, Mapping

from qoslint.load import manifests
from qoslint.load.inputs import InputFile
from qoslint.load.objects import Context
from qoslint.model.scope import Contents, Unchecked
from qoslint.system.files import STDIN, UnreadableError, read_bytes


def read_files(files: Iterable[InputFile], context: Context, pending: Mapping[str, bytes]) -> Contents:
    """`pending` holds contents to read in place of what is on disk."""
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
