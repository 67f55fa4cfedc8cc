"""Finds the objects that deploy others, and those that they refer to, in a file or in a render's output."""

from collections.abc import Callable, Container, Iterator

from qoslint.kinds import DEPLOYING_KINDS
from qoslint.model.objects import ObjectRef
from qoslint.model.record import Record
from qoslint.model.scope import Gap, GapKind
from qoslint.model.span import Span
from qoslint.sources.placed import Placed
from qoslint.sources.remote.urls import UnavailableError
from qoslint.syntax.documents import documents

ObjectKey = tuple[str, str, str]  # kind, namespace and name
ANY_NAME = "*"  # in a key, it stands for every object of the kind in the namespace
_SOURCE_KINDS = ("GitRepository", "OCIRepository", "HelmRepository", "HelmChart", "Bucket")
_INPUT_KINDS = ("ConfigMap", "Secret", "ArtifactGenerator", "ResourceSetInputProvider")
FOUND_KINDS = frozenset((*DEPLOYING_KINDS, *_SOURCE_KINDS, *_INPUT_KINDS))


class FoundObject(Record):
    group: str
    kind: str
    namespace: str
    name: str
    body: Placed

    @property
    def ref(self) -> ObjectRef:
        return ObjectRef(kind=self.kind, namespace=self.namespace, name=self.name)

    @property
    def key(self) -> ObjectKey:
        return self.kind, self.namespace, self.name

    @property
    def spec(self) -> Placed:
        """Its `spec`, or the whole object if it has none."""
        return self.body.at("spec") or self.body

    @property
    def place(self) -> Placed:
        """Where a report points for the object as a whole."""
        return self.body.at("kind") or self.body

    @property
    def deploys(self) -> bool:
        return DEPLOYING_KINDS.get(self.kind) == self.group

    def gap(self, reason: str, at: Placed | None = None, *, fatal: bool = False, step: str = "") -> Gap:
        """Says that what this object deploys was not checked. The reason follows the object's kind and name."""
        place = at or self.place
        span = place.locate(place.span)
        return Gap(span.path, f"{self.ref} {reason}", span.line, fatal=fatal, kind=GapKind.PODS_ELSEWHERE, step=step)

    def failure(self, outcome: str, cause: str, at: Placed | None = None) -> Gap:
        """Says why this object deploys nothing. `outcome` follows its kind and name."""
        return self.gap(outcome, at)._replace(lead=f"{self.ref} {outcome}", cause=cause, fatal=True)

    def adopt(self, gap: Gap, relation: str) -> Gap:
        """Moves a gap in what this object deploys to the object. `relation` follows its kind and name."""
        own = self.gap(relation)
        return gap._replace(path=own.path, line=own.line).with_lead(own.cause)

    def unavailable(self, error: UnavailableError) -> Gap:
        """Says that there is no copy of the chart or the repository that this object deploys."""
        gap = self.failure(error.reason, error.failure) if error.failure else self.gap(error.reason)
        return gap._replace(download=error.download, step=error.step)


def key_of(reference: Placed, namespace: str) -> ObjectKey:
    return reference.string("kind"), reference.string("namespace") or namespace, reference.string("name")


def find_objects(
    text: str,
    path: str,
    kinds: Container[str],
    namespace: str,
    locate: Callable[[Span], Span] = lambda span: span,
    read: Callable[[str], str] | None = None,
) -> Iterator[FoundObject]:
    """Yields the objects of these kinds. One that names no namespace is in `namespace`."""
    for document in documents(text, lambda kind, _: kind not in kinds):
        if document.root is None:
            continue
        whole = Placed(node=document.root, path=path, text=text, locate=locate, read=read)
        for body in whole.items("items") or (whole,):
            if body.string("kind") in kinds:
                yield FoundObject(
                    group=body.string("apiVersion").rpartition("/")[0],
                    kind=body.string("kind"),
                    namespace=body.string("metadata", "namespace") or namespace,
                    name=body.string("metadata", "name"),
                    body=body,
                )
