"""Builds the pod template that an operator would make for one group of pods, and reads it as any other."""

from collections.abc import Iterator

from qoslint.model.launch import Launch
from qoslint.model.operators import PodRecipe
from qoslint.model.quantity import Cause, Values
from qoslint.model.scope import OperatorObject
from qoslint.model.span import Span
from qoslint.model.workload import Container, Injection, OperatorPod, PodSpec
from qoslint.read.fields import Fields
from qoslint.read.launches import read_launch
from qoslint.read.operators.containers import BuiltContainer, build_containers, command_of, list_key, where_listed
from qoslint.read.operators.paths import Place, steps_of
from qoslint.read.operators.trees import made, merged, merged_all, nested, only
from qoslint.read.pods import PodReader
from qoslint.read.wrong_keys import check_key_of_sizes
from qoslint.syntax.nodes import entries_of, items_of, text_of
from qoslint.syntax.scalars import is_null
from qoslint.syntax.tree import Node, descendants, node_at

_PLACEMENT = ("affinity", "nodeSelector", "tolerations", "topologySpreadConstraints", "hostNetwork")
_SPEC_FIELDS = (*_PLACEMENT, "priorityClassName", "runtimeClassName", "volumes")


class PodFields(Fields):
    """Reads a tree in which some nodes are from a linked object, and so from another file."""

    def __init__(self, resource: OperatorObject) -> None:
        super().__init__(resource.source.path, resource.source)
        self.resource = resource
        self._borrowed: dict[int, OperatorObject] = {}

    def borrow_from(self, other: OperatorObject) -> None:
        self._borrowed = {id(other.root): other} | {id(node): other for _, node in descendants(other.root)}

    def owner_of(self, node: Node) -> OperatorObject:
        return self._borrowed.get(id(node), self.resource)

    def span(self, node: Node) -> Span:
        return super().span(node)._replace(path=self.owner_of(node).source.path)

    def key_span(self, node: Node, key: str) -> Span:
        return super().key_span(node, key)._replace(path=self.owner_of(node).source.path)

    def nearest_span(self, place: Place, path: str) -> Span:
        """Points at a field, or else at the one under which it would be written."""
        key, node = place.nearest(path)
        return self.key_span(node, key) if key else self.span(node)


def read_pod(fields: PodFields, recipe: PodRecipe, place: Place, operator: str) -> tuple[PodSpec, OperatorPod]:
    stated = _stated_template(recipe, place)
    built = {each.name: each for each in build_containers(recipe, place, entries_of(stated, "spec"))}
    reader = PodReader(fields, fields.resource.kube_minor, builtin=False)
    pod = reader.read(entries_of(_with_containers(stated, built)), fields.nearest_span(place, recipe.template))
    _check_keys_of_sizes(fields, built)
    main = next(iter(built.values()), None)
    containers = tuple(
        _with_origins(fields, each, built[each.name], operator, main) if each.name in built else each
        for each in pod.containers
    )
    launches = {each.container: each for each in (*pod.launches, *_read_commands(fields, built))}
    # The operator writes the pod's labels, so terms that select pods by label cannot be followed.
    placement = pod.placement._replace(affinity=(), anti_affinity=(), spread=())
    sized_by = {name: each.settings for name, each in built.items()}
    for container in containers:
        path = where_listed(recipe, container.role, container.name)
        sized_by.setdefault(container.name, place.spell(path) if path else "")
    certain = tuple(_certain(containers, built, main))
    facts = OperatorPod(
        operator=operator,
        sized_by=sized_by,
        copies={name: each.copy_of for name, each in built.items() if each.copy_of},
        certain=None if certain == containers else certain,
        owner_kind=recipe.owner_kind,
    )
    return pod._replace(containers=containers, launches=tuple(launches.values()), placement=placement), facts


def _check_keys_of_sizes(fields: Fields, built: dict[str, BuiltContainer]) -> None:
    """Without this, a misspelt `resources` would pass as an object that leaves its size to the operator."""
    ways = (way for each in built.values() for path in each.recipe.resources for way in each.place.along(path))
    for place, (key, *below) in ways:
        if key.lower().endswith("resources"):
            check_key_of_sizes(fields, entries_of(place.node), key, place.route or "the object", below)


