"""Asks policies for the LimitRanges and quotas that they make for a namespace."""

from collections.abc import Sequence

from qoslint.model.policy import LimitRange, Quota
from qoslint.model.scope import Contents, Defined
from qoslint.policies.engine import CannotTell, Generated, Request
from qoslint.policies.loading import LoadedPolicy
from qoslint.policies.mutation import Answer, ask
from qoslint.policies.trees import as_tree
from qoslint.read.metadata import type_of
from qoslint.read.objects import read_object
from qoslint.read.reader import ParsedObject, ReadOptions


def generate(
    policies: Sequence[LoadedPolicy], request: Request, options: ReadOptions
) -> tuple[list[Defined], list[Answer]]:
    """Also returns what cannot be told. The request's object is the Namespace."""
    contents, doubts = Contents(), []
    for policy, steps in policies:
        for answer in (ask(policy, step, request) for step in steps.generations):
            doubt = _read(answer, options, contents) if isinstance(answer, Generated) else answer
            if doubt is not None:
                doubts.append(Answer(policy, doubt))
    return [each for each in contents.policies if isinstance(each.policy, LimitRange | Quota)], doubts


def _read(generated: Generated, options: ReadOptions, contents: Contents) -> CannotTell | None:
    listed = len(contents.unchecked)
    for each in generated.objects:
        tree = as_tree(each, generated.span).value
        assert isinstance(tree, dict)
        source = ParsedObject(tree, *type_of(tree), start=generated.span, duplicates=[])
        read_object(source, options._replace(rendered=True, named=False), contents)
    gaps = contents.unchecked[listed:]
    return CannotTell(f"in what it generates, {gaps[0].cause}", generated.span) if gaps else None
