"""Reads an object that is not one of Kubernetes' own workloads, as the table of kinds says."""

import re

from qoslint.kinds import DEPLOYING_KINDS, SERVED, meant_kind
from qoslint.model.kinds import Category, Outcome
from qoslint.model.objects import Declaration
from qoslint.model.policy import AdmissionPolicy
from qoslint.model.scope import Defined, GapKind
from qoslint.model.spelling import excerpted
from qoslint.read import volumes
from qoslint.read.blocks import body_of, read_blocks
from qoslint.read.custom_workloads import read_custom
from qoslint.read.declarations import (
    add_loose_blocks,
    add_sizes,
    declare,
    keep_for_operator,
    list_as_unchecked,
    object_gap,
)
from qoslint.read.incomplete import add_workloads
from qoslint.read.inline_values import parse_inline_values
from qoslint.read.reader import QUIET_OUTCOMES, ObjectReader
from qoslint.read.rollouts import read_borrower
from qoslint.syntax.tree import descendants

_WHY_NOT_CHECKED = {
    Category.OPERATED: "leaves its pods to an operator, so their class is not known",
    Category.RELEASE: "installs manifests that are kept elsewhere",
    Category.CHANGES_PODS: "may change or refuse pods, and was not applied to them",
}


def add_other_object(reader: ObjectReader) -> Outcome:
    tree, kind, category = reader.source.tree, reader.kind, reader.kind.category
    if kind.operator:
        from qoslint.read.operators.objects import add_operator_pods

        return add_operator_pods(reader)
    if kind.is_linked:
        keep_for_operator(reader)
    if category is Category.CUSTOM_WORKLOAD:
        return _add_custom_workloads(reader)
    if category is Category.POLICY:
        _add_policy(reader)
    elif category is Category.ADMISSION_POLICY and _mentions(reader, kind.matters_if):
        _add_admission_policy(reader)
    elif category is Category.CLAIM:
        _add_claim(reader)
    elif category is Category.MISNAMED:
        _add_misnamed(reader)
    elif category in QUIET_OUTCOMES or (kind.matters_if and not _mentions(reader, kind.matters_if)):
        if kind.key == ("", "ConfigMap"):
            reader.contents.volume_sources += volumes.read_config_map(
                reader.source.document, tree, reader.options.namespace
            )
        add_sizes(reader, read_blocks(reader.fields, tree, kind.sizes))
        return QUIET_OUTCOMES.get(category, Outcome.HARMLESS)
    else:
        _add_unchecked(reader)
        return Outcome.NOT_CHECKED
    return Outcome.CHECKED


def _mentions(reader: ObjectReader, pattern: str) -> bool:
    words = (word for route, node in descendants(body_of(reader.source.tree)) for word in (route[-1], node.value))
    return any(isinstance(word, str) and re.search(pattern, word) for word in words)


def _add_custom_workloads(reader: ObjectReader) -> Outcome:
    header, tree = reader.header(), reader.source.tree
    if readings := list(read_custom(reader.fields, header, tree, reader.kind, reader.options.kube_minor)):
        return add_workloads(reader, readings)
    if borrower := read_borrower(reader.fields, header, tree, reader.kind):
        reader.contents.borrowers.append(borrower)
        return Outcome.CHECKED
    list_as_unchecked(
        reader, f"{header.ref} has no pod template where its kind should have one", namespace=header.ref.namespace
    )
    add_loose_blocks(reader, tree)
    return Outcome.NOT_CHECKED


def _add_policy(reader: ObjectReader) -> None:
    from qoslint.read.policies import READERS, policy_blocks

    header = reader.header()
    policy = READERS[reader.kind.key](reader.fields, header, reader.source.tree)
    reader.contents.policies.append(Defined(policy, declare(reader, header, tuple(policy_blocks(policy)))))


def _add_admission_policy(reader: ObjectReader) -> None:
    from qoslint.read.written import as_written

    tree, header = reader.source.tree, reader.lenient_header()
    body = {key: as_written(reader.fields, node, key) for key, node in tree.items()}
    policy = AdmissionPolicy(header.ref, header.span, reader.kind.group, body, reader.source.document)
    declaration = declare(reader, header, read_blocks(reader.fields, tree, reader.kind.sizes))
    # A value that is no quantity is a mistake, but does not keep the policy out of the cluster.
    reader.contents.policies.append(Defined(policy, Declaration(header.ref, header.span)))
    reader.contents.others.append(declaration)


def _add_claim(reader: ObjectReader) -> None:
    fields, tree = reader.fields, reader.source.tree
    reader.contents.volume_sources += volumes.read_claim_object(fields.path, tree, reader.options.namespace)
    blocks = tuple(volumes.read_claim_size(fields, tree))
    fields.refusals = [each._replace(consequence=f"the {reader.kind.name} is refused") for each in fields.refusals]
    add_sizes(reader, blocks)


def _add_misnamed(reader: ObjectReader) -> None:
    tree, api_version, kind = reader.source.tree, reader.source.api_version, reader.source.kind
    spelling = meant_kind(api_version, kind) or kind
    key, right = ("kind", spelling) if spelling != kind else ("apiVersion", SERVED[kind][0])
    label = (reader.fields.span(tree[key]) if key in tree else reader.source.start).labelled(f"should be {right}")
    header = reader.header()
    reason = f"no server has kind {excerpted(kind)} in apiVersion {excerpted(api_version)}"
    reader.fields.refuse(reason, label, f"write `{key}: {right}`", key)
    reader.contents.others.append(declare(reader, header, ()))


def _add_unchecked(reader: ObjectReader) -> None:
    """Lists an object whose pods cannot be known, and checks its quantities."""
    tree, kind, header = reader.source.tree, reader.kind, reader.lenient_header()
    if kind.category is Category.RELEASE:
        tree = {key: parse_inline_values(node, reader.source.document, depth=1) for key, node in tree.items()}
    declaration = add_loose_blocks(reader, tree)
    if kind.category is Category.REMOVED:
        gap = object_gap(reader, f"{kind.name} is no longer served by {reader.source.api_version}")
        gap = gap._replace(namespace=header.ref.namespace, step=f"use {SERVED[kind.name][0]}")
    elif kind.category is Category.UNKNOWN:
        cause = f"{header.ref} may create pods, but its kind is unknown in {reader.source.api_version}"
        gap = object_gap(reader, cause)._replace(kind=GapKind.UNKNOWN_KIND)
    else:
        # A release may install into any namespace, and so may an operator whose resource is cluster-wide.
        is_local = kind.category is Category.OPERATED and header.names_namespace
        gap = object_gap(reader, f"{header.ref} {_WHY_NOT_CHECKED[kind.category]}")
        gap = gap._replace(kind=GapKind.PODS_ELSEWHERE, namespace=header.ref.namespace if is_local else "")
    subject = header.ref if DEPLOYING_KINDS.get(kind.name) == kind.group else None
    note = "its quantities were checked" if declaration.blocks else ""
    reader.contents.unchecked.append(gap._replace(subject=subject, note=note))
