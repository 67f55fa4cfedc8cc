"""What every object has as it was written, whatever its kind."""

from collections.abc import Iterator
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from qoslint.model.quantity import Resolved, Values
from qoslint.model.record import Record
from qoslint.model.span import Label, Span


class ObjectRef(NamedTuple):
    kind: str
    namespace: str  # empty for a cluster-wide kind
    name: str
    part: str = ""  # which pod template, for a custom resource that has several

    def __str__(self) -> str:
        name = f"{self.namespace}/{self.name}" if self.namespace else self.name
        return f"{self.kind} {name}" + (f" [{self.part}]" if self.part else "")


class Fault(StrEnum):
    """Why Kubernetes refuses something. The value is the id of the rule that reports it."""

    YAML = "invalid-yaml"
    QUANTITY = "invalid-quantity"
    RESOURCES = "invalid-resources"
    ABOVE_LIMIT = "request-exceeds-limit"
    LIMIT_RANGE = "limitrange-violation"
    QUOTA = "quota-violation"
    PRIORITY = "invalid-priority"
    POLICY = "invalid-policy"
    ADMISSION_POLICY = "policy-violation"
    REFERENCE = "invalid-resource-reference"
    AUTOSCALER = "invalid-autoscaler"
    UNKNOWN_CLASS = "unknown-class"


class Refusal(Record):
    """One reason for which Kubernetes refuses an object or its pods."""

    fault: Fault
    reason: str
    at: Label
    remedy: str = ""  # where only the stage that met the fault can know it
    container: str | None = None
    field: str = ""  # tells apart two refusals of one container, as in `limits.memory`
    values: tuple[Resolved, ...] = ()  # the numbers that cause it
    related: tuple[Label, ...] = ()
    written: str | None = None  # the text at fault, where another spelling may fix it
    meant: str | None = None
    # The object applies, and the pods that its controller creates are refused. None where a CRD's schema decides.
    pods_only: bool | None = False
    consequence: str = ""  # what happens instead, for a mistake that is ignored and not refused
    is_own_limit: bool = False  # it is qoslint that refuses, and Kubernetes might not


class BlockKind(Enum):
    CONTAINER = auto()  # what one container or pod gets, defaults included
    BOUND = auto()  # a min, a max, an overhead or a quota
    VOLUME = auto()  # the size of a claim or of an emptyDir, as a request for storage


class Block(Record, gc=False):
    """Requests and limits that were written side by side."""

    requests: Values
    limits: Values
    span: Span
    container: str | None = None
    owner: str = ""  # for messages, where it is not a container
    kind: BlockKind = BlockKind.CONTAINER
    sides: tuple[str, str] = ("request", "limit")
    # For a block outside a whole pod: the keys that lead to it, with the items of lists by name where they have one.
    # With the object's `ref`, it identifies the block from one commit to the next.
    path: str = ""

    @property
    def subject(self) -> str:
        return self.owner or f"container {self.container!r}"

    def both_sides(self) -> tuple[tuple[str, str, Values], ...]:
        """Returns the requests and the limits, each after its key and its name in messages."""
        return ("requests", self.sides[0], self.requests), ("limits", self.sides[1], self.limits)

    def spans(self) -> list[Span]:
        """Returns where each request and limit is written."""
        return [value.span for value in (*self.requests.values(), *self.limits.values())]

    def sides_apart(self) -> tuple["Block", "Block"]:
        """Returns the requests and the limits as two blocks, so that neither is compared with the other."""
        requests, limits = f"{self.path}.requests", f"{self.path}.limits"
        return self._replace(limits={}, path=requests), self._replace(requests={}, path=limits)

    def values(self, resource: str) -> Iterator[tuple[str, Resolved]]:
        """Yields the request and the limit for this resource, where they are set, each with its name."""
        if resource in self.requests:
            yield self.sides[0], self.requests[resource]
        if resource in self.limits:
            yield self.sides[1], self.limits[resource]


class Shadowed(Record):
    """A value that qoslint reads, lost to a later key of the same name."""

    key: str
    hidden: Span
    kept: Span
    lost_object: str | None = None  # its kind, when a missing `---` loses a whole object


class Suppression(Record):
    rules: tuple[str, ...]
    span: Span
    container: str | None = None  # of an annotation
    line: int = 0  # the line that a comment covers


class Declaration(Record, gc=False):
    """One object as written. A document too broken to name has no `ref`."""

    ref: ObjectRef | None
    span: Span
    blocks: tuple[Block, ...] = ()
    refusals: tuple[Refusal, ...] = ()
    shadowed: tuple[Shadowed, ...] = ()
    suppressions: tuple[Suppression, ...] = ()
