"""One expression of a custom rule, checked and ready to be evaluated for any number of workloads."""

import re

from qoslint.check.custom.evaluation import evaluate
from qoslint.check.custom.fields import CelType, to_data
from qoslint.check.custom.functions import NoValueError, TooCostlyError
from qoslint.check.custom.syntax import ExpressionError, parse
from qoslint.check.custom.type_check import TypeChecker
from qoslint.model.custom_rule import Expression
from qoslint.model.result import RunError
from qoslint.model.span import Span
from qoslint.model.workload import Container, Workload

_MAX_CACHED = 4096


class CompiledCondition:
    def __init__(self, expression: Expression, each: str, name: str) -> None:
        """Raises RunError for a mistake in the expression. `name` is its key in the config."""
        self._text = expression.text
        checker = TypeChecker(expression.text)
        try:
            self._tree = parse(expression.text)
            checker.expect(self._tree, {variable: CelType(variable) for variable in ("workload", each)})
        except ExpressionError as error:
            raise RunError(f"{_place_in_config(expression, error.offset)}: {name}: {error}") from None
        self.uses = checker.uses
        self.bare_numbers = checker.bare_numbers
        self._wanted = {(use.record, use.field) for use in self.uses}
        # Most workloads have the same few sizes and namespaces, and evaluating is slow.
        self._answers: dict[str, bool | str] = {}

    def test(self, workload: Workload, container: Container | None) -> bool | str:
        """Returns whether the expression is true, or else the reason why it cannot be evaluated."""
        records = {"workload": workload, "container": container}
        data = {name: to_data(record, CelType(name), workload, self._wanted) for name, record in records.items()}
        key = repr(data)
        answer = self._answers.get(key)
        if answer is None:
            try:
                answer = bool(evaluate(self._tree, self._text, data))
            except (NoValueError, TooCostlyError) as error:
                answer = str(error)
            if len(self._answers) < _MAX_CACHED:
                self._answers[key] = answer
        return answer


def _place_in_config(expression: Expression, offset: int) -> Span:
    """Finds a character of the expression in the file, by counting the characters that are not spaces before it."""
    written, span = expression.written, expression.span
    opening = re.match(r"[|>].*|[\"']|", written)
    index = opening.end() if opening else 0
    for char in re.findall(r"\S", expression.text[: offset + 1]):
        # Searching for the character itself skips the extra ones of YAML's escapes.
        index = written.find(char, index) + 1
        if not index:
            return span
    breaks = written.count("\n", 0, index)
    column = index - written.rfind("\n", 0, index) - 1 if breaks else span.column + max(index - 1, 0)
    return span._replace(line=span.line + breaks, column=column)
