"""Chooses the folders of fixtures, scaffolds and samples. A name alone is not enough: nothing else may read them."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum

from qoslint.commands.init.decisions import Exclusion
from qoslint.commands.init.environments import holds_environments, names_environment
from qoslint.commands.init.reading import Reading
from qoslint.model.kinds import Outcome
from qoslint.sources.folder_inputs import find_folder_reader


class _Purpose(Enum):
    FIXTURES = "test fixtures"
    SCAFFOLD = "a scaffold for new projects"
    SAMPLES = "samples"


_NAMES = {
    _Purpose.FIXTURES: r"_*(?:(?:unit|e2e|integration)?[-_]?tests|test[-_]?data|(?:test[-_]?)?fixtures|golden)_*",
    _Purpose.SCAFFOLD: r"[._]?(?:scaffolds?|scaffolding|skeletons?|starters|boilerplate)|_templates?|.*\{\{.+\}\}.*",
    _Purpose.SAMPLES: r"_?(?:examples|samples)",
}
# Further down, these are as likely to name an environment or an application.
_NAMES_AT_THE_TOP = {"test": _Purpose.FIXTURES, "e2e": _Purpose.FIXTURES, "docs": _Purpose.SAMPLES}
_NAMES_IN_A_CHART = {"test": _Purpose.FIXTURES, "ci": _Purpose.FIXTURES}


def choose_exclusions(reading: Reading) -> tuple[Exclusion, ...]:
    tree = _Tree(reading)
    found = dict(tree.find_unneeded("."))
    without_samples = {folder: purpose for folder, purpose in found.items() if purpose is not _Purpose.SAMPLES}
    # In a repository of samples, they are what there is to check.
    chosen = next((each for each in (found, without_samples) if tree.has_objects_outside(list(each))), {})
    return tuple(_as_patterns(chosen, tree))


def _folders_above(path: str) -> Iterator[str]:
    while (path := os.path.dirname(path)) and not path.endswith(("/", "..")):
        yield path
    yield "."


def _is_in(path: str, folder: str) -> bool:
    return folder == "." or f"{path}/".startswith(f"{folder}/")


class _Tree:
    """The folders of the run's account, and who reads what in them."""

    def __init__(self, reading: Reading) -> None:
        self._outcomes, self._charts = reading.result.account.files, set(reading.charts)
        self._reads_from_folder = find_folder_reader(reading.workspace)
        self._clusters = {part.id.path for part, _ in reading.resolved if part.id.is_cluster}
        self._files: dict[str, list[str]] = defaultdict(list)  # at any depth
        self.children: dict[str, set[str]] = defaultdict(set)
        for path in self._outcomes:
            for folder in _folders_above(path):
                self._files[folder].append(path)
        for folder in self._files.keys() - {"."}:
            self.children[os.path.dirname(folder) or "."].add(folder)
        self._readers: dict[str, set[str]] = defaultdict(set)
        for reader, inputs in reading.inputs_by_reader():
            for path in inputs:
                self._readers[path].add(reader)

    def find_unneeded(self, parent: str) -> Iterator[tuple[str, _Purpose]]:
        for folder in sorted(self.children[parent]):
            purpose = self._purpose_of(folder, parent)
            if purpose and self._can_be_excluded(folder, purpose):
                yield folder, purpose
            else:
                yield from self.find_unneeded(folder)

    def has_objects_outside(self, folders: Sequence[str]) -> bool:
        inside = {path for folder in folders for path in self._files[folder]}
        return any(self._affects_pods(path) for path in self._outcomes.keys() - inside)

    def _affects_pods(self, path: str) -> bool:
        return self._outcomes[path] not in (Outcome.HARMLESS, Outcome.EXCLUDED)

    def _purpose_of(self, folder: str, parent: str) -> _Purpose | None:
        name = os.path.basename(folder).lower()
        if folder in self._charts and "{{" not in name and not re.fullmatch(_NAMES[_Purpose.SCAFFOLD], name):
            return None  # a chart may well be called `golden` or `docs`
        if holds_environments(os.path.basename(parent)) and name.isalnum():
            return None
        if names_environment(name) and name.isalnum() and self._is_among_environments(folder, parent):
            return None
        by_place = (_NAMES_AT_THE_TOP if parent == "." else {}) | (_NAMES_IN_A_CHART if parent in self._charts else {})
        return by_place.get(name) or next((each for each, names in _NAMES.items() if re.fullmatch(names, name)), None)

    def _is_among_environments(self, folder: str, parent: str) -> bool:
        others = {os.path.basename(each) for each in self.children[parent]} - _NAMES_AT_THE_TOP.keys()
        return folder in self._clusters or any(name.isalnum() and names_environment(name) for name in others)

    def _can_be_excluded(self, folder: str, purpose: _Purpose) -> bool:
        files = self._files[folder]
        if not folder.isprintable() or not any(map(self._affects_pods, files)):
            return False
        if any(not _is_in(reader, folder) for path in files for reader in self._readers_of(path)):
            return False
        return not (purpose is _Purpose.SAMPLES and self._builds_on_the_rest(folder))

    def _readers_of(self, path: str) -> Iterator[str]:
        yield from self._readers.get(path, ())
        for folder in _folders_above(path):
            if folder in self._readers and self._reads_from_folder(path, folder):
                yield from self._readers[folder]
        if self._outcomes[path] is Outcome.USED and os.path.basename(os.path.dirname(path)) == "ci":
            yield os.path.dirname(os.path.dirname(path))  # it stands in for defaults that do not render

    def _builds_on_the_rest(self, folder: str) -> bool:
        """Samples may be all that uses a repository's components, or that gives its chart some values."""
        outside = (readers for path, readers in self._readers.items() if not _is_in(path, folder))
        return any(_is_in(reader, folder) for readers in outside for reader in readers)


def _as_patterns(chosen: Mapping[str, _Purpose], tree: _Tree) -> Iterator[Exclusion]:
    """Writes `/charts/*/ci/` for several folders, if that matches no other."""
    groups: dict[tuple[str, str, _Purpose], list[str]] = defaultdict(list)
    for folder, purpose in chosen.items():
        parent, name = os.path.split(folder)
        groups[os.path.dirname(parent) if parent else "/", name, purpose].append(folder)
    for (above, name, purpose), folders in groups.items():
        reason = f"by its name it holds {purpose.value}, and nothing outside it reads it"
        matching = {each for parent in tree.children[above or "."] for each in tree.children[parent]}
        if len(folders) > 1 and all(each in chosen for each in matching if os.path.basename(each) == name):
            yield Exclusion(os.path.join("/", _escaped(above), "*", _escaped(name), ""), tuple(folders), reason)
        else:
            yield from (Exclusion(f"/{_escaped(folder)}/", (folder,), reason) for folder in folders)


def _escaped(path: str) -> str:
    return re.sub(r"[\\*?\[\]]", r"\\\g<0>", path)
