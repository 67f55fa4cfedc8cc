"""An object on its way through admission, both as the JSON that policies see and as the record that rules see."""

from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

from qoslint.cel import CannotEvaluateError, PartlyKnown, Unknown
from qoslint.model.objects import Block, Fault, Refusal
from qoslint.model.operators import SIDES
from qoslint.model.quantity import Cause, Resolved, Values, amounts_of
from qoslint.model.span import Label, Span, Stated, map_spans, without_spans
from qoslint.model.workload import Container, PodSpec, Role
from qoslint.model.written import plain, span_of
from qoslint.policies.defaults import CONTAINER_LISTS, CopiedLimit, changed_at, with_defaults
from qoslint.policies.engine import Changed, Json
from qoslint.policies.trees import as_tree
from qoslint.policies.values import updated, written_mapping
from qoslint.read.fields import Fields
from qoslint.read.pods import PodReader

Unit = TypeVar("Unit", Container, Block)
_FROM_INJECTOR = Unknown("is not known for a container that is assumed", is_set=True)
# The fields of the record that a policy may set, with their names in a pod's spec.
_SPEC_FIELDS = {
    "priority_class": "priorityClassName",
    "priority": "priority",
    "preemption_policy": "preemptionPolicy",
    "runtime_class": "runtimeClassName",
    "overhead": "overhead",
    "labels": "",
    "annotations": "",
}
_PLACEMENT_FIELDS = {
    "node_name": "nodeName",
    "node_selector": "nodeSelector",
    "tolerations": "tolerations",
    "spread": "topologySpreadConstraints",
    "host_ports": "",
    "host_network": "hostNetwork",
    "gated": "schedulingGates",
}


class InvalidQuantityError(Exception):
    """A policy has set a value that the API server cannot decode."""

    def __init__(self, refusals: tuple[Refusal, ...]) -> None:
        self.refusals = refusals


class Subject(NamedTuple):
    object: Json
    route: tuple[str | int, ...]  # to its pod template
    spec: PodSpec
    changes: tuple[Label, ...] = ()  # what policies did, beside setting the values that carry their own origin
    replicas: Stated[int] | None = None  # if a policy has changed them
    whole: Span | None = None  # the object, if it has other pod templates too, any of which a policy may mean

    @property
    def template(self) -> Json:
        found: Any = self.object
        for step in self.route:
            found = found[step]
        return dict(found)

    @property
    def is_pod(self) -> bool:
        return not self.route

    def with_spec(self, spec: PodSpec) -> "Subject":
        """Shows a Pod's containers and their sizes as this record has them."""
        return self._replace(spec=spec, object=changed_at(self.object, ("spec",), lambda own: _showing(own, spec)))

    def with_fields(self, fields: Json) -> "Subject":
        return self._replace(object=changed_at(self.object, ("spec",), lambda own: updated(own, fields)))

    def after(self, change: Changed, who: str, kube_minor: int) -> "Subject":
        """Returns the subject with a policy's change. A value that is as before keeps its origin."""
        new = self._replace(object=with_defaults(change.object, copies_limits=False))
        if new.object == self.object:
            return self
        if _identity(new.object) != _identity(self.object):
            raise CannotEvaluateError("changes the object's kind or name", "it")
        (before, known), (after, faults) = (each._read(change.span, kube_minor) for each in (self, new))
        known_reasons = {each.reason for each in known}
        faults = [each for each in faults if each.reason not in known_reasons]
        if invalid := tuple(each for each in faults if each.fault is Fault.QUANTITY):
            raise InvalidQuantityError(invalid)
        if faults:
            raise CannotEvaluateError(f"makes an object in which {faults[0].reason}", "it")
        update = _Update(written_mapping(new.template, "spec"), change.span, who)
        spec = update.spec(self.spec, before, after)
        old_count, count = (written_mapping(each.object, "spec").get("replicas") for each in (self, new))
        is_scaled = count != old_count and type(plain(count)) is int and plain(count) >= 0
        replicas = Stated(plain(count), span_of(count, change.span)) if is_scaled else self.replicas
        changes = (*self.changes, *update.changes)
        return self._replace(object=plain(new.object), spec=spec, changes=changes, replicas=replicas)

    def _read(self, span: Span, kube_minor: int) -> tuple[PodSpec, list[Refusal]]:
        fields = Fields(span.path, skips_placeholders=True)
        try:
            tree = as_tree(self.template, span).value
        except (LookupError, TypeError, ValueError):
            raise CannotEvaluateError("removes the pod template", "it") from None
        assert isinstance(tree, dict)
        reader = PodReader(fields, kube_minor, builtin=True)
        spec = reader.read(tree, span)
        missing = (each for each in reader.missing if each.container is None)
        return spec, [*fields.refusals, *(Refusal(Fault.YAML, each.what, span.labelled("")) for each in missing)]

    def summary(self) -> tuple[Any, ...]:
        """Returns all that decides the pod's fate, whatever its origin."""
        spec = self.spec
        units: list[Container | Block] = [*spec.containers, *filter(None, [spec.resources])]
        sizes = {getattr(each, "name", ""): (amounts_of(each.requests), amounts_of(each.limits)) for each in units}
        starting = [(each.name, each.role) for each in spec.containers if each.role is not Role.REGULAR]
        has_order = any(role is Role.SIDECAR for _, role in starting)
        placement = [set(each) if isinstance(each, tuple) else each for each in spec.placement]
        classes = without_spans((spec.priority_class, spec.priority, spec.runtime_class))
        return sizes, starting if has_order else set(starting), placement, classes


