"""Keeps what can be known of an object that is not checked as a workload: its quantities, and why it is listed."""

from qoslint.model.objects import Block, Declaration, Shadowed
from qoslint.model.scope import STEP_FOR_A_PATCH, Gap, GapKind, OperatorObject
from qoslint.read.blocks import body_of, read_blocks
from qoslint.read.duplicates import find_shadowed
from qoslint.read.fields import Tree
from qoslint.read.metadata import Header, read_suppressions
from qoslint.read.reader import ObjectReader
from qoslint.syntax.tree import Node, content_hash


def shadowed_keys(reader: ObjectReader, *, object_is_read: bool = True) -> tuple[Shadowed, ...]:
    return tuple(find_shadowed(reader.fields, reader.source.duplicates, object_is_read=object_is_read))


def declare(reader: ObjectReader, header: Header, blocks: tuple[Block, ...]) -> Declaration:
    suppressions = read_suppressions(header.annotations)
    refusals, shadowed = reader.fields.distinct_refusals(), shadowed_keys(reader)
    return Declaration(header.ref, header.span, blocks, refusals, shadowed, suppressions)


def list_as_unchecked(reader: ObjectReader, reason: str, *, kind: GapKind = GapKind.OTHER, namespace: str = "") -> None:
    reader.contents.unchecked.append(object_gap(reader, reason)._replace(kind=kind, namespace=namespace))


def list_as_patch(reader: ObjectReader, whole: str, sign: str) -> None:
    """`whole` is what the object would otherwise be, and `sign` is what shows that it is not."""
    gap = object_gap(reader, f"a patch, not a whole {whole}: {sign}")
    reader.contents.unchecked.append(gap._replace(fatal=reader.options.named, step=STEP_FOR_A_PATCH))


def object_gap(reader: ObjectReader, reason: str) -> Gap:
    content = content_hash(body_of(reader.source.tree))
    return Gap(reader.fields.path, reason, reader.source.start.line, content=content, object_kind=reader.kind.full_name)


def add_sizes(reader: ObjectReader, blocks: tuple[Block, ...]) -> None:
    """Adds an object that has nothing to check but these blocks."""
    if blocks:
        reader.contents.others.append(declare(reader, reader.lenient_header(), blocks))
    elif lost := shadowed_keys(reader, object_is_read=False):
        reader.contents.others.append(Declaration(None, reader.source.start, shadowed=lost))


def add_loose_blocks(reader: ObjectReader, tree: Tree) -> Declaration:
    """Checks the blocks of an object whose pods are not known. What else is wrong with it is not reported."""
    reader.fields.refusals, reader.fields.container = [], None
    declaration = declare(reader, reader.lenient_header(), read_blocks(reader.fields, tree, reader.kind.sizes))
    reader.contents.others.append(declaration)
    reader.contents.unchecked_suppressions += declaration.suppressions
    return declaration


def keep_for_operator(reader: ObjectReader) -> OperatorObject:
    tree, start = reader.source.tree, reader.source.start
    root = Node(dict(tree), start.line, start.column, False, start.line, start.column)
    source = reader.source.document._replace(path=start.path)
    kept = OperatorObject(reader.kind, reader.lenient_header().ref, root, start, source, reader.options.kube_minor)
    reader.contents.operator_objects.append(kept)
    return kept
