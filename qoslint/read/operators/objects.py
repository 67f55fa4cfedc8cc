"""Adds the pods of an operator's object, unless the object is only a patch."""

from qoslint.model.kinds import Outcome
from qoslint.model.scope import GapKind
from qoslint.read.blocks import has_patch_directives, read_blocks
from qoslint.read.declarations import add_loose_blocks, declare, keep_for_operator, list_as_patch, list_as_unchecked
from qoslint.read.metadata import Header
from qoslint.read.operators.blocks import read_volume_sizes, share_blocks
from qoslint.read.operators.manifests import read_operator_pods
from qoslint.read.reader import ObjectReader
from qoslint.read.signs import is_named_as_patch

# kustomize needs a name in a patch, and ignores it if the patch has a target.
_NAMES_OF_PATCHES = ("_", "not-important", "not-used")


def add_operator_pods(reader: ObjectReader) -> Outcome:
    if reader.fields.skips_placeholders:  # only the quantities are wanted
        add_loose_blocks(reader, reader.source.tree)
        return Outcome.NOT_CHECKED
    header = reader.lenient_header()
    if sign := _sign_of_patch(reader, header):
        list_as_patch(reader, reader.kind.name, sign)
        add_loose_blocks(reader, reader.source.tree)
        return Outcome.NOT_CHECKED
    resource = keep_for_operator(reader)
    blocks = read_blocks(reader.fields, reader.source.tree, reader.kind.sizes)
    declaration = declare(reader, header, (*blocks, *read_volume_sizes(reader.fields, resource)))
    manifests, unknown = read_operator_pods(resource, reader.fields)
    manifests, rest = share_blocks(declaration, manifests, resource.root)
    reader.contents.manifests += manifests
    if not manifests or rest.blocks or rest.refusals or rest.shadowed:
        reader.contents.others.append(rest)
    if unknown:
        reader.contents.unchecked_suppressions += declaration.suppressions
    for reason in unknown:
        list_as_unchecked(reader, reason, kind=GapKind.PODS_ELSEWHERE, namespace=header.ref.namespace)
    return Outcome.NOT_CHECKED if unknown and not manifests else Outcome.CHECKED


def _sign_of_patch(reader: ObjectReader, header: Header) -> str:
    """An operator fills in what its object leaves out, so no missing field shows that one is a patch."""
    if has_patch_directives(reader.source.tree):
        return "it has a key that only a patch can have"
    if reader.options.rendered or reader.options.is_applied_as_is:
        return ""
    if header.ref.name in _NAMES_OF_PATCHES:
        return f"it is named {header.ref.name!r}"
    # A task or a workflow is often named for what it does, as in patch-nodes.yaml.
    is_task = reader.kind.operator is not None and all(each.on_demand for each in reader.kind.operator.pods)
    return "its path says so" if not is_task and is_named_as_patch(reader.fields.path) else ""