class _Update:
    """Makes the record that follows from one change, given how the JSON was read before it and after it."""

    def __init__(self, written: Json, span: Span, who: str) -> None:
        self._written, self._span, self._who = written, span, who
        self.changes: list[Label] = []

    def spec(self, old: PodSpec, before: PodSpec, after: PodSpec) -> PodSpec:
        fields: dict[str, Any] = {}
        for name, key in _SPEC_FIELDS.items():
            if without_spans(getattr(before, name)) != without_spans(getattr(after, name)):
                fields[name] = getattr(after, name)
                self._note(key)
        if "runtime_class" in fields:  # the pod keeps the overhead that its first class gave it
            fields["overhead"] = after.overhead
        for name in ("labels", "annotations"):  # those that stay keep their places
            if name in fields:
                fields[name] = _keeping_places(getattr(old, name), fields[name])
        moved = {name: new for name, new in after.placement._asdict().items() if new != getattr(before.placement, name)}
        for key in dict.fromkeys(_PLACEMENT_FIELDS.get(name, "affinity") for name in moved):
            self._note(key)
        pod_level = after.resources and self._sized(
            old.resources or after.resources, old.resources, after.resources, self._written
        )
        containers = tuple(self._containers(old, after))
        return old._replace(
            containers=containers, resources=pod_level, placement=old.placement._replace(**moved), **fields
        )

    def _note(self, key: str) -> None:
        if key:
            value = self._written.get(key)
            what = f"removes {key}" if value is None else f"sets {key}{_in_words(value)}"
            self.changes.append(span_of(value, self._span).labelled(f"{self._who} {what}"))

    def _containers(self, old: PodSpec, after: PodSpec) -> Iterator[Container]:
        written = {each.get("name"): each for each in _containers_in(self._written)}
        earlier = {each.name: each for each in old.containers}
        for read in after.containers:
            own, was = written.get(read.name, {}), earlier.pop(read.name, None)
            span = span_of(own.get("name"), self._span)
            if was is None:
                self.changes.append(span.labelled(f"{self._who} adds {read}"))
            container = was._replace(role=read.role) if was else map_spans(read, lambda _, span=span: span)  # type: ignore[misc]
            yield self._sized(container, was, read, own)
        self.changes += (self._span.labelled(f"{self._who} removes {each}") for each in earlier.values())

    def _sized(self, unit: Unit, old: Unit | None, read: Unit, written: Json) -> Unit:
        sides: list[Values] = []
        for side in SIDES:
            earlier: Values = getattr(old, side, {})
            texts = written_mapping(written_mapping(written, "resources"), side)
            values: Values = {}
            for resource, value in getattr(read, side).items():
                text = texts.get(resource)
                is_kept = resource in earlier and earlier[resource].milli == value.milli
                span = span_of(text, self._span)
                own = Resolved(value.milli, value.text, span, Cause.POLICY, f"set by {self._who}")
                if isinstance(text, CopiedLimit):
                    own = own._replace(cause=Cause.LIMIT)
                values[resource] = earlier[resource] if is_kept else own
            owner = unit if isinstance(unit, Container) else "the pod"
            for resource in earlier.keys() - getattr(read, side).keys():
                self.changes.append(self._span.labelled(f"{self._who} removes {side}.{resource} of {owner}"))
            sides.append(values)
        return unit._replace(requests=sides[0], limits=sides[1])


def _keeping_places(old: dict[str, Stated[str]], new: dict[str, Stated[str]]) -> dict[str, Stated[str]]:
    return {key: old[key] if key in old and old[key].value == each.value else each for key, each in new.items()}


def _identity(subject: Json) -> list[object]:
    metadata = written_mapping(subject, "metadata")
    return [subject.get("apiVersion"), subject.get("kind"), metadata.get("name"), metadata.get("namespace")]


def _in_words(value: object) -> str:
    """Spells out a name, a number or a node selector. Anything else is too long for a line."""
    if isinstance(value, dict) and all(isinstance(each, str) for each in value.values()):
        return f" to {','.join(f'{key}={each}' for key, each in sorted(value.items()))}"
    return f" to {value}" if isinstance(value, str | int) else ""


def _containers_in(spec: Json) -> Iterator[Json]:
    lists = (spec.get(key) for key in CONTAINER_LISTS)
    return (each for members in lists if isinstance(members, list) for each in members if isinstance(each, dict))


def _showing(written: Json, spec: PodSpec) -> Json:
    """The record has every container, in order. Each that the JSON has too keeps its other fields."""
    own = {each.get("name"): each for each in _containers_in(written)}
    lists: dict[str, list[Json]] = {key: [] for key in CONTAINER_LISTS}
    for container in spec.containers:
        assumed = PartlyKnown(name=container.name, image=_FROM_INJECTOR)
        assumed.update({"restartPolicy": "Always"} if container.role is Role.SIDECAR else {})
        key = "containers" if container.role is Role.REGULAR else "initContainers"
        lists[key].append(_with_sizes(own.get(container.name, assumed), container))
    written = updated(written, {key: members or None for key, members in lists.items()})
    return _with_sizes(written, spec.resources) if spec.resources else written


def _with_sizes(owner: Json, unit: Container | Block) -> Json:
    sides = {side: {key: value.stored for key, value in getattr(unit, side).items()} or None for side in SIDES}
    return updated(owner, {"resources": updated(written_mapping(owner, "resources"), sides)})
