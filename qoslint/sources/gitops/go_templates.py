"""Evaluates Go templates. qoslint looks up parameters itself, and has helm evaluate conditions, loops and Sprig."""

import base64
import json
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from qoslint.model.spelling import excerpted
from qoslint.sources.charts import program
from qoslint.sources.charts.errors import ChartError
from qoslint.sources.gitops.errors import NotFollowedError
from qoslint.sources.mixed_trees import Mixed, as_string, flatten
from qoslint.sources.protocol import Request
from qoslint.sources.renders import renders_of

_QUOTED = r'"(?:\\.|[^"\\])*+"|`[^`]*+`'
_ACTION = re.compile(rf"\{{\{{(-\s)?\s*+(/\*.*?\*/|(?:{_QUOTED}|(?!\s-\}}\}}|\}}\}})[^\"`])*+)(\s-)?\}}\}}", re.DOTALL)
_FIELDS = r"\$?(?:\.\w+)+"
_LOOKUP = re.compile(rf'{_FIELDS}|index\s+(?:{_FIELDS}|[.$])(?:\s+(?:[0-9]{{1,9}}|"[^"\\]*"))+')
_CHAIN = re.compile(rf"{_QUOTED}|(?<![\w)\].$])(\$\w*)?((?:\.[A-Za-z_]\w*)+)")
# In Go these hold strings, so a key that they lack gives an empty one.
_IN_STRING_MAP = re.compile(r'(?:index\s+)?\$?\.metadata\.(?:labels|annotations)(?:\.\w+|\s+"[^"]*")')
_NO_ENTRY = "map has no entry for"
_STEP = re.compile(r'"([^"]*)"|\.(\w+)|\s([0-9]+)')
# Helm's output has one of these before each stretch of text and each action, which tells where the stretch came from.
_MARK = re.compile("\ue000([0-9]{1,9})\ue001")
_WRITTEN_SCALAR = re.compile(r"""(?:"?([\w./-]++)"?: ?)?["']?([\w.+-]++)""")

_CHART = {
    "Chart.yaml": b"{apiVersion: v2, name: template, version: 1.0.0}",
    "templates/_normalize.tpl": b'{{ define "normalize" }}'
    b'{{ regexReplaceAll "[^-a-z0-9.]" (lower .) "-" | trunc 253 | trimAll "-." }}{{ end }}',
    "templates/results.yaml": b'{{ $job := .Files.Get "job.json" | fromJson }}results:\n'
    b'{{ range $name := $job.names }}{{ range $job.sets }}- "{{ include $name . | b64enc }}"\n{{ end }}{{ end }}',
}


class Stretch(NamedTuple):
    """An action, or the text between two, less the white space that they trim."""

    start: int
    end: int
    action: str | None = None  # what stands between the braces


class GoTemplate(NamedTuple):
    string: Mixed
    stretches: Sequence[Stretch]
    only_looks_up: bool

    def look_up(self, string: Mixed, parameters: Mapping[str, Mixed], missing_key: str) -> Iterator[Mixed]:
        """Yields the pieces of the result. `string` is one of the places that have this template's text."""
        for start, end, action in self.stretches:
            if action is None:
                yield string.slice(start, end)
            elif (value := _find(parameters, action)) is not None and not value.is_null:
                yield as_string(value)
            elif value is None and _fails(parameters, action, missing_key):
                raise _not_given(action, string, missing_key)
            elif _IN_STRING_MAP.fullmatch(action) and (action.startswith("index") or missing_key == "zero"):
                continue
            else:
                yield Mixed.computed("<no value>", string.source)

    def trace(self, string: Mixed, marked: str, parameters: Mapping[str, Mixed]) -> Iterator[Mixed]:
        """Yields the pieces of what helm made of the template."""
        _, *parts = _MARK.split(marked)
        for number, text in zip(parts[::2], parts[1::2], strict=True):
            start, end, action = self.stretches[int(number) % len(self.stretches)]
            if action is None and text == string.text[start:end]:
                yield string.slice(start, end)
            elif text:
                yield from _trace_action(string.slice(start, end), text, parameters)

    def for_helm(self, missing_key: str) -> str:
        texts = (self.string.text[each.start : each.end] for each in self.stretches)
        marked = (
            f"\ue000{number}\ue001{text if stretch.action is None else _call_helpers(_follow(missing_key, text))}"
            for number, (stretch, text) in enumerate(zip(self.stretches, texts, strict=True))
        )
        return "".join(marked)


def parse(string: Mixed) -> GoTemplate:
    text, position, trims_start = string.text, 0, False
    stretches = []
    while True:
        opening = text.find("{{", position)
        match = _ACTION.match(text, opening) if opening >= 0 else None
        if opening >= 0 and match is None:
            raise NotFollowedError("has a `{{` that is never closed", string.source, fatal=True)
        between = text[position : opening if match else None]
        start = position + (len(between) - len(between.lstrip()) if trims_start else 0)
        end = position + len(between.rstrip() if match and match[1] else between)
        stretches.append(Stretch(start=start, end=max(start, end)))
        if match is None:
            break
        stretches.append(Stretch(start=opening, end=match.end(), action=match[2].strip()))
        position, trims_start = match.end(), bool(match[3])
    only_looks_up = all(each.action is None or _LOOKUP.fullmatch(each.action) for each in stretches)
    return GoTemplate(string=string, stretches=stretches, only_looks_up=only_looks_up)