def _stated_template(recipe: PodRecipe, place: Place) -> Node:
    """Gathers what the object says about the pod, apart from the operator's own containers."""
    spec = None
    for node in filter(None, map(place.find, recipe.spec)):
        spec = merged(_without_replaced(spec, node, _PLACEMENT), only(node, _SPEC_FIELDS))
    found = ((field, place.find(path)) for field, paths in recipe.fields.items() for path in paths)
    others = (nested(steps_of(field), node) for field, node in found if node)
    template = place.find(recipe.template) if recipe.template else None
    # A template of the wrong type goes under `spec`, where the reader refuses it.
    template = nested(["spec"], template) if template and not isinstance(template.value, dict) else template
    spec = _without_replaced(spec, node_at(template, "spec"), ("tolerations",))
    return merged_all((spec and nested(["spec"], spec), *others, template)) or made({}, place.node)


def _without_replaced(under: Node | None, over: Node | None, keys: tuple[str, ...]) -> Node | None:
    """Leaves out each of these fields that `over` fills in, since an operator takes that whole and merges nothing."""
    replaced = {key for key, node in entries_of(over).items() if key in keys and node.value and not is_null(node)}
    return under and only(under, (key for key in entries_of(under) if key not in replaced))


def _with_containers(template: Node, built: dict[str, BuiltContainer]) -> Node:
    spec = node_at(template, "spec") or made({}, template)
    if not isinstance(spec.value, dict):
        return template
    lists = {}
    for key in {list_key(each.recipe.role) for each in built.values()}:
        own = {name: each.node for name, each in built.items() if list_key(each.recipe.role) == key}
        others = [each for each in items_of(spec, key) if text_of(each, "name") not in own]
        lists[key] = made([*own.values(), *others], spec)
        if key in spec.value and not isinstance(spec.value[key].value, list):
            lists[key] = merged(lists[key], spec.value[key])  # so that the reader refuses it
    return template._replace(value={**entries_of(template), "spec": spec._replace(value=spec.value | lists)})


def _with_origins(
    fields: PodFields, container: Container, built: BuiltContainer, operator: str, main: BuiltContainer | None
) -> Container:
    """Points a container at the field that sizes it, and marks the values that are the operator's."""
    is_stated = len(container.requests) + len(container.limits) > len(built.supplied)
    span = fields.nearest_span(built.place, built.sized_by)
    if is_stated and not built.place.find(built.sized_by) and not built.recipe.values:
        span = container.resources_span  # it is sized in another of the ways that the operator offers
    source = built.recipe.origin or f"{'assumed ' if built.recipe.configurable else ''}default of {operator}"

    def marked(side: str, values: Values) -> Values:
        return {
            name: value._replace(span=span, cause=Cause.OPERATOR, source=source)
            if (side, name) in built.supplied
            else value
            for name, value in values.items()
        }

    is_added = built is not main and built.recipe.name == container.name  # a name with `*` stands for the object's own
    return container._replace(
        span=span,
        resources_span=span,
        requests=marked("requests", container.requests),
        limits=marked("limits", container.limits),
        injection=Injection(operator, (), built.settings, is_operator=True) if is_added else None,
    )


def _certain(
    containers: tuple[Container, ...], built: dict[str, BuiltContainer], main: BuiltContainer | None
) -> Iterator[Container]:
    """Yields the containers without the sizes that another installation of the operator would not give them."""
    for container in containers:
        own = built.get(container.name)
        if own is None or not own.recipe.configurable:
            yield container
            continue
        requests, limits = (
            {name: value for name, value in values.items() if value.cause is not Cause.OPERATOR}
            for values in (container.requests, container.limits)
        )
        if requests or limits or own is main:
            yield container._replace(requests=requests, limits=limits)


def _read_commands(fields: PodFields, built: dict[str, BuiltContainer]) -> Iterator[Launch]:
    for name, container in built.items():
        if found := command_of(container):
            node, size = found
            source = fields.owner_of(size).source
            own = Fields(source.path, source)
            own.container = name
            if launch := read_launch(own, {}, entries_of(node), []):
                yield launch
