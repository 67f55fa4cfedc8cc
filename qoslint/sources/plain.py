"""The source for files that need no rendering. It takes all that the other sources leave, as one unit."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial

from qoslint.model.record import Record
from qoslint.model.scope import Contents, Gap, GapKind, Part
from qoslint.model.scope_id import ScopeId
from qoslint.read import manifests
from qoslint.read.inputs import InputFile
from qoslint.read.reader import ReadOptions
from qoslint.sources.protocol import Rendered, Request, Source, Unit
from qoslint.system.files import UnreadableError
from qoslint.system.machine import forkable_cores
from qoslint.workspace import Workspace

# With fewer, starting a worker costs more than it saves.
FILES_PER_PROCESS = 300
_MOST_PROCESSES = 6
FILES_PER_BATCH = 25

Files = tuple[InputFile, ...]
Test = Callable[[bytes], bool]


class _Batch(Record):
    """What was read from a few files."""

    contents: Contents
    found: list[str]  # the files that pass the test
    not_empty: list[str]


class PlainSource(Source[Files]):
    takes_all_files = True

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._read_ahead: dict[ReadOptions, dict[Files, _Batch]] = {}

    def discover(self, files: list[InputFile]) -> tuple[list[Unit[Files]], list[InputFile]]:
        return [Unit(source=self, scope=ScopeId(target=self.request.target.name), file="", parameters=tuple(files))], []

    def inputs(self, unit: Unit[Files]) -> None:
        """To tell whether the files have changed would cost nearly as much as to read them."""

    def affected(self, units: Sequence[Unit[Files]], changed: Collection[str]) -> list[Unit[Files]]:
        real = set(map(self.workspace.real, changed))
        return [unit for unit in units if any(self.workspace.real(path) in real for path, _ in unit.parameters)]

    def search(self, files: Files, options: ReadOptions, test: Test) -> set[str]:
        """Returns the files whose bytes pass a test. It keeps their objects for `render`, so that each is read once."""
        if self.request.file_memo:  # the run has several passes, and may skip these files
            return {path for path, _ in files if self.workspace.derive(path, test)}
        groups = [files[start : start + FILES_PER_BATCH] for start in range(0, len(files), FILES_PER_BATCH)]
        read = partial(self._read, options=options, test=test)
        # A worker could not hand back the bytes of a pipe, and only a file that is named can be one.
        may_share = type(self.workspace) is Workspace and not any(file.named for file in files)
        processes = min(len(files) // FILES_PER_PROCESS, forkable_cores(), _MOST_PROCESSES)
        if may_share and processes > 1:
            from qoslint.system.workers import in_processes

            batches = in_processes(read, groups, processes - 1)
            self.workspace.count_as_read(path for batch in batches for path in batch.not_empty)
            self.workspace.forget_contents()  # admission needs the memory, and few of so many files are quoted
        else:
            batches = list(map(read, groups))
        self._read_ahead[_for_plain_files(options)] = dict(zip(groups, batches, strict=True))
        return {path for batch in batches for path in batch.found}

    def render(self, unit: Unit[Files], options: ReadOptions) -> Rendered:
        contents = Contents.joined(self._contents_of(unit.parameters, options))
        if any(gap.kind is GapKind.OTHER_TOOL for gap in contents.unchecked):
            from qoslint.sources.helmfile import add_helmfiles

            add_helmfiles(unit.parameters, self.workspace, options, contents)
        # What `helm template` pipes in says which template made each document.
        streams = (path for path, named in unit.parameters if named and self.workspace.is_stream(path))
        piped = {path: text for path in streams if "\n# Source: " in (text := self.workspace.text(path))}
        if not piped:
            return Rendered(Part(id=unit.scope, contents=contents))
        from qoslint.sources.helm.piped import trace_sources

        return Rendered(Part(id=unit.scope, contents=contents, trace=partial(trace_sources, piped)))

    def _contents_of(self, files: Files, options: ReadOptions) -> Iterator[Contents]:
        """A unit may have only some of the files that were read ahead, since a cluster takes those that it deploys."""
        wanted = set(files)
        for group, batch in self._read_ahead.get(_for_plain_files(options), {}).items():
            if wanted.issuperset(group):
                yield batch.contents
            elif not wanted.isdisjoint(group):
                yield self._read(tuple(each for each in group if each in wanted), options).contents
            wanted.difference_update(group)
        yield self._read(tuple(each for each in files if each in wanted), options).contents

    def _read(self, files: Files, options: ReadOptions, test: Test | None = None) -> _Batch:
        batch, as_named = _Batch(Contents(), found=[], not_empty=[]), options._replace(named=True)
        # Parsing is measurably faster with no system calls in between, so a batch is loaded first.
        for (path, named), data in zip(files, [self._load(path) for path, _ in files], strict=True):
            if isinstance(data, Gap):
                batch.contents.unchecked.append(data)
                continue
            if data:
                batch.not_empty.append(path)
            if test and test(data):
                batch.found.append(path)
            own = as_named if named else options
            if memo := self.request.file_memo:
                batch.contents.extend(memo.once((path, own), data, partial(_read_alone, data, path, own)))
            else:
                manifests.read_bytes(data, path, own, batch.contents)
        return batch

    def _load(self, path: str) -> bytes | Gap:
        try:
            return self.workspace.read(path)
        except UnreadableError as error:
            return Gap(path, str(error), fatal=True)


def _for_plain_files(options: ReadOptions) -> ReadOptions:
    """Leaves out what matters only for rendered output."""
    return options._replace(keeps_output=False)


def _read_alone(data: bytes, path: str, options: ReadOptions) -> Contents:
    contents = Contents()
    manifests.read_bytes(data, path, options, contents)
    return contents
