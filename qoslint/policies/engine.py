"""What every engine of admission policies is given, and what it answers.

An engine is one function, `load`, that turns a policy into steps. A step takes a request and returns None if it has
nothing to say, or else a changed object, a refusal or "cannot tell". It may also raise CannotEvaluateError, which
means "cannot tell" at the policy's name. No step changes its request, reads a file or reaches the network.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple, Protocol

from qoslint.cel import Budget
from qoslint.kinds.table import group_of
from qoslint.model.inventory import plural
from qoslint.model.objects import Refusal
from qoslint.model.policy import AdmissionPolicy
from qoslint.model.secrets import Secrets
from qoslint.model.span import Span

Json = dict[str, Any]


class Objects(Protocol):
    """The other objects that are applied with a policy. Their values keep their places."""

    @property
    def found(self) -> Iterable[Json]:
        """Those that a policy has been given so far."""

    def find(self, api_version: str, kind: str, namespace: str, name: str) -> Json:
        """Raises CannotEvaluateError if it is not in the input, since the cluster may have it. A Secret never is."""

    def find_all(self, api_version: str, kind: str, namespace: str) -> list[Json]:
        """Returns those that are in the input. The cluster may have more."""


class Request(NamedTuple):
    """The creation of one object. Anywhere in its JSON, `Unknown` and `PartlyKnown` stand for what is not known."""

    object: Json  # with the API server's defaults, and quantities in canonical form
    namespace: Json  # the Namespace that it goes to, or the object itself if it is one
    objects: Objects
    budget: Budget  # of the whole run
    secrets: Secrets

    @property
    def kind(self) -> str:
        return str(self.object.get("kind"))

    @property
    def group(self) -> str:
        return group_of(str(self.object.get("apiVersion")))

    @property
    def version(self) -> str:
        return str(self.object.get("apiVersion")).rpartition("/")[2]

    @property
    def namespace_name(self) -> str:
        return str(self.namespace["metadata"]["name"])

    @property
    def resource(self) -> str:
        """The kind's plural, as Kubernetes guesses it. Mirrors UnsafeGuessKindToResource."""
        return plural(self.kind).lower()


class Changed(NamedTuple):
    """A new object, which may share parts with the old one."""

    object: Json
    span: Span  # the line that set each new value, unless the value has a place of its own (see model/written.py)


class Refused(NamedTuple):
    message: str  # the policy's own, if it has one
    span: Span  # of what refuses, in the policy
    fields: tuple[str, ...] = ()  # the values of a container that it is about, as in `limits.memory`
    is_computed: bool = False  # the policy has made the message from the objects
    invalid: tuple[Refusal, ...] = ()  # the server's own refusals of the values that the policy has set


class CannotTell(NamedTuple):
    reason: str  # a clause, such as "it asks the cluster for `ceiling`". It never quotes a value of an object
    span: Span
    step: str = ""  # what to do, if there is more than to check the running pods


class Generated(NamedTuple):
    """Whole LimitRanges and ResourceQuotas, each with its name and namespace."""

    objects: Sequence[Json]
    span: Span  # for the values that have no place of their own


def worst(answers: Sequence[Refused | CannotTell | None]) -> Refused | CannotTell | None:
    """A refusal outweighs "cannot tell", and that outweighs a pass."""
    return next((each for each in answers if isinstance(each, Refused)), None) or next(filter(None, answers), None)


Mutation = Callable[[Request], Changed | Refused | CannotTell | None]
Validation = Callable[[Request], Refused | CannotTell | None]
Generation = Callable[[Request], Generated | CannotTell | None]


class Steps(NamedTuple):
    """What a policy does to resources, containers, priority or placement. A policy with no step is harmless."""

    mutations: Sequence[Mutation] = ()  # they run in this order. Between policies there is no order
    validations: Sequence[Validation] = ()  # only those that are enforced
    generations: Sequence[Generation] = ()  # they are asked about each Namespace
    is_webhook: bool = True  # it runs after Kubernetes' own policies and after the injectors
    is_reinvoked: bool = True  # it runs a second time if something changes the object after it


class PoliciesInForce:
    """The policies that are in force together, with their bindings and exceptions."""

    def __init__(self, policies: Sequence[AdmissionPolicy]) -> None:
        self.all = policies
        self._indexes: dict[Hashable, dict[str, list[AdmissionPolicy]]] = {}

    def naming(
        self, name: str, group: str, kind: str, names_in: Callable[[Json], Iterable[str]]
    ) -> Sequence[AdmissionPolicy]:
        """Returns the objects of one kind that refer to a policy. `names_in` lists what one of them refers to."""
        key = group, kind, names_in
        if key not in self._indexes:
            index = self._indexes.setdefault(key, {})
            for other in (each for each in self.all if (each.group, each.ref.kind) == (group, kind)):
                for each in set(names_in(other.body)):
                    index.setdefault(each, []).append(other)
        return self._indexes[key].get(name, ())


Engine = Callable[[AdmissionPolicy, PoliciesInForce], Steps]
