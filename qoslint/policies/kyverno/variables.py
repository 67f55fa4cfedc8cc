"""What a rule's `{{ variables }}` can name, and their substitution. Mirrors pkg/engine/variables."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from qoslint.cel import CannotEvaluateError, LimitError, PartlyKnown, Unknown
from qoslint.cel.budget import CHARACTERS_PER_STEP
from qoslint.model.policy import AdmissionPolicy
from qoslint.model.span import Span
from qoslint.model.written import plain, span_of, written_at
from qoslint.policies import relevance
from qoslint.policies.engine import Json, Request
from qoslint.policies.kyverno.errors import RuleError
from qoslint.policies.kyverno.queries import MAX_TEXT, MissingKeyError, as_json_text, fully_known, search
from qoslint.policies.values import get, items, mapping, text

_VARIABLE = re.compile(r"(?<!\\)\{\{((?:\{[^{}]*\}|[^{}])*)\}\}")
_REFERENCE = re.compile(r"(?<!\\)\$\(.[^ ]{0,1000}\)")
_WHO = Unknown("depends on who makes the request")
_MAX_ROUNDS = 20
_SOURCES = {
    "apiCall": "asks the cluster or a service for",
    "globalReference": "asks the cluster for",
    "imageRegistry": "asks an image registry for",
}


@dataclass
class _Entry:
    """An item of `context`. It is loaded when a variable first names it, and then keeps its value."""

    body: Json
    value: Any = None


class Context:
    """The request, the elements of the loops around, and the entries of `context`."""

    def __init__(
        self, policy: AdmissionPolicy, request: Request, entries: Sequence[_Entry] = (), elements: Json | None = None
    ) -> None:
        self.policy, self.request = policy, request
        self._entries, self._elements = entries, elements or {}

    def with_entries(self, owner: Json) -> "Context":
        entries = [*self._entries, *map(_Entry, items(owner, "context"))]
        return Context(self.policy, self.request, entries, self._elements)

    def with_object(self, subject: Json) -> "Context":
        return Context(self.policy, self.request._replace(object=subject), self._entries, self._elements)

    def with_element(self, element: object, index: int, depth: int) -> "Context":
        names = {"element": element, f"element{depth}": element, "elementIndex": index, f"elementIndex{depth}": index}
        return Context(self.policy, self.request, self._entries, {**self._elements, **names})

    def span(self, part: object) -> Span:
        return span_of(part, self.policy.span)

    def elements_of(self, loop: Json) -> list[tuple[int, Any]]:
        """Raises MissingKeyError if the loop's `list` leads to no key."""
        found = self._search(text(loop, "list"))
        return [pair for pair in enumerate(found if isinstance(found, list) else [found]) if pair[1] is not None]

    def substitute(self, part: Any) -> Any:
        """Returns a copy with the values of the variables. They get the place of the text that names them."""
        self.request.budget.spend(2)
        if isinstance(part, str):
            if "{{" not in part and "$(" not in part:
                return part
            span = self.span(part)
            if _REFERENCE.search(part):
                raise CannotEvaluateError("refers to another part of the rule with `$(...)`", "it")
            part = written_at(self._substitute_text(part, lambda variable: self._value_of(variable, span)), span)
        if isinstance(part, dict):
            entries = {self._substitute_key(key): self.substitute(value) for key, value in part.items()}
            return written_at(entries, self.span(part))
        if isinstance(part, list):
            return written_at([self.substitute(item) for item in part], self.span(part))
        return part

    def fill_message(self, message: str) -> str:
        """A variable whose value cannot be told is shown by its name, as in `<request.userInfo.username>`."""

        def value_of(variable: str) -> str:
            try:
                value = self._value_of(variable, self.span(message))
            except (RuleError, CannotEvaluateError):
                return f"<{variable.strip()}>"
            return value if isinstance(value, str) else as_json_text(value)

        try:
            return str(self._substitute_text(message, value_of))
        except LimitError:
            return message

    def _substitute_key(self, key: str) -> str:
        if not isinstance(substituted := self.substitute(key), str):
            raise CannotEvaluateError("does not give text", "a variable in a key")
        return str(substituted)

    def _substitute_text(self, template: str, value_of: Callable[[str], Any]) -> Any:
        """Inner variables come first, since the pattern of a variable cannot hold another."""
        template, room = template.replace("\\$(", "$("), MAX_TEXT

        def as_text(variable: re.Match[str]) -> str:
            nonlocal room
            value = value_of(variable[1])
            written = value if isinstance(value, str) else as_json_text(value)
            if (room := room - len(written)) < 0:
                raise LimitError(f"give more than the limit of {MAX_TEXT:,} characters", "its variables")
            return written

        for _ in range(_MAX_ROUNDS):
            self.request.budget.spend(len(template) // CHARACTERS_PER_STEP)
            if whole := _VARIABLE.fullmatch(template):
                return plain(value_of(whole[1]))
            template, count = _VARIABLE.subn(as_text, template)
            if not count:
                return template.replace("\\{{", "{{")
        raise LimitError(f"name each other more than the limit of {_MAX_ROUNDS} times", "its variables")

    def _value_of(self, variable: str, span: Span) -> Any:
        query = variable.strip()
        if query == "@" or query.startswith("-"):
            raise CannotEvaluateError(f"has a variable that starts with `{query[0]}`", "it")
        try:
            return fully_known(self._search(query), self.request.budget)
        except MissingKeyError:
            raise self.missing_key(query, span) from None

    def missing_key(self, query: str, span: Span) -> Exception:
        """The server may fill in fields that qoslint does not model, so only some keys are known to be absent."""
        reason = f"`{' '.join(query.split())}` names a key that is absent"
        is_sure = relevance.names_a_field(query) or re.search(r"\b(?:labels|annotations|initContainers)\b", query)
        return RuleError(reason, span) if is_sure else CannotEvaluateError(reason)

    def _search(self, query: str) -> Any:
        data = PartlyKnown(request=self._request(), **self._elements)
        data |= dict.fromkeys(("serviceAccountName", "serviceAccountNamespace"), _WHO)
        data["images"] = Unknown("is image data, which qoslint does not have")
        self.request.budget.spend(10 + len(self._entries) * (2 + len(query) // CHARACTERS_PER_STEP))
        for index, entry in enumerate(self._entries):
            name = text(entry.body, "name")
            if name in query and re.search(rf"(?<![.0-9A-Za-z]){re.escape(name)}\b", query):
                if entry.value is None:
                    earlier = Context(self.policy, self.request, self._entries[:index], self._elements)
                    entry.value = earlier._load(entry.body)
                data[name] = entry.value
        return search(query, data, self.request.budget)

    def _request(self) -> Json:
        request = self.request
        return PartlyKnown(
            object=request.object,
            oldObject=None,
            operation="CREATE",
            namespace=request.namespace_name,
            name=mapping(request.object, "metadata").get("name", Unknown()),
            kind={"group": request.group, "version": request.version, "kind": request.kind},
            **dict.fromkeys(("userInfo", "roles", "clusterRoles"), _WHO),
        )

    def _load(self, entry: Json) -> Any:
        if get(entry, "variable") is not None:
            return self._load_variable(entry)
        if get(entry, "configMap") is not None:
            return self._load_config_map(self.substitute(mapping(entry, "configMap")))
        source = next((words for key, words in _SOURCES.items() if key in entry), "has an unknown source for")
        raise CannotEvaluateError(f"{source} `{text(entry, 'name')}`", "it")

    def _load_variable(self, entry: Json) -> Any:
        variable = self.substitute(mapping(entry, "variable"))
        query, value, default = text(variable, "jmesPath"), get(variable, "value"), get(variable, "default")
        try:
            if value is not None:
                found = search(query, value, self.request.budget) if query else value
            else:
                found = self._search(query) if query else None
                found = default if found is None else found
        except MissingKeyError:
            if default is None:
                raise self.missing_key(query, self.span(query)) from None
            found = default
        if found is None:
            raise CannotEvaluateError("has no value", f"the variable `{text(entry, 'name')}`")
        return found

    def _load_config_map(self, reference: Json) -> Json:
        own_namespace = self.policy.ref.namespace if self.policy.ref.kind == "Policy" else ""
        namespace = text(reference, "namespace") or own_namespace or "default"
        if own_namespace and namespace != own_namespace:
            raise CannotEvaluateError("reads a ConfigMap of another namespace, which a Policy may not", "it")
        found = self.request.objects.find("v1", "ConfigMap", namespace, text(reference, "name"))
        return {"data": get(found, "data"), "metadata": PartlyKnown(mapping(found, "metadata"))}
