"""Decides which size each runtime of a container ends up with, and which sizes it refuses or misreads."""

import re
from collections.abc import Iterable, Iterator
from fractions import Fraction

from qoslint.model.finding import Edit
from qoslint.model.launch import ResourceReference
from qoslint.model.quantity import ONE
from qoslint.model.record import Record
from qoslint.model.span import Label
from qoslint.runtimes.environment import ContainerStart
from qoslint.runtimes.grammar import Reading, read_size, suggest_spelling
from qoslint.runtimes.processes import find_processes, list_commands
from qoslint.runtimes.records import Runtime
from qoslint.runtimes.table import MI
from qoslint.runtimes.text import Piece, locate
from qoslint.runtimes.values import Delivery, Value, ValueFinder

_MAX_SIZE_LENGTH = 40
# Anything else in the place of a size, such as HEAP_SIZE or <heap>, waits for some tool to replace it.
_MEANT_AS_SIZE = r"[-+.]?[0-9].*|[A-Za-z]{0,3}|<nil>"


class KnownSize(Record):
    """A value that is known, and what its runtime makes of it."""

    value: Value
    reading: Reading

    @property
    def is_direct(self) -> bool:
        return self.value.via is Delivery.DIRECT

    @property
    def may_be_ignored(self) -> bool:
        return self.value.via is Delivery.PERHAPS

    @property
    def reference(self) -> ResourceReference | None:
        """The `resourceFieldRef` that its number comes from."""
        origin = self._piece().origin
        return origin if isinstance(origin, ResourceReference) else None

    @property
    def is_relative(self) -> bool:
        """Whether it grows and shrinks with the container's resources."""
        return self.reference is not None or self.value.setting.role == "percentage"

    @property
    def written(self) -> str:
        """The value with its name. It ends at the first space, since what follows may be a password."""
        value = self.value
        text = re.split(r"\s+(?![kMGT]?B$)", value.text.value)[0] if value.text.is_known else "..."
        if flag := value.word.value.removesuffix(value.text.value):
            return flag + text
        is_bare = value.variable in (*value.setting.variables, *value.setting.launcher_variables)
        return f"{value.variable}={text}" if is_bare else f"{value.setting.name} {text}"

    @property
    def word_has_flag(self) -> bool:
        return self.value.word.value != self.value.text.value

    def amount(self, limit: int = 0) -> int:
        """Returns the size in thousandths of a byte, or 0 where it sets none. A percentage is of the limit."""
        amount = self.reading.amount or 0
        return int(amount * limit / 100 if self.value.setting.role == "percentage" else amount * ONE)

    @property
    def fitting_limit(self) -> int:
        """A memory limit of which a fixed size is three quarters, in whole mebibytes."""
        return -(-self.amount() * 4 // (3 * MI * ONE)) * MI * ONE

    def labelled(self, text: str) -> Label:
        return Label(span=locate(self._piece())[0], text=text, is_private=True)

    def suggest_spelling(self) -> tuple[str, bool] | None:
        setting = self.value.setting
        if setting.grammar is None or setting.grammar.most <= 100 or self.reference:  # a percentage has no units
            return None
        return suggest_spelling(self.value.text.value, setting.grammar)

    def edit(self, new: str) -> Edit | None:
        """Returns the edit that puts a new size in its place. There is none if it is put together from parts."""
        pieces = self.value.text.pieces
        if self.reference or len(pieces) != 1:
            return None
        span, is_part = locate(pieces[0])
        return Edit(span=span, old=pieces[0].text, new=new, is_part=is_part)

    def _piece(self) -> Piece:
        """The piece in which its number was written. It ends at a space, since what follows may be a password."""
        word = self.value.word
        start = len(word.value) - len(self.value.text.value)
        space = re.compile(r"\s").search(word.value, start)
        pieces = [each for each in word.cut(0, space.start() if space else None).pieces if each.origin]
        offset = 0
        for piece in pieces:
            offset += len(piece.text)
            if offset > start:
                return piece
        return pieces[-1]


class RuntimeUse(Record):
    """One process of a container, with the sizes that it is given."""

    runtime: Runtime
    is_certain: bool  # the container names the runtime's program
    mistakes: tuple[KnownSize, ...]  # refused or misread
    ceiling: KnownSize | None  # the one that decides how far the memory may grow
    floor: KnownSize | None


def find_runtime_uses(start: ContainerStart, runtimes: Iterable[Runtime]) -> Iterator[RuntimeUse]:
    commands = list_commands(start)
    for runtime in runtimes:
        for process in find_processes(runtime, commands, start.launch.image):
            values = ValueFinder(runtime, process, start).find()
            sizes = [_read(value) for value in values]
            if any(sizes):
                mistakes = (each for each in sizes if each and (each.reading.is_refused or each.reading.is_misread))
                yield RuntimeUse(
                    runtime=runtime,
                    is_certain=process.is_direct,
                    mistakes=tuple(mistakes),
                    ceiling=_find_ceiling(runtime, values, sizes),
                    floor=_find_winner(runtime, values, sizes, "floor"),
                )


def _read(value: Value) -> KnownSize | None:
    """Returns None for a value that is not known."""
    setting, text, grammar = value.setting, value.text.value, value.setting.grammar
    origin = value.text.pieces[0].origin if len(value.text.pieces) == 1 else None
    counts_bytes = grammar is not None and grammar.units[""] == 1 and setting.role == "ceiling"
    if counts_bytes and isinstance(origin, ResourceReference) and origin.divisor and origin.divisor.milli > ONE:
        amount = Fraction(text) if value.text.is_known else None
        return KnownSize(value=value, reading=Reading(amount=amount, is_misread=True))
    if not any(piece.origin for piece in value.word.pieces):  # the shell made an empty word, which has no place
        return None
    if setting.role == "unknown" or not value.text.is_known or len(re.split(r"\s", text)[0]) > _MAX_SIZE_LENGTH:
        return None
    if grammar is None:
        return KnownSize(value=value, reading=Reading(is_refused=True))
    reading = read_size(text, grammar)
    if reading.is_refused and not re.fullmatch(_MEANT_AS_SIZE, text, re.DOTALL):
        return None
    if counts_bytes and text.isdigit() and not reading.is_refused and reading.amount and reading.amount < MI:
        reading = reading._replace(is_misread=True)
    return KnownSize(value=value, reading=reading)


def _find_ceiling(runtime: Runtime, values: list[Value], sizes: list[KnownSize | None]) -> KnownSize | None:
    roles = {value.setting.role for value in values}
    if "ceiling" in roles:
        return _find_winner(runtime, values, sizes, "ceiling")
    # Whatever is unknown may be a ceiling, and -XX:MaxRAM changes what a percentage is of.
    if "unknown" in roles or any(value.word.value.startswith("-XX:MaxRAM=") for value in values):
        return None
    return _find_winner(runtime, values, sizes, "percentage" if "percentage" in roles else "floor")


def _find_winner(runtime: Runtime, values: list[Value], sizes: list[KnownSize | None], role: str) -> KnownSize | None:
    """Returns the last value of a role, unless something unknown follows it or a launcher's variables disagree."""
    beaten = {runtime.overrides.get(value.variable) for value in values if value.setting.role == role}
    candidates = [
        (value, size)
        for value, size in zip(values, sizes, strict=True)
        if value.setting.role in (role, "unknown") and (value.via is Delivery.DIRECT or value.variable not in beaten)
    ]
    winner = candidates[-1][1] if candidates else None
    if winner is None or winner.is_direct:
        return winner
    last = {value.variable: size for value, size in candidates if value.setting.role == role and value.variable}
    rivals = [each for each in last.values() if each is None or winner.may_be_ignored or not each.is_direct]
    if any(each is None or each.reading.amount != winner.reading.amount for each in rivals):
        return None
    return next((each for each in (winner, *rivals) if each and not each.may_be_ignored), winner)
