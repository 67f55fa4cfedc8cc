"""Finds the built-in rules by listing their folder, so that no list of them is kept by hand."""

import importlib
import pkgutil
from functools import cache
from types import ModuleType

_PACKAGE = "qoslint.rules"


@cache
def import_rule_modules() -> dict[str, ModuleType]:
    """Returns each rule's module by its id, in alphabetical order."""
    found = pkgutil.iter_modules(importlib.import_module(_PACKAGE).__path__)
    names = {each.name.replace("_", "-"): each.name for each in found}
    return {rule_id: importlib.import_module(f"{_PACKAGE}.{names[rule_id]}") for rule_id in sorted(names)}
