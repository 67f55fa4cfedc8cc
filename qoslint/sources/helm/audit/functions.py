"""Turns a call of a template function into a term, in the simplest form that the solver can work with."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from qoslint.sources.helm.audit.evaluation import UNKNOWN, apply_function
from qoslint.sources.helm.audit.terms import (
    CONCAT,
    FALSE,
    IS_SET,
    MERGES,
    NOTHING,
    TRUE,
    Call,
    Choice,
    Constant,
    Dictionary,
    Key,
    Term,
    any_of,
    choose,
    unwrap,
)


def call(function: str, arguments: Sequence[Term]) -> Term:
    if function in _REWRITES and (rewritten := _REWRITES[function](arguments)) is not None:
        return rewritten
    constants = [each.value for each in arguments if isinstance(each, Constant)]
    if len(constants) == len(arguments) and (value := apply_function(function, constants)) is not UNKNOWN:
        return Constant(value)
    return Call(function, arguments)


def field_of(term: Term, name: str) -> Term:
    """Returns the term for one field of a mapping, or for one item of a list if the name is like `[0]`."""
    match term:
        case Key(route):
            return Key((*route, name))
        case Dictionary(items):
            return items.get(name, NOTHING)
        case Constant():
            return NOTHING
        case Choice():
            return _field_of_choice(term, name)
        case Call(function, parts) if function in MERGES:
            fields = [each for part in parts if (each := field_of(part, name)) is not NOTHING]
            return Call(function, fields) if len(fields) > 1 else any_of(fields)
        case Call("omit" | "pick" as function, [whole, *names]):
            is_named = any(isinstance(each, Constant) and each.value == name for each in names)
            return field_of(whole, name) if is_named == (function == "pick") else NOTHING
    return Call("index", [term, Constant(name)])


@lru_cache(maxsize=4096)  # choices share their branches
def _field_of_choice(choice: Choice, name: str) -> Term:
    then, otherwise = field_of(choice.then, name), field_of(choice.otherwise, name)
    # In `(.Values.a | default dict).b`, whether `a` is set says nothing more than `a.b` does.
    if choice.condition is choice.then and otherwise is NOTHING:
        return then
    return Choice(choice.condition, then, otherwise)


def _index(arguments: Sequence[Term]) -> Term | None:
    result, *steps = arguments or [NOTHING]
    for step in map(unwrap, steps):
        if not isinstance(step, Constant):
            return None
        result = field_of(result, f"[{step.value}]" if isinstance(step.value, int) else str(step.value))
    return result


def _dig(arguments: Sequence[Term]) -> Term | None:
    found = _index([arguments[-1], *arguments[:-2]]) if len(arguments) > 2 else None
    return found and Choice(Call(IS_SET, [found]), found, arguments[-2])


def _has_key(arguments: Sequence[Term]) -> Term | None:
    found = _index(arguments)
    return found and call(IS_SET, [found])


def _and(arguments: Sequence[Term]) -> Term:
    *others, result = arguments or [NOTHING]
    for term in reversed(others):
        result = choose(term, result, term)
    return result


def _not(arguments: Sequence[Term]) -> Term:
    return choose(any_of(arguments), FALSE, TRUE)


def _dict(arguments: Sequence[Term]) -> Term:
    pairs = zip(arguments[::2], arguments[1::2], strict=False)
    return Dictionary({str(name.value): value for name, value in pairs if isinstance(name, Constant)})


def _copy(arguments: Sequence[Term]) -> Term:
    original = any_of(arguments)
    return Dictionary(dict(original.items)) if isinstance(original, Dictionary) else original


def _parse(arguments: Sequence[Term]) -> Term:
    """`fromYaml` undoes `toYaml`, which is how a helper returns a mapping."""
    inner = unwrap(any_of(arguments))
    if isinstance(inner, Choice):
        return Choice(inner.condition, _parse([inner.then]), _parse([inner.otherwise]))
    is_text = isinstance(inner, Constant) or (isinstance(inner, Call) and inner.function == CONCAT)
    return Call("fromYaml", arguments) if is_text else inner


def _append(arguments: Sequence[Term]) -> Term | None:
    match arguments:
        case [Call("list", items), item]:
            return Call("list", [*items, item])
    return None


def _without(arguments: Sequence[Term]) -> Term | None:
    match arguments:
        case [items, Constant("")]:
            return Call("compact", [items])
    return None


def _join(arguments: Sequence[Term]) -> Term | None:
    """Charts join their complaints and fail if any text is left, so the separator does not matter."""
    match arguments:
        case [_, Call("compact", [Call("list", items)])]:
            return Call(CONCAT, items)
    return None


_REWRITES: dict[str, Callable[[Sequence[Term]], Term | None]] = {
    "and": _and,
    "or": any_of,
    "coalesce": any_of,
    "default": lambda arguments: any_of(arguments[::-1]),
    "not": _not,
    "empty": _not,
    "ternary": lambda arguments: choose(arguments[2], arguments[0], arguments[1]) if len(arguments) == 3 else None,
    "index": _index,
    "get": _index,
    "dig": _dig,
    "hasKey": _has_key,
    "dict": _dict,
    "list": lambda arguments: Call("list", arguments),
    "tuple": lambda arguments: Call("list", arguments),
    "append": _append,
    "without": _without,
    "join": _join,
    "tpl": lambda arguments: any_of(arguments[:1]),
    "deepCopy": _copy,
    "mustDeepCopy": _copy,
    "fromYaml": _parse,
    "fromYamlArray": _parse,
    "fromJson": _parse,
    "fromJsonArray": _parse,
}
