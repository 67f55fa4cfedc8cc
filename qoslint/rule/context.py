"""What a rule is given besides its subject."""

from collections.abc import Mapping
from typing import NamedTuple

from qoslint.model.scope import Scope
from qoslint.model.span import Span


class Context(NamedTuple):
    scope: Scope
    options: Mapping[str, float]  # the rule's OPTIONS, with the config's laid over them


class Unused(NamedTuple):
    """One rule in a suppression, which suppressed nothing."""

    rule: str  # empty when the suppression lists none
    span: Span
    known_rules: frozenset[str]
