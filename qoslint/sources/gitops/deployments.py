"""What the cluster walk asks of Flux and of Argo CD, and what they give back.

Each has a function `follow(found, walk)` that gives deployments and gaps. It may be called more than once for one
object, so it leaves the costly work to `Deployment.render`.
"""

from collections.abc import Callable, Sequence

from qoslint.model.record import Record
from qoslint.model.scope import Gap, Part
from qoslint.model.scope_id import ScopeId
from qoslint.model.span import Span
from qoslint.read.reader import ReadOptions
from qoslint.sources.gitops.objects import FoundObject, ObjectKey
from qoslint.sources.protocol import Request, part_without_objects
from qoslint.sources.remote.copies import Remotes
from qoslint.workspace import Workspace


class Output(Record):
    """YAML that a deployment applies, in which further deploying objects are looked for."""

    path: str  # that its spans have: a file's own, or a name that no other render in the cluster has
    text: str
    namespace: str  # of the objects that name none
    locate: Callable[[Span], Span] = lambda span: span  # takes a span in `path` to the user's file


class Applied(Record):
    """What a deployment puts into its cluster. If it could not be rendered, it has no outputs and its gaps say why."""

    part: Part  # its id is not used, and its trace need only give the comments that stand inside strings
    outputs: Sequence[Output] = ()
    details: object = None  # for what can be told only by seeing all renders together


class Deployment(Record):
    """One thing that an object deploys, such as a folder to build or a Helm release."""

    path: str  # the folder or the chart. If the user excludes it, it is left out
    inputs: Sequence[str]  # every file that rendering reads or looks for. A folder stands for all that is below it
    render: Callable[[], Applied]
    destination: str = ""  # the server or the name of another cluster than the object's own
    only_leads_further: bool = False  # all that it makes deploys others, as with an ApplicationSet
    leaves_unknown: Callable[[str], bool] = lambda _: False  # whether its output may still have a Flux variable

    def then(self, change: Callable[[Applied], Applied]) -> "Deployment":
        return self._replace(render=lambda: change(self.render()))

    def with_remarks(self, *remarks: str) -> "Deployment":
        def add(applied: Applied) -> Applied:
            return applied._replace(part=applied.part._replace(remarks=(*applied.part.remarks, *filter(None, remarks))))

        return self.then(add)

    def with_gaps(self, *gaps: Gap) -> "Deployment":
        """Lists something that it lacks, though the rest of it is rendered."""

        def add(applied: Applied) -> Applied:
            applied.part.contents.unchecked += gaps
            return applied

        return self.then(add)


class Walk(Record):
    """What following an object can make use of."""

    request: Request
    options: ReadOptions
    remotes: Remotes
    root: str  # the folder at which the paths of this repository start
    find: Callable[[str, str, str], FoundObject | None]  # an object of the same cluster, by kind, namespace and name
    own_source: ObjectKey | None = None  # a Flux entry point's source
    published: str = ""  # the folder that an undeclared OCIRepository named flux-system is taken to hold
    find_all: Callable[[str, str], list[FoundObject]] = lambda *_: []  # those of one kind in one namespace
    find_in_files: Callable[[ObjectKey], list[FoundObject]] = lambda _: []  # wherever the repository defines it
    is_unknown: Callable[[str], bool] = lambda _: False  # whether a Flux variable in the object is defined elsewhere
    artifact: Workspace | None = None  # the files of the Flux source that is being read

    def confine(self, root: str) -> Workspace:
        """Returns the files that something deployed from this repository may read."""
        return self.artifact or self.remotes.confine(root)


def not_applied(*gaps: Gap) -> Applied:
    return Applied(part=part_without_objects(ScopeId(), gaps))
