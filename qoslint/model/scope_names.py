"""The name of a scope, as in `prod: charts/shop (ci/big.yaml)`."""

import re
from typing import NamedTuple

_NAME = r"(?s)(?:(.*?): )?(.*?)(?: \(([^()]*\.(?:ya?ml|json))\))?"
_VERSIONED_ARCHIVE = r"(?:-v?[0-9]+\.[0-9]+[\w.+-]*)?\.(?:tgz|tar\.gz)$"


def scope_name(target: str, part: str) -> str:
    return f"{target}: {part}" if target and part else target or part


class ScopeName(NamedTuple):
    target: str
    folder: str  # or an archive; for the plain files of a config target, the target's name
    values_file: str

    @classmethod
    def parsed(cls, name: str) -> "ScopeName":
        match = re.fullmatch(_NAME, name)
        assert match is not None
        return cls._make(match.groups(""))

    @property
    def portable(self) -> str:
        """Without what changes when its folder moves, or its archive gets another version."""
        return str(self._replace(folder=re.sub(_VERSIONED_ARCHIVE, "", self.folder.rpartition("/")[2])))

    def __str__(self) -> str:
        target, folder, values_file = self
        return f"{target}: " * bool(target) + folder + f" ({values_file})" * bool(values_file)