def evaluate(
    templates: Sequence[GoTemplate],
    parameter_sets: Sequence[Mapping[str, Mixed]],
    missing_key: str,
    request: Request,
    *,
    has_secrets: bool = False,
) -> dict[str, list[str]]:
    """Maps each template's text to its result for each set, with marks. One run of helm makes them all."""
    if not templates or not parameter_sets:
        return {}
    if shutil.which("helm") is None:
        raise NotFollowedError(
            f"has a template, and {program.MISSING}", templates[0].string.source, step=program.INSTALL
        )
    names = [f"string-{index}" for index in range(len(templates))]
    sets = [{key: value.data for key, value in each.items()} for each in parameter_sets]
    files = _CHART | {"job.json": json.dumps({"names": names, "sets": sets}).encode()}
    for name, template in zip(names, templates, strict=True):
        definition = f'{{{{ define "{name}" }}}}{template.for_helm(missing_key)}{{{{ end }}}}'
        files[f"templates/_{name}.tpl"] = definition.encode(errors="replace")
    call = program.template_call(files)
    try:
        output = renders_of(request).output(call._replace(may_store=lambda: False) if has_secrets else call, request)
    except ChartError as error:
        raise _explain(str(error), templates) from None
    encoded = re.findall(r'(?m)^- "([\w+/=]*)"$', output)
    results, count = [base64.b64decode(each).decode(errors="replace") for each in encoded], len(sets)
    if len(results) != count * len(templates):
        raise NotFollowedError("has a template that helm could not evaluate", templates[0].string.source)
    return {each.string.text: results[index * count : (index + 1) * count] for index, each in enumerate(templates)}


def _explain(message: str, templates: Sequence[GoTemplate]) -> NotFollowedError:
    """Helm's functions are not quite the tool's, so its failure is no proof of a fault."""
    if absent := re.search(rf"{_NO_ENTRY} ([$\w.]+)", message):
        user = next((each for each in templates if absent[1] in each.string.text), templates[0])
        return _not_given(absent[1], user.string, "error")
    places = list(re.finditer(r'_string-([0-9]{1,9})\.tpl[0-9:]*\)?:? (?:executing "string-[0-9]+" )?', message))
    template = templates[int(places[-1][1]) % len(templates) if places else 0]
    cause = message[places[-1].end() :] if places else message
    return NotFollowedError(f"has a template that helm could not evaluate: {cause}", template.string.source)


def _not_given(lookup: str, string: Mixed, missing_key: str) -> NotFollowedError:
    reason = f"uses {excerpted(lookup)}, which is not given, under missingkey={missing_key}"
    return NotFollowedError(reason, string.source, fatal=True)


def _fails(parameters: Mapping[str, Mixed], lookup: str, missing_key: str) -> bool:
    """Whether Go fails on a lookup that finds nothing. Under `zero` only its last key may be missing."""
    if lookup.startswith("index") or missing_key not in ("error", "zero"):
        return False
    above = lookup.lstrip("$").rpartition(".")[0]
    return missing_key == "error" or (bool(above) and _find(parameters, above) is None)


def _follow(missing_key: str, action: str) -> str:
    """Rewrites each `.a.b` so that helm, which always has missingkey=zero, does what the set's option says."""

    def rewrite(match: re.Match[str]) -> str:
        start, keys = match[1] or "", (match[2] or "").split(".")[1:]
        if not keys or (len(start) > 1 and not keys[0].islower()):  # a variable may hold an object with methods
            return match[0]
        if missing_key != "error":
            return "(" * (len(keys) - 1) + f"{start}.{').'.join(keys)}"
        holders = (".".join((start, *keys[:count])) or "." for count in range(len(keys)))
        tests = (f'(hasKey {holder} "{key}")' for holder, key in zip(holders, keys, strict=True))
        return f'(and (or (and {" ".join(tests)}) (fail "{_NO_ENTRY} {match[0]}")) {match[0]})'

    return action if missing_key == "zero" or re.match(r"\{\{-?\s*/\*", action) else _CHAIN.sub(rewrite, action)


def _call_helpers(action: str) -> str:
    """Helm has no `normalize`, so the chart defines a template of that name."""
    return re.sub(rf"({_QUOTED})|(?<![\w.$])normalize\b", lambda match: match[1] or 'include "normalize"', action)


def _find(parameters: Mapping[str, Mixed], lookup: str) -> Mixed | None:
    first, *rest = ("".join(groups) for groups in _STEP.findall(lookup))
    found = parameters.get(first)
    for step in rest:
        if found is None:
            break
        is_index = step.isdecimal() and len(step) < 10 and int(step) < len(found.items)
        found = found.items[int(step)] if is_index else found.entries.get(step)
    return found


def _trace_action(action: Mixed, output: str, parameters: Mapping[str, Mixed]) -> Iterator[Mixed]:
    """Takes each scalar in an action's output to the parameter that has its text and its key, if just one does."""
    words = set(re.findall(r"\w+", action.text))
    by_text = defaultdict(list)
    for key, value in flatten(parameters):
        by_text[as_string(value).text].append((key.split("."), value))
    done = 0
    for match in _WRITTEN_SCALAR.finditer(output):
        keys = {match[1]} if match[1] else words
        same = [(len(words.intersection(route)), value) for route, value in by_text[match[2]] if route[-1] in keys]
        best = [value for score, value in same if score == max(score for score, _ in same)]
        if len(best) == 1:
            yield action.computes(output[done : match.start(2)])
            yield as_string(best[0])
            done = match.end(2)
    yield action.computes(output[done:])
