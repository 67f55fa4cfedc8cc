"""Finds the rules, and decides which of them a run uses."""

import importlib
import pkgutil
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from types import ModuleType
from typing import NamedTuple

from qoslint.config import split_lists
from qoslint.config.settings import Settings
from qoslint.model.finding import Problem, Severity
from qoslint.model.result import RunError
from qoslint.model.scope import Scope
from qoslint.model.spelling import did_you_mean, excerpted

_PACKAGE = "qoslint.rules"

Hook = Callable[..., Iterator[Problem]]


class Rule(NamedTuple):
    id: str
    module: ModuleType
    severity: Severity
    options: Mapping[str, float]
    configured: Severity | None = None

    @property
    def manual(self) -> str:
        return (self.module.__doc__ or "").strip()

    @property
    def summary(self) -> str:
        return self.manual.partition("\n")[0]

    @property
    def is_default(self) -> bool:
        return getattr(self.module, "ENABLED", True)

    @property
    def replaces(self) -> tuple[str, ...]:
        """The rules that it silences on the same container."""
        return getattr(self.module, "REPLACES", ())

    @property
    def is_root_cause(self) -> bool:
        """Its errors silence any problem that rests on the same value."""
        return getattr(self.module, "IS_ROOT_CAUSE", False)

    def hook(self, subject: str) -> Hook | None:
        return getattr(self.module, f"check_{subject}", None)

    def applies(self, scope: Scope) -> bool:
        """Whether the scope has what the rule needs, so that its silence means something."""
        return not hasattr(self.module, "applies") or bool(self.module.applies(scope))

    def severity_of(self, problem: Problem) -> Severity:
        """A configured severity above the rule's own holds for every problem. Any other is a cap."""
        own = problem.severity or self.severity
        if self.configured is None:
            return own
        return self.configured if self.configured.rank > self.severity.rank or self.configured.rank < own.rank else own


@cache
def all_rules() -> dict[str, Rule]:
    """By id, in alphabetical order."""
    names = (found.name for found in pkgutil.iter_modules(importlib.import_module(_PACKAGE).__path__))
    modules = {name.replace("_", "-"): importlib.import_module(f"{_PACKAGE}.{name}") for name in names}
    return {
        rule_id: Rule(rule_id, module, module.SEVERITY, getattr(module, "OPTIONS", {}))
        for rule_id, module in sorted(modules.items())
    }


def rule_named(rule_id: str, where: str = "") -> Rule:
    rules = all_rules()
    if rule_id not in rules:
        hint = did_you_mean(rule_id, rules) or "; `qoslint rules` lists them"
        raise RunError(f"{where}there is no rule named {excerpted(rule_id)}{hint}")
    return rules[rule_id]


def selected_rules(settings: Settings) -> dict[str, Rule]:
    """--select replaces the config's choice, --extend-select adds to it, and --ignore has the last word."""
    options, configured = settings.options, settings.config.rules
    if options.select and not split_lists(options.select):
        raise RunError("--select needs a rule, and was given empty text")
    if options.select:
        chosen = _listed("--select", options.select)
    else:
        rules = all_rules().values()
        chosen = {
            rule.id for rule in rules if (configured[rule.id].enabled if rule.id in configured else rule.is_default)
        }
    chosen = (chosen | _listed("--extend-select", options.extend_select)) - _listed("--ignore", options.ignore)
    selected = {}
    for rule in all_rules().values():
        if (setting := configured.get(rule.id)) is not None:
            rule = rule._replace(configured=setting.severity, options={**rule.options, **setting.options})
        if rule.id in chosen:
            selected[rule.id] = rule
    return selected


def _listed(flag: str, texts: tuple[str, ...]) -> set[str]:
    ids = split_lists(texts)
    return set(all_rules()) if "all" in ids else {rule_named(rule_id, f"{flag}: ").id for rule_id in ids}
