"""Makes a manifest of each group of pods that an operator runs for a resource, and says what about it is not known."""

from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from typing import NamedTuple

from qoslint.model.objects import ObjectRef
from qoslint.model.operators import Operator, PodRecipe
from qoslint.model.scope import Contents, OperatorObject
from qoslint.model.span import Span
from qoslint.model.spelling import excerpted
from qoslint.model.workload import Manifest, Role
from qoslint.read.fields import Fields
from qoslint.read.metadata import Header, read_header
from qoslint.read.operators.computed import COMPUTED, UnreadableSizeError
from qoslint.read.operators.neighbours import Neighbours
from qoslint.read.operators.paths import LINKED, Place, steps_of
from qoslint.read.operators.pods import PodFields, read_pod
from qoslint.read.operators.scale import read_scale
from qoslint.read.operators.trees import made, merged, nested
from qoslint.read.placeholders import UnrenderedError
from qoslint.read.workloads import make_manifest
from qoslint.syntax.nodes import entries_of


class OperatorReading(NamedTuple):
    manifests: list[Manifest]
    unknown: list[str]  # why the object is listed as not checked, all the same


def read_operator_pods(
    resource: OperatorObject, outer: Fields, neighbours: Neighbours | None = None
) -> OperatorReading:
    """Placeholders in names and counts are noted in `outer`. Without `neighbours`, a linked object is missing."""
    operator, top = resource.kind.operator, Place(resource.root)
    assert operator is not None
    if (spec := top.find("spec")) is None or not isinstance(spec.value, dict):
        return OperatorReading([], [f"{resource.ref} is a patch or has no spec, so its pods are not known"])
    reading = OperatorReading([], [])
    groups = [(recipe, place) for recipe in operator.pods for place in top.groups(recipe.each)]
    if not groups:
        reading.unknown.append(f"{resource.ref} defines no pods itself, and may take them from another object")
    for recipe, place in groups:
        if not place.allows(recipe.when, recipe.unless):
            continue
        fields = PodFields(resource)
        fields.unknown_counts, fields.unknown_names = outer.unknown_counts, outer.unknown_names
        fields.unusable = outer.unusable
        header = read_header(fields, entries_of(resource.root), resource.kind, resource.start, resource.ref.namespace)
        header = header._replace(ref=header.ref._replace(part=recipe.name or place.name))
        try:
            manifest = _read_group(fields, header, operator, recipe, place, neighbours or Neighbours(Contents()))
        except UnreadableSizeError as error:
            reading.unknown.append(f"{header.ref} is in no total, as {excerpted(str(error))} is not a size")
            continue
        if any(each.role is Role.REGULAR for each in manifest.pod.containers) or manifest.declaration.refusals:
            reading.manifests.append(manifest)
            reading.unknown.extend(_why_listed(manifest))
        elif recipe.lower_bound and not recipe.containers:
            reading.unknown.append(f"{header.ref} may create pods, since {recipe.lower_bound}")
        else:
            reading.unknown.append(f"{header.ref} has no containers where its kind should have them")
    return reading


def _why_listed(manifest: Manifest) -> Iterator[str]:
    if manifest.operator and manifest.operator.lower_bound:
        yield f"{manifest.ref} was checked as a lower bound, since {manifest.operator.lower_bound}"


def _read_group(
    fields: PodFields, header: Header, operator: Operator, recipe: PodRecipe, place: Place, neighbours: Neighbours
) -> Manifest:
    resource = fields.resource
    if operator.is_built_in and (compute := COMPUTED.get(resource.kind.group)):
        recipe = compute(recipe, place, lambda image: neighbours.arguments_of(image, resource))
    recipe, place = _follow_link(fields, recipe, place, neighbours)
    if patch := place.holding(recipe.patches):
        reason = f"{patch} may change the pod"
        recipe = recipe._replace(lower_bound=reason, caveat=reason)
    elif path := place.holding(recipe.additions):
        recipe = recipe._replace(lower_bound=f"{path.partition('[')[0]} may add containers")
    pod, facts = read_pod(fields, recipe, place, operator.name)
    manifest = make_manifest(fields, header, header.ref, pod, read_scale(fields, recipe, place, header.span))
    facts = facts._replace(lower_bound=recipe.lower_bound, caveat=recipe.caveat, certain=() if patch else facts.certain)
    return manifest._replace(builtin=False, group=resource.kind.group, operator=facts)


def _follow_link(fields: PodFields, recipe: PodRecipe, place: Place, neighbours: Neighbours) -> tuple[PodRecipe, Place]:
    """Makes the linked object's fields part of the group, or else says what its absence leaves unknown."""
    link = recipe.linked
    if link is None or not (name := place.text(link.name)):
        return recipe, place
    label = f"{link.kind} {excerpted(name)}"
    wanted = {path: source for path, source in link.inherits.items() if place.find(path) is None}
    if other := neighbours.linked(link, name, fields.resource):
        fields.borrow_from(other)
        linked = Place(other.root, name=label)
        inherited = (nested(steps_of(path), node) for path, source in wanted.items() if (node := linked.find(source)))
        return recipe, place._replace(node=reduce(merged, inherited, place.node), linked=linked)
    reason, unknown = f"its {label} was not read with it", (LINKED, *wanted)
    containers = tuple(
        each._replace(configurable=True) if any(path.startswith(unknown) for path in each.resources) else each
        for each in recipe.containers
    )
    caveat = recipe.caveat if wanted.keys().isdisjoint(recipe.spec) else reason
    recipe = recipe._replace(containers=containers, lower_bound=recipe.lower_bound or reason, caveat=caveat)
    return recipe, place._replace(linked=Place(made({}, place.node), name=label))


def link_operator_pods(contents: Contents) -> None:
    """Builds the pods again once the whole scope is read, with the other objects that their operators read."""
    neighbours = Neighbours(contents)
    rebuilt: dict[tuple[ObjectRef, Span], Manifest] = {}
    for resource in contents.operator_objects:
        operator = resource.kind.operator
        if operator and (resource.kind.group in COMPUTED or any(each.linked for each in operator.pods)):
            with suppress(UnrenderedError):  # the object with the placeholder is listed, and the first reading stands
                reading = read_operator_pods(resource, Fields(resource.source.path), neighbours)
                rebuilt |= {(each.ref, each.declaration.span): each for each in reading.manifests}
    settled = set()
    for index, old in enumerate(contents.manifests):
        if new := rebuilt.get((old.ref, old.declaration.span)):
            contents.manifests[index] = old._replace(pod=new.pod, scale=new.scale, operator=new.operator)
            settled |= set(_why_listed(old)) - set(_why_listed(new))
    contents.unchecked = [gap for gap in contents.unchecked if gap.cause not in settled]
