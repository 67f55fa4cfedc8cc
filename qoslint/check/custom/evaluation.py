"""Evaluates a checked expression with cel-python, within a limit on its cost."""

from collections.abc import Callable, Mapping
from typing import Any

# This comes first because it prepares for the import of cel-python.
from qoslint.check.custom.syntax import Tree, source_of

# isort: split
from celpy import celtypes
from celpy.evaluation import Activation, CELEvalError, Evaluator

from qoslint.check.custom.functions import FUNCTIONS, NoValueError, TooCostlyError

MAX_STEPS = 20_000
_ITEMS_PER_STEP = 20  # of lists and maps
_CHARACTERS_PER_STEP = 100
_TAKE_NULL = ("_==_", "_!=_")


def evaluate(tree: Tree, text: str, variables: Mapping[str, Any]) -> Any:
    """Returns the value of an expression. Raises NoValueError or TooCostlyError, each with a whole sentence."""
    run = _Run(text)
    result = _Evaluator(tree, Activation(vars=_to_cel(dict(variables))), run).visit(tree)
    if isinstance(result, CELEvalError):
        raise NoValueError(result.args[0])
    return run.to_python(result)


def evaluate_constant(tree: Tree) -> Any:
    return evaluate(tree, "", {})


class _DescribedError(CELEvalError):
    """An error whose message names the part of the expression that has no value."""


class _Run:
    """What the evaluators of one expression share: its functions, and the steps that it has taken."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.last_error: _DescribedError | None = None
        self._steps = 0.0
        self.functions = {name: self._adapt(name, function.call) for name, function in FUNCTIONS.items()}
        self.functions |= {"_&&_": _logic(decisive=False), "_||_": _logic(decisive=True), "_?_:_": _choose}

    def spend(self, steps: float) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise TooCostlyError(f"it takes more than the limit of {MAX_STEPS:,} steps")

    def to_python(self, value: Any) -> Any:
        """Converts a value, and charges for its size, so that no string or list can grow without end."""
        self.spend(1 / _ITEMS_PER_STEP + (len(value) / _CHARACTERS_PER_STEP if isinstance(value, str) else 0))
        if isinstance(value, dict):
            return {str(key): self.to_python(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.to_python(item) for item in value]
        if isinstance(value, celtypes.BoolType):
            return bool(value)
        return next((kind(value) for kind in (int, float, str) if isinstance(value, kind)), None)

    def _adapt(self, name: str, call: Callable[..., Any]) -> Callable[..., Any]:
        def adapted(*arguments: Any) -> Any:
            if error := next((each for each in arguments if isinstance(each, CELEvalError)), None):
                return error
            try:
                if name not in _TAKE_NULL and arguments[-1] is None:
                    raise TypeError
                # Looking up one key must not cost as much as all the annotations.
                is_lookup = name in ("_[_]", "_in_")
                values = (each if is_lookup and isinstance(each, dict) else self.to_python(each) for each in arguments)
                return _to_cel(call(*values))
            except NoValueError as error:
                return CELEvalError(str(error))
            except (TypeError, AttributeError):  # the types were checked, but any field may be null
                return CELEvalError("has a value in it that is null")

        return adapted


class _Evaluator(Evaluator):
    def __init__(self, tree: Tree, activation: Activation, run: _Run) -> None:
        super().__init__(tree, activation, run.functions)
        self._run = run

    def sub_evaluator(self, ast: Tree) -> Evaluator:
        return _Evaluator(ast, self.activation, self._run)

    def visit(self, tree: Tree) -> Any:
        self._run.spend(1)
        try:
            result = self._visit(tree)
        except CELEvalError as error:  # as map() and filter() do, where the others return it
            result = error
        if not isinstance(result, CELEvalError) or isinstance(result, _DescribedError):
            return result
        # When two items have errors, all() and exists() replace both with this one.
        if result.args[0] != "no such overload" or self._run.last_error is None:
            reason = "is not set" if tree.data == "member_dot" else result.args[0]
            self._run.last_error = _DescribedError(f"`{source_of(tree, self._run.text)[:200]}` {reason}")
        return self._run.last_error

    def _visit(self, tree: Tree) -> Any:
        if tree.data == "member_dot_arg" and tree.children[1] == "min":  # cel-python's own is not strict about null
            return self.functions["min"](self.visit(tree.children[0]))
        return super().visit(tree)

    def mapinits(self, tree: Tree) -> Any:
        """Builds a map. cel-python's own would keep an error in it as a value."""
        values: list[Any] = self.visit_children(tree)
        error = next((each for each in values if isinstance(each, CELEvalError)), None)
        return error or celtypes.MapType(list(zip(values[::2], values[1::2], strict=True)))

    def macro_has_eval(self, exprlist: Tree) -> Any:
        """Says whether a field is set. cel-python's own would also say false for any error before the last dot."""
        operand, name = exprlist.children[0].children
        owner = self.visit(operand)
        if not isinstance(owner, dict):
            return owner or CELEvalError("has a value in it that is null")
        return celtypes.BoolType(owner.get(name) is not None)


def _logic(*, decisive: bool) -> Callable[[Any, Any], Any]:
    """Makes `&&` or `||`. A decisive side gives the answer, even if the other side has no value."""

    def combine(*sides: Any) -> Any:
        if any(not isinstance(side, CELEvalError) and bool(side) is decisive for side in sides):
            return celtypes.BoolType(decisive)
        return next((side for side in sides if isinstance(side, CELEvalError)), celtypes.BoolType(not decisive))

    return combine


def _choose(condition: Any, if_true: Any, if_false: Any) -> Any:
    return condition if isinstance(condition, CELEvalError) else if_true if condition else if_false


def _to_cel(value: Any) -> Any:
    """Converts what cel-python needs in its own types. Strings and doubles can stay as they are."""
    if isinstance(value, dict):
        return celtypes.MapType({key: _to_cel(item) for key, item in value.items()})
    if isinstance(value, list):
        return celtypes.ListType(map(_to_cel, value))
    if isinstance(value, bool):
        return celtypes.BoolType(value)
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        raise NoValueError("has a number that does not fit in 64 bits")
    return value
