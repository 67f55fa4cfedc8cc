"""Checks the types of the fields that are read straight from the server's JSON, before anything relies on them."""

from datetime import datetime
from typing import Any

_MAX_DEPTH = 100
# A list's items have the shape of its one item. The readers of manifests check all other fields.
_SHAPE = {
    "metadata": {
        "name": str,
        "namespace": str,
        "deletionTimestamp": datetime,
        "deletionGracePeriodSeconds": int,
        "ownerReferences": [{"kind": str, "name": str}],
    },
    "spec": {},
    "status": {"conditions": [{}]},
}


def find_malformed_field(item: dict[str, Any]) -> str | None:
    """Says what is wrong with an object, if anything is. A null is not wrong: it stands for an absent field."""
    if _is_deeper_than(item, _MAX_DEPTH):
        return f"it is nested more than {_MAX_DEPTH} levels deep"
    route = _find_mismatch(item, _SHAPE)
    return None if route is None else f"{'.'.join(route)} has the wrong type"


def _find_mismatch(value: Any, shape: Any) -> list[str] | None:
    if isinstance(shape, dict) and isinstance(value, dict):
        for key, inner in shape.items():
            if value.get(key) is not None and (route := _find_mismatch(value[key], inner)) is not None:
                return [key, *route]
        return None
    if isinstance(shape, list) and isinstance(value, list):
        return next((route for each in value if (route := _find_mismatch(each, shape[0])) is not None), None)
    fits = _is_time(value) if shape is datetime else type(value) is shape
    return None if fits else []


def _is_time(value: Any) -> bool:
    try:
        return datetime.fromisoformat(value).tzinfo is not None
    except (TypeError, ValueError):
        return False


def _is_deeper_than(item: dict[str, Any], depth: int) -> bool:
    level: list[Any] = [item]
    for _ in range(depth):
        children = (child for each in level for child in (each.values() if isinstance(each, dict) else each))
        level = [child for child in children if isinstance(child, dict | list)]
        if not level:
            return False
    return True
