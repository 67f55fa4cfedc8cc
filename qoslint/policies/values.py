"""Reads JSON that may have the wrong shape, as a policy may, or be partly unknown, as a request may."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from qoslint.cel import CannotEvaluateError, PartlyKnown, Unknown
from qoslint.model.spelling import OWN_LIMIT
from qoslint.policies.engine import Json

_MAX_VALUES = 50_000
_MAX_DEPTH = 100


def get(owner: object, *keys: str) -> Any:
    """Follows the keys, and returns None where there is none. Raises CannotEvaluateError where that is not known."""
    for key in keys:
        if not isinstance(owner, dict):
            return None
        if key not in owner and isinstance(owner, PartlyKnown):
            raise CannotEvaluateError("may or may not be set", f"`{key}`")
        owner = owner.get(key)
        if isinstance(owner, Unknown):
            raise CannotEvaluateError(owner.reason, f"`{key}`")
    return owner


def mapping(owner: object, *keys: str) -> Json:
    found: Json | None = _of_type(dict, "a mapping", owner, keys)
    return {} if found is None else found


def written_mapping(owner: Json, key: str) -> Json:
    """Returns as much as is known of a mapping, and never raises."""
    found = owner.get(key)
    return found if isinstance(found, dict) else PartlyKnown() if isinstance(found, Unknown) else {}


def items(owner: object, *keys: str) -> list[Any]:
    return _of_type(list, "a list", owner, keys) or []


def text(owner: object, *keys: str) -> str:
    return _of_type(str, "text", owner, keys) or ""


def _of_type(wanted: type, name: str, owner: object, keys: tuple[str, ...]) -> Any:
    """Raises CannotEvaluateError for a value of another type, since it is not known what such a policy does."""
    value = get(owner, *keys)
    if value is not None and not isinstance(value, wanted):
        raise CannotEvaluateError(f"is not {name}", f"`{keys[-1]}`" if keys else "an item")
    return value


def count_values(value: object) -> int:
    """Raises CannotEvaluateError past a limit. A patch that copies a part into itself doubles the object each time."""
    level, count = [value], 0
    for _ in range(_MAX_DEPTH):
        holders = [each for each in level if isinstance(each, dict | list)]
        count += sum(map(len, holders))
        if count > _MAX_VALUES:
            break
        level = [child for each in holders for child in children(each)]
        if not level:
            return count
    raise CannotEvaluateError(f"makes an object that is larger or deeper than {OWN_LIMIT}", "it")


def updated(entries: Json, changes: Mapping[str, Any]) -> Json:
    """Returns a copy with these values, and without the keys whose value is None. It is as well known as before."""
    copy = PartlyKnown(entries) if isinstance(entries, PartlyKnown) else dict(entries)
    for key, value in changes.items():
        if value is None:
            copy.pop(key, None)
        else:
            copy[key] = value
    return copy


def children(part: object) -> Iterable[Any]:
    return part.values() if isinstance(part, dict) else part if isinstance(part, list) else ()


def map_scalars(part: Any, change: Callable[[Any], Any]) -> Any:
    """Returns a copy in which each value that is not a mapping or a list is changed."""
    if isinstance(part, dict):
        return {key: map_scalars(each, change) for key, each in part.items()}
    return [map_scalars(each, change) for each in part] if isinstance(part, list) else change(part)
