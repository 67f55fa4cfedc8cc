"""What every source of objects offers. The pipeline knows sources only through these types."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence, Set
from typing import Any, Generic, TypeVar

from qoslint.config.settings import Options, Target
from qoslint.model.record import Record
from qoslint.model.scope import Contents, Gap, Part
from qoslint.model.scope_id import ScopeId
from qoslint.model.secrets import Secrets
from qoslint.read.inputs import InputFile
from qoslint.read.reader import ReadOptions
from qoslint.system.memo import FileMemo, Memo
from qoslint.workspace import Workspace
from qoslint.workspace.patterns import Patterns

Parameters = TypeVar("Parameters", bound=Hashable)


class Request(Record):
    """What a source is asked to look at."""

    workspace: Workspace
    target: Target
    options: Options
    memo: Memo  # for the whole run, and so for both sides of a comparison
    chooses_values: bool = False  # the user has given none, so a chart is rendered with each of its values files
    excluded: Sequence[Patterns] = ()
    file_memo: FileMemo | None = None  # only in a run with several passes

    @property
    def secrets(self) -> Secrets:
        return self.memo.once(Secrets, Secrets)


class Unit(Record, Generic[Parameters]):
    """One thing to render, such as a chart with one set of values."""

    source: "Source[Parameters]"
    scope: ScopeId
    file: str  # by which it was found
    parameters: Parameters  # all that decides the output, apart from the contents of its inputs
    is_alternative: bool = False  # to another unit, and the user did not name it: a chart with values-prod.yaml

    def overlaid(self, files: Mapping[str, bytes | None]) -> "Unit[Parameters]":
        """Returns the unit with other contents for some files."""
        request = self.source.request._replace(workspace=self.source.workspace.overlaid(files))
        return self._replace(source=type(self.source)(request))


class Rendered(Record):
    part: Part
    details: Any = None  # for the source's own `finish`


class Download(Record):
    """Files that a tool fetched for a folder. They are usually kept out of git."""

    folder: str
    name: str
    request: Hashable  # the same request fetches the same files
    files: tuple[str, ...]
    stand_in: str | None = None  # a folder with another version, which is rendered since there are no such files


class Source(ABC, Generic[Parameters]):
    """One way of making objects from files. An instance serves one target in one workspace."""

    activity = "Reading files"  # shown beside the progress bar
    takes_values = False  # whether --values and --set are for it
    takes_all_files = False  # whether its one unit holds all that the other sources leave

    def __init__(self, request: Request) -> None:
        self.request, self.workspace = request, request.workspace

    @abstractmethod
    def discover(self, files: list[InputFile]) -> tuple[list[Unit[Parameters]], list[InputFile]]:
        """Returns the units in these files, and the files that are left for other sources. It renders nothing."""

    @abstractmethod
    def inputs(self, unit: Unit[Parameters]) -> Sequence[str] | None:
        """Returns every path that rendering the unit reads or looks for. With None it is rendered anew each time."""

    @abstractmethod
    def render(self, unit: Unit[Parameters], options: ReadOptions) -> Rendered | None:
        """Returns the unit's objects, gaps and trace, or None if it turns out to be none of this source's business."""

    def affected(self, units: Sequence[Unit[Parameters]], changed: Collection[str]) -> list[Unit[Parameters]]:
        """Returns the units whose inputs meet these paths."""
        real = set(map(self.workspace.real, changed))
        return [unit for unit in units if not real.isdisjoint(map(self.workspace.real, self.inputs(unit) or ()))]

    def may_also_read(self, unit: Unit[Parameters], places: Set[str]) -> bool:
        """Whether a change that `affected` leaves out can reach the output. `places` are real, with their folders."""
        return False

    def uses(self, unit: Unit[Parameters]) -> Sequence[str]:
        """Returns the inputs whose contents can reach the output. A chart's folder stands for what goes into it."""
        return self.inputs(unit) or ()

    def downloads(self, unit: Unit[Parameters]) -> list[Download]:
        """Returns what the unit needs to have fetched, so that the base of a comparison can use today's copies."""
        return []

    def finish(self, renders: list[Rendered]) -> list[Part]:
        """Returns the parts of all its renders, adding what can be told only by seeing them together."""
        return [render.part for render in renders]


class Renderers(Record):
    """How the pipeline renders units."""

    options: ReadOptions
    one: Callable[[Unit[Any]], Rendered | None]
    all: Callable[[Sequence[Unit[Any]]], list[Part]]


class Gatherer(ABC):
    """Renders a target in which objects deploy others, so that only the output tells what goes into one scope.

    The last of the units that it is given is the plain files.
    """

    @abstractmethod
    def scopes_reading(self, units: Sequence[Unit[Any]], paths: Collection[str]) -> dict[ScopeId, bool]:
        """Tells for each scope whether it reads any of these paths. It renders only what may deploy other things."""

    @abstractmethod
    def deploying_objects(self, units: Sequence[Unit[Any]]) -> dict[ScopeId, list[object]]:
        """Returns the data of the objects that deploy something to each scope."""

    @abstractmethod
    def inputs(self, units: Sequence[Unit[Any]], skipped: Collection[ScopeId]) -> set[str]:
        """Returns the inputs of every deployment, whether it is rendered, fails or is skipped."""

    @abstractmethod
    def gather(self, units: Sequence[Unit[Any]], skipped: Collection[ScopeId]) -> list[Part]:
        """Returns a part for each scope that is not skipped."""


def part_without_objects(scope: ScopeId, gaps: Iterable[Gap]) -> Part:
    """Returns the part for something that could not be rendered."""
    contents = Contents()
    contents.unchecked += gaps
    return Part(id=scope, contents=contents)


def affected_units(units: Sequence[Unit[Any]], changed: Collection[str]) -> list[Unit[Any]]:
    """Asks each source which of its units these changed paths affect."""
    by_source: dict[Source[Any], list[Unit[Any]]] = {}
    for unit in units:
        by_source.setdefault(unit.source, []).append(unit)
    return [unit for source, own in by_source.items() for unit in source.affected(own, changed)]
