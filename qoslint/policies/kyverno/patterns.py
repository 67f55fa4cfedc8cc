"""Matches an object against a pattern with anchors. Mirrors pkg/engine/validate and pkg/engine/pattern."""

import operator
import re
from enum import Enum, auto
from typing import Any, NamedTuple

from qoslint.cel import Budget, CannotEvaluateError, Unknown
from qoslint.cel.values import known
from qoslint.policies.engine import Json
from qoslint.policies.kyverno.scalars import as_duration, as_number, as_quantity, as_text, fits, has_wildcard, is_number
from qoslint.policies.values import children, get

_BOUND = r"([-+]?[0-9]+(?:\.[0-9]+)?[A-Za-z]*)"
RANGE = re.compile(rf"{_BOUND}(!?)-{_BOUND}")
_ANCHOR = re.compile(r"([+<=X^]?)\((.+)\)")
_OPERATORS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt, "!": operator.ne}


class Anchor(Enum):
    CONDITION = ""
    GLOBAL = "<"
    ADD = "+"
    EQUALITY = "="
    NEGATION = "X"
    EXISTENCE = "^"


def read_key(key: str) -> tuple[Anchor | None, str]:
    """Splits a key such as `+(limits)` into its anchor and its name."""
    match = _ANCHOR.fullmatch(key.strip())
    return (Anchor(match[1]), match[2]) if match else (None, key)


class MismatchKind(Enum):
    VALUE = auto()
    NEGATION = auto()
    CONDITION = auto()  # a conditional or a global anchor does not hold
    NO_ITEM_APPLIES = auto()  # the conditions do not hold for any item of a list, or in a mapping further down
    MISSING_ANCHOR = auto()  # a value does not fit, and an anchor's key was never found. Kyverno calls that an error


class Mismatch(NamedTuple):
    kind: MismatchKind
    route: tuple[str, ...]  # the keys that lead to it
    pattern: object  # the part that does not fit

    @property
    def skips(self) -> bool:
        """Whether the pattern does not apply, as opposed to being broken."""
        return self.kind in (MismatchKind.CONDITION, MismatchKind.NO_ITEM_APPLIES)


def find_mismatch(subject: Any, pattern: Any, budget: Budget) -> Mismatch | None:
    matcher = _Matcher(budget)
    mismatch = matcher.match(subject, pattern, ())
    if mismatch and mismatch.kind is MismatchKind.VALUE and not all(matcher.found_anchors.values()):
        return mismatch._replace(kind=MismatchKind.MISSING_ANCHOR)
    return mismatch


