"""A team's own rule, as the config's `custom-rules` states it."""

from typing import NamedTuple

from qoslint.model.finding import Severity
from qoslint.model.span import Span


class Expression(NamedTuple):
    text: str
    span: Span
    # The config file's own text from the span on. YAML folds lines, so only this tells which line a mistake is on.
    written: str = ""


class CustomRule(NamedTuple):
    id: str
    each: str  # "container" or "workload"
    when: Expression | None
    require: Expression
    message: str
    severity: Severity
    span: Span
