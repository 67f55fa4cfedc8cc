"""The config's JSON Schema. The rules supply their own part; schema.json has a copy of it for editors."""

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any

from qoslint.rule.modules import import_rule_modules
from qoslint.rule.options import Option

_SEVERITY = {"$ref": "#/$defs/severity"}
_TYPES: dict[str, dict[str, Any]] = {
    "number": {"type": "number"},
    "integer": {"type": "integer"},
    "quantity": {"$ref": "#/$defs/quantity", "format": "quantity"},
    "text": {"type": "string"},
}


def load_schema(custom_ids: Iterable[str] = ()) -> dict[str, Any]:
    with open(os.path.join(os.path.dirname(__file__), "schema.json"), encoding="utf-8") as file:
        schema: dict[str, Any] = json.load(file)
    built_in = {rule_id: _rule_schema(options) for rule_id, options in options_by_rule().items()}
    schema["properties"]["rules"]["properties"] = dict.fromkeys(custom_ids, _rule_schema({})) | built_in
    return schema


def options_by_rule() -> dict[str, Mapping[str, Option]]:
    return {rule_id: getattr(module, "OPTIONS", {}) for rule_id, module in import_rule_modules().items()}


def _rule_schema(options: Mapping[str, Option]) -> dict[str, Any]:
    if not options:
        return {"$ref": "#/$defs/rule"}
    own = {name: {"description": it.description, **_TYPES[it.kind], **it.constraints} for name, it in options.items()}
    mapping = {"type": "object", "properties": {"severity": _SEVERITY, **own}, "additionalProperties": False}
    return {"if": {"type": "object"}, "then": mapping, "else": _SEVERITY}