class _Matcher:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self.found_anchors: dict[str, bool] = {}

    def match(self, value: Any, pattern: Any, route: tuple[str, ...]) -> Mismatch | None:
        self._budget.spend(10)
        known(value)
        if isinstance(pattern, dict):
            if isinstance(value, dict):
                return self._match_mapping(value, pattern, route)
        elif isinstance(pattern, list):
            if isinstance(value, list) and pattern:
                return self._match_list(value, pattern, route)
        else:
            values = value if isinstance(value, list) else [value]
            self._budget.spend(len(values) * len(str(pattern)) * 2)
            if all(value_fits(known(each), pattern) for each in values):
                return None
        return Mismatch(MismatchKind.VALUE, route, pattern)

    def _match_list(self, values: list[Any], pattern: list[Any], route: tuple[str, ...]) -> Mismatch | None:
        """Only the pattern's first item counts, and it holds for every item."""
        if isinstance(pattern[0], list):
            raise CannotEvaluateError("has a list in a list", "a pattern")
        if not isinstance(pattern[0], dict):
            return self.match(values, pattern[0], route)
        skipped = 0
        for value in values:
            if mismatch := self.match(value, pattern[0], route):
                if not mismatch.skips:
                    return mismatch
                skipped += 1
        return Mismatch(MismatchKind.NO_ITEM_APPLIES, route, pattern) if values and skipped == len(values) else None

    def _match_mapping(self, entries: Json, pattern: Json, route: tuple[str, ...]) -> Mismatch | None:
        anchored: list[str] = []
        first: list[str] = []
        last: list[str] = []
        for key in sorted(pattern):
            anchor, name = read_key(key)
            if has_wildcard(name):
                raise CannotEvaluateError("has a wildcard in a key", "a pattern")
            if anchor in (Anchor.CONDITION, Anchor.EXISTENCE):
                self.found_anchors[key] = self.found_anchors.get(key) or name in entries
            if anchor not in (None, Anchor.GLOBAL, Anchor.ADD):
                anchored.append(key)
            elif anchor is Anchor.GLOBAL or self._has_anchors(pattern[key]):
                first.insert(0, key)
            else:
                last.append(key)
        mismatches = (self._match_key(entries, key, pattern[key], route) for key in (*first, *last))
        return self._match_anchors(entries, pattern, anchored, route) or next(filter(None, mismatches), None)

    def _match_anchors(self, entries: Json, pattern: Json, keys: list[str], route: tuple[str, ...]) -> Mismatch | None:
        skips: list[MismatchKind] = []
        for key in keys:
            if mismatch := self._match_key(entries, key, pattern[key], route):
                if mismatch.skips:
                    skips.append(mismatch.kind)
                elif MismatchKind.CONDITION not in skips:
                    return mismatch
        is_skipped = MismatchKind.CONDITION in skips or (skips and len(skips) == len(keys))
        return Mismatch(MismatchKind.NO_ITEM_APPLIES, route, pattern) if is_skipped else None

    def _match_key(self, entries: Json, key: str, pattern: Any, route: tuple[str, ...]) -> Mismatch | None:
        anchor, name = read_key(key)
        if anchor is Anchor.ADD:
            raise CannotEvaluateError("has `+()` where that adds nothing", "a pattern")
        if isinstance(value := entries.get(name), Unknown) and value.is_set and pattern in ("*", "?*"):
            value = "any"
        else:
            value = get(entries, name)
        route = (*route, name)
        if anchor is None and pattern == "*":
            return Mismatch(MismatchKind.VALUE, route, pattern) if value is None else None
        if anchor and name not in entries:
            return Mismatch(MismatchKind.CONDITION, route, pattern) if anchor is Anchor.CONDITION else None
        if anchor is Anchor.NEGATION:
            return Mismatch(MismatchKind.NEGATION, route, pattern)
        if anchor is Anchor.EXISTENCE:
            return None if self._each_exists(value, pattern) else Mismatch(MismatchKind.VALUE, route, pattern)
        mismatch = self.match(value, pattern, route)
        is_condition = anchor in (Anchor.CONDITION, Anchor.GLOBAL)
        return mismatch._replace(kind=MismatchKind.CONDITION) if mismatch and is_condition else mismatch

    def _each_exists(self, values: Any, patterns: Any) -> bool:
        if not isinstance(values, list) or not isinstance(patterns, list):
            return False
        return all(isinstance(each, dict) and any(not self.match(one, each, ()) for one in values) for each in patterns)

    def _has_anchors(self, pattern: object) -> bool:
        self._budget.spend(2)
        if isinstance(pattern, dict) and any(read_key(key)[0] not in (None, Anchor.ADD) for key in pattern):
            return True
        return any(map(self._has_anchors, children(pattern)))


def value_fits(value: Any, pattern: Any) -> bool:
    """Matches a value against a pattern that is not a mapping or a list, such as `>=1Gi & <=4Gi`."""
    if isinstance(pattern, str):
        alternatives = (each.split("&") for each in pattern.split("|"))
        return value == pattern or any(
            all(_fits_term(value, term.strip(" ")) for term in each) for each in alternatives
        )
    if is_number(pattern):
        return as_number(value) == pattern
    if pattern is None:
        return not value and not isinstance(value, dict | list)
    return value is pattern


def _fits_term(value: Any, term: str) -> bool:
    if bounds := RANGE.fullmatch(term):
        low, is_outside, high = bounds.groups()
        if is_outside:
            return _compare(value, "<", low) or _compare(value, ">", high)
        return _compare(value, ">=", low) and _compare(value, "<=", high)
    sign = next((each for each in _OPERATORS if term.startswith(each) and len(term) > 1), "")
    return _compare(value, sign, term.removeprefix(sign).strip())


def _compare(value: Any, sign: str, operand: str) -> bool:
    """Tries durations, then quantities, and last text. To the first two, a value that is absent is 0."""
    if value is None or isinstance(value, str) or is_number(value):
        written = "0" if value is None else f"{value:f}" if isinstance(value, float) else str(value)
        for read in (as_duration, as_quantity):
            if (right := read(operand)) is not None and (left := read(written)) is not None:
                return bool(_OPERATORS.get(sign, operator.eq)(left, right))
    if sign not in ("", "!") or not isinstance(value, str | int | float):
        return False
    if isinstance(value, float) and operand not in ("*", "?*"):
        raise CannotEvaluateError("is compared with a number that has a fraction", "a wildcard")
    return fits(operand, str(value) if is_number(value) else as_text(value)) != (sign == "!")
