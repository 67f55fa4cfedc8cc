"""Compares the policies of two versions of a file or a render."""

from collections.abc import Sequence

from qoslint.model.policy import Policy
from qoslint.model.scope import Contents
from qoslint.model.span import Span, map_spans


def policies_of(contents: Contents) -> list[Policy]:
    """Returns the policies without their places, so that one which only moved within its file has not changed."""
    return [map_spans(defined.policy, lambda _: Span("")) for defined in contents.policies]


def differing_policies(old: Sequence[Policy], new: Sequence[Policy]) -> list[Policy]:
    """Returns those that were added, changed or deleted: both as they were and as they are."""
    return [each for each in old if each not in new] + [each for each in new if each not in old]
