"""Guesses at what a misspelt word was meant to be, and small pieces of English."""

from collections.abc import Iterable, Sequence

OWN_LIMIT = "qoslint's limit"


def closest(word: str, known: Iterable[str], cutoff: float = 0.75) -> str | None:
    import difflib  # only a mistake needs it

    by_lower_case = {candidate.lower(): candidate for candidate in known}
    matches = difflib.get_close_matches(word.lower()[:100], by_lower_case, n=1, cutoff=cutoff)
    return by_lower_case[matches[0]] if matches else None


def did_you_mean(word: str, known: Iterable[str]) -> str:
    guess = closest(word, known, 0.6)
    return f"; did you mean {guess!r}?" if guess else ""


def article(word: str) -> str:
    """Puts `a` or `an` before the word."""
    return f"{'an' if word[:1] in 'aeio' else 'a'} {word}"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(words: Iterable[str], conjunction: str = "and") -> str:
    *rest, last = words
    return f"{', '.join(rest)} {conjunction} {last}" if rest else last


def listed_briefly(words: Sequence[str]) -> str:
    """Lists the first three words and says how many more there are, unless that is only one."""
    return listed(words if len(words) <= 4 else [*words[:3], f"{len(words) - 3:,} more"])


def excerpted(text: str, limit: int = 60) -> str:
    """Quotes, escapes and shortens a user's text for a message."""
    return repr(text if len(text) <= limit else text[:limit] + "...")
