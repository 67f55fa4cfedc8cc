"""Puts the variables of a Kustomization's `postBuild` into its output, and traces a value back to its variable."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from qoslint.model.span import Span
from qoslint.model.spelling import excerpted, listed
from qoslint.sources.gitops.deployments import Walk
from qoslint.sources.gitops.flux.expressions import SubstitutionError, VariableExpression, find_expressions
from qoslint.sources.gitops.flux.stored_values import StoredValue, find_holder, read_stored_values
from qoslint.sources.gitops.objects import FoundObject
from qoslint.syntax.lines import line_starts

# Variables may hold variables, so each level of Kustomizations could multiply the text.
MAX_GROWTH = 16 * 2**20
_DISABLED = re.compile(
    r"(?m)^metadata:\n(?: .*\n|\n)*? {4}kustomize\.toolkit\.fluxcd\.io/substitute: ['\"]?disabled['\"]?$"
)
_DOCUMENT = re.compile(r"(?ms)^.+?(?:^---\n|\Z)")
_WORD = re.compile(r"""[^\s\\'"]{1,200}""")  # it ends where kustomize may fold or escape the text
# The start of a line whose value decides how many pods there are, or how large they are.
_DECIDING_KEY = re.compile(
    r"(?i)[ -]*[\w.-]*(?:cpu|memory|ephemeral-storage|resources|replicas|replicacount|priorityclassname):"
)


class Variables(NamedTuple):
    values: dict[str, StoredValue]
    missing: tuple[str, ...] = ()  # the ConfigMaps and Secrets that are named, and are not in the repository
    always: bool = False
    given: Mapping[str, str] = {}  # by --var, for those whose value is not in the repository

    @property
    def are_used(self) -> bool:
        """With no variable at all, Flux does not even fill in defaults."""
        return bool(self.values or self.missing or self.always)

    def is_unknown(self, name: str) -> bool:
        return name not in self.given and (
            self.values[name].text is None if name in self.values else bool(self.missing)
        )

    def describe_doubt(self, expression: VariableExpression) -> str:
        """Says what is wrong with using a variable that has no known value, if anything is."""
        name = f"${{{expression.name}}}"
        if expression.name in self.values:
            return f"the value of {name} is encrypted"
        if not self.missing:
            unset = f"{name} is not set, so Flux leaves it empty, or from version 2.9 refuses to build"
            return "" if expression.has_default else unset
        doubt = f"the default of {name} was used, though it" if expression.has_default else f"{name} is not known: it"
        return f"{doubt} may be set by {listed(self.missing, 'or')}, which is not in the repository"


class Doubt(NamedTuple):
    """An expression whose result is not sure, or that Flux refuses."""

    span: Span  # in the text before substitution
    reason: str
    step: str
    fatal: bool = False


class _Replacement(NamedTuple):
    expression: VariableExpression
    start: int  # in the text after substitution
    end: int


def read_variables(kustomization: FoundObject, walk: Walk) -> Variables:
    """Collects the variables, of which the last definition wins."""
    values: dict[str, StoredValue] = {}
    missing = []
    for reference in kustomization.body.items("spec", "postBuild", "substituteFrom"):
        holder, holder_name = find_holder(reference, kustomization.namespace, walk)
        if holder:
            values |= read_stored_values(holder, reference, walk)
        else:
            missing.append(holder_name)
    for name, place in kustomization.body.entries("spec", "postBuild", "substitute").items():
        values[name] = StoredValue(text=place.string(), place=place)
    always = kustomization.body.string("spec", "postBuild", "substituteStrategy") == "Always"
    variables = Variables(values=values, missing=tuple(missing), always=always)
    given = walk.request.target.variables
    return variables._replace(given={name: text for name, text in given.items() if variables.is_unknown(name)})


class Substitution:
    """The output of kustomize with the variables put in. An unknown variable is left as a placeholder."""

    def __init__(self, before: str, before_path: str, variables: Variables, path: str) -> None:
        self._before, self._before_path, self._variables, self.path = before, before_path, variables, path
        self._replacements: list[_Replacement] = []
        self.doubts: list[Doubt] = []
        self.used: dict[str, StoredValue] = {}  # the variables that were put in
        pieces, copied, length = [], 0, 0
        for expression in self._find_expressions():
            value = self._evaluate(expression)
            start = length + expression.start - copied
            if start + len(value) > len(before) + MAX_GROWTH:
                self._doubt(expression.start, f"variables add over {MAX_GROWTH >> 20} MiB to the output", fatal=True)
                break
            pieces += [before[copied : expression.start], value]
            copied, length = expression.end, start + len(value)
            self._replacements.append(_Replacement(expression=expression, start=start, end=length))
        self.text = "".join(pieces) + before[copied:]

    def trace(self, span: Span, locate: Callable[[Span], Span]) -> Span:
        """Takes a span to the variable that is its whole value, or else through `locate` to the file that has it."""
        if span.path != self.path or not 0 < span.line <= len(self._line_starts):
            return span
        start = self._line_starts[span.line - 1] + max(span.column - 1, 0)
        # An empty variable at the start of a value is part of it.
        first = bisect_right(self._replacements, start, key=lambda each: max(each.end, each.start + 1))
        last = bisect_right(self._replacements, start + span.length - 1, key=lambda each: each.start)
        inside = [each for each in self._replacements[first:last] if each.expression.name]
        shift = self._replacements[first - 1].expression.end - self._replacements[first - 1].end if first else 0
        if unset := self._find_unset_variable(start):
            span = span.via(exact=True, unset_variable=unset)
        if not inside:
            return locate(self._span_before(start + shift)._replace(length=span.length, hops=span.hops))
        text, name = self.text[start : start + span.length].strip("'\""), inside[0].expression.name
        variable = self._variables.values.get(name)
        if len(inside) == 1 and variable and not variable.is_secret and variable.text == text:
            place = variable.place
            return place.locate(place.span._replace(hops=span.hops).via(f"from the variable {name}", exact=True))
        before = self._span_before(min(start + shift, inside[0].expression.start))
        used = filter(None, (self._variables.values.get(each.expression.name) for each in inside))
        note = f"Flux's variables make this value {excerpted(text)}"
        note = "Flux fills this value in from a Secret" if any(each.is_secret for each in used) else note
        return locate(before._replace(hops=span.hops).via(note))

    def _find_unset_variable(self, start: int) -> str:
        """Names a variable that Flux leaves empty in the rest of the line. The span of a null is that of its key."""
        end = self.text.find("\n", start)
        first = bisect_left(self._replacements, start, key=lambda each: each.start)
        last = bisect_right(self._replacements, end if end >= 0 else len(self.text), key=lambda each: each.start)
        empty = (each.expression for each in self._replacements[first:last] if each.start == each.end)
        names = (each.name for each in empty if each.name and not each.has_default)
        return next((name for name in names if name not in {*self._variables.values, *self._variables.given}), "")

    def _find_expressions(self) -> Iterator[VariableExpression]:
        for document in _DOCUMENT.finditer(self._before) if "$" in self._before else ():
            if "$" in document[0] and not _DISABLED.search(document[0]):
                try:
                    yield from list(find_expressions(self._before, *document.span()))
                except SubstitutionError as error:
                    reason, step = "Flux cannot parse a ${...} here", "write $${ to leave it as it is"
                    self._doubt(error.offset, reason, step, fatal=True)

    def _evaluate(self, expression: VariableExpression) -> str:
        name, variables = expression.name, self._variables
        is_unknown = bool(name) and variables.is_unknown(name)
        has_no_value = is_unknown or (bool(name) and name not in variables.values and name not in variables.given)
        if has_no_value and self._is_deciding(expression.start) and (reason := variables.describe_doubt(expression)):
            self._doubt(expression.start, reason, f"--var {name}=VALUE gives it" if is_unknown else "")
        if is_unknown and (name in variables.values or not expression.has_default):
            return f"${{{name}}}"
        return expression.evaluate(self._value_of)

    def _value_of(self, name: str) -> str:
        if name in self._variables.given:
            return self._variables.given[name]
        variable = self._variables.values.get(name)
        if variable is None:
            return ""
        self.used[name] = variable
        return f"${{{name}}}" if variable.text is None else variable.text.replace("\n", "")

    def _is_deciding(self, offset: int) -> bool:
        return _DECIDING_KEY.match(self._before, offset - self._span_before(offset).column + 1) is not None

    def _doubt(self, offset: int, reason: str, step: str = "", *, fatal: bool = False) -> None:
        # Inside a script or a block of text, the line is found by searching for what the span covers.
        word = _WORD.match(self._before, offset)
        span = self._span_before(offset)._replace(length=len(word[0]) if word else 0)
        self.doubts.append(Doubt(span, reason, step, fatal))

    def _span_before(self, offset: int) -> Span:
        line = bisect_right(self._line_starts_before, offset)
        return Span(self._before_path, line, offset - self._line_starts_before[line - 1] + 1)

    @cached_property
    def _line_starts(self) -> Sequence[int]:
        return line_starts(self.text)

    @cached_property
    def _line_starts_before(self) -> Sequence[int]:
        return line_starts(self._before)
