"""Reads the config's `custom-rules`. Their expressions are checked later, by the commands that run rules."""

import re

from qoslint.config.document import ConfigDocument
from qoslint.config.schema import options_by_rule
from qoslint.model.custom_rule import CustomRule, Expression
from qoslint.model.finding import Severity
from qoslint.model.result import RunError
from qoslint.model.spelling import excerpted

_KEY = "custom-rules"
_ID = r"[a-z][a-z0-9]*(-[a-z0-9]+)*"
_RESERVED = ("all", "not-checked")  # as in `--select all`, and in the reports for CI


def read_custom_rules(document: ConfigDocument) -> tuple[CustomRule, ...]:
    return tuple(_read_rule(document, rule_id) for rule_id in document.data.get(_KEY, ()))


def _read_rule(document: ConfigDocument, rule_id: str) -> CustomRule:
    entry, span = document.data[_KEY][rule_id], document.span(_KEY, rule_id, key=True)
    if len(rule_id) > 63 or not re.fullmatch(_ID, rule_id):
        allowed = "at most 63 lower-case letters, digits and '-', as in fixed-memory"
        raise RunError(f"{span}: {excerpted(rule_id)} cannot be the id of a rule; use {allowed}")
    if rule_id in _RESERVED or rule_id in options_by_rule():
        raise RunError(f"{span}: qoslint itself uses the id {rule_id!r}; choose another")

    def expression(key: str) -> Expression:
        at = document.span(_KEY, rule_id, key)
        return Expression(text=entry[key], span=at, written=document.text_from(at))

    return CustomRule(
        id=rule_id,
        each=entry.get("each", "workload"),
        when=expression("when") if "when" in entry else None,
        require=expression("require"),
        message=" ".join(entry["message"].split()),
        severity=Severity(entry.get("severity", "error")),
        span=span,
    )
