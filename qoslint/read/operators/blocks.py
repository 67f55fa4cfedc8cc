"""Finds the sizes of volumes in an operator's object, and shares out its blocks so that each is checked once."""

from collections.abc import Iterator
from itertools import product

from qoslint.model.kinds import Sizes
from qoslint.model.objects import Block, Declaration
from qoslint.model.scope import OperatorObject
from qoslint.model.workload import Manifest
from qoslint.read.blocks import is_stated_size
from qoslint.read.fields import Fields
from qoslint.read.operators.paths import Place
from qoslint.read.volumes import read_size
from qoslint.syntax.tree import Node, descendants


def read_volume_sizes(fields: Fields, resource: OperatorObject) -> Iterator[Block]:
    for route, node in dict(_volume_sizes(resource)).items():
        before = len(fields.refusals)
        blocks = read_size(fields, {route.rpartition(".")[2]: node}, route, owner=route)
        yield from (block._replace(path=route) for block in blocks)
        # A rule tells bytes from cores by the end of the field.
        fields.refusals[before:] = [each._replace(field=f"{route}.storage") for each in fields.refusals[before:]]


def _volume_sizes(resource: OperatorObject) -> Iterator[tuple[str, Node]]:
    operator, top = resource.kind.operator, Place(resource.root)
    for recipe in operator.pods if operator else ():
        groups = (each for each in top.groups(recipe.each) if each.allows(recipe.when, recipe.unless))
        for group, path in product(groups, recipe.volume_sizes):
            items, _, rest = path.rpartition("[].")
            for place in group.groups(f"{items}[]") if items else (group,):
                if (node := place.find(rest)) and is_stated_size(node, Sizes.ALL):
                    yield place.spell(rest), node


def share_blocks(declaration: Declaration, manifests: list[Manifest], root: Node) -> tuple[list[Manifest], Declaration]:
    """Gives each block to the first pod that has one of its values. Also returns the declaration of what is left.

    A pod's own blocks would not do: they repeat what several containers share, and hold the operator's defaults.
    """
    blocks = dict(enumerate(declaration.blocks))
    by_value = {span: index for index, block in blocks.items() for span in block.spans()}
    refused, shared = set(), []
    for manifest in manifests:
        own = manifest.declaration
        spans = (span for block in own.blocks for span in block.spans())
        taken = tuple(blocks.pop(by_value[span]) for span in spans if by_value.get(span) in blocks)
        refused |= {refusal.at.span for refusal in own.refusals}
        shared.append(manifest._replace(declaration=own._replace(blocks=taken)))
    # As in a plain pod, nothing more is said of what is inside a field that has the wrong name or shape.
    hidden = _places_within(root, {(span.line, span.column) for span in refused}) if refused else set()
    refusals = tuple(
        each
        for each in declaration.refusals
        if each.at.span not in refused and (each.at.span.line, each.at.span.column) not in hidden
    )
    for span, index in by_value.items():
        if (span.line, span.column) in hidden:
            blocks.pop(index, None)
    return shared, declaration._replace(blocks=tuple(blocks.values()), refusals=refusals)


def _places_within(root: Node, places: set[tuple[int, int]]) -> set[tuple[int, int]]:
    """Returns the line and column of each value below the keys and the lists that are at these places."""
    outer = (
        each
        for _, each in descendants(root)
        if (each.key_line, each.key_column) in places
        or (isinstance(each.value, list) and (each.line, each.column) in places)
    )
    return {(each.line, each.column) for node in outer for _, each in descendants(node)}
