"""Reads versions and ranges such as `^1.2` as Masterminds/semver does, which helm, Flux and Argo CD all use.

The `semver` library orders the versions. No Python library has this dialect of ranges.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from semver import Version

_MAX_LENGTH = 512  # of a range or a version, as upstream has it
_WORDS = r"[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*"
# Left for `re` to compile on first use, since many runs that load this module compare no version.
_VERSION = rf"v?([0-9]+)(?:\.([0-9]+))?(?:\.([0-9]+))?(?:-({_WORDS}))?(?:\+{_WORDS})?"
_NUMBER = r"(?:[0-9]++|[xX*])"
_BOUND = rf"v?{_NUMBER}(?:\.{_NUMBER}){{0,2}}(?:-{_WORDS})?(?:\+{_WORDS})?"
_TERM = rf"(!=|[<>]=|=[<>]|~>|[<>=~^])?\s*+({_BOUND})"
_TERMS = rf"\s*+{_TERM}(?:(?:\s*+,\s*+|\s++){_TERM})*\s*"
_BETWEEN = rf"\s*+({_BOUND})\s+-\s+({_BOUND})\s*"


class _Term(NamedTuple):
    sign: str
    bound: "Version"  # with 0 for each number that is left open
    given: int  # how many numbers it has before the first that is left open


def parse_version(text: str) -> "Version | None":
    """Takes `v1.2` for 1.2.0. Returns None for what is no version."""
    match = re.fullmatch(_VERSION, text) if len(text) <= _MAX_LENGTH else None
    if match is None or any(re.fullmatch("0[0-9]+", each) for each in (match[4] or "").split(".")):
        return None
    from semver import Version

    return Version(int(match[1]), int(match[2] or 0), int(match[3] or 0), prerelease=match[4])


def is_constraint(text: str) -> bool:
    return bool(_parse_constraint(text))


def satisfies(version: str, constraint: str) -> bool:
    """A pre-release is in a range only if the range names one. An empty constraint asks for nothing."""
    if not constraint.strip():
        return True
    parsed = parse_version(version)
    return parsed is not None and any(
        all(_meets(parsed, term) for term in terms)
        for terms in _parse_constraint(constraint)
        if not parsed.prerelease or any(term.bound.prerelease for term in terms)
    )


def highest_in_range(versions: Iterable[str], constraint: str) -> str | None:
    """Returns the version as it is written. What is no version is skipped, as a repository's other tags are."""
    fitting = {text: parsed for text in versions if (parsed := parse_version(text)) and satisfies(text, constraint)}
    return max(fitting, key=fitting.__getitem__, default=None)


@lru_cache(maxsize=1024)
def _parse_constraint(text: str) -> tuple[tuple[_Term, ...], ...]:
    """Returns the terms of each alternative, or nothing if the text is no constraint."""
    if len(text) > _MAX_LENGTH or not re.search(_NUMBER, text):  # a name such as HEAD needs no large pattern
        return ()
    alternatives = []
    for alternative in re.sub(_BETWEEN, r">= \1, <= \2 ", text).split("||"):
        terms = [_parse_term(sign, bound) for sign, bound in re.findall(_TERM, alternative)]
        if not re.fullmatch(_TERMS, alternative) or None in terms:
            return ()
        alternatives.append(tuple(filter(None, terms)))
    return tuple(alternatives)


def _parse_term(sign: str, text: str) -> _Term | None:
    numbers, dash, pre_release = text.removeprefix("v").partition("+")[0].partition("-")
    given = re.findall("[0-9]+", re.split("[xX*]", numbers)[0])
    bound = parse_version(f"{'.'.join(given) or 0}{dash}{pre_release}")
    return None if bound is None else _Term(sign, bound, len(given))


def _meets(version: "Version", term: _Term) -> bool:
    """Upstream's answers for a lone `*` are odd, as that `<=*` means `<=0.0`. They are kept."""
    sign, bound, given = term
    own, wanted = version.to_tuple()[:3], bound.to_tuple()[:3]

    def starts_alike(count: int) -> bool:
        return own[:count] == wanted[:count]

    match sign:
        case "<":
            return version < bound
        case ">=" | "=>":
            return version >= bound
        case ">":
            return own[:given] > wanted[:given] if given in (1, 2) else version > bound
        case "<=" | "=<":
            return version <= bound if given == 3 else own[: given or 2] <= wanted[: given or 2]
        case "!=" if given in (1, 2):
            return not starts_alike(given) or (given == 2 and version.prerelease != bound.prerelease)
        case "!=":
            return version != bound
        case "^":
            first_above_zero = next((index + 1 for index, number in enumerate(wanted) if number), 3)
            return version >= bound and starts_alike(min(first_above_zero, given or 3))
        case "" | "=" if given == 3:
            return version == bound
        case _:
            is_open = wanted == (0, 0, 0) and given in (0, 3)
            return version >= bound and (is_open or starts_alike(min(given, 2)))
