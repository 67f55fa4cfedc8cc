"""Removes the user's values from helm's errors. Any of them may go into a Secret, and errors reach pull requests."""

import json
import re
from collections.abc import Iterator, Sequence

from qoslint.model.secrets import names_credential
from qoslint.sources.helm.folders import File
from qoslint.sources.helm.packages import Package
from qoslint.sources.helm.values import assignments, steps_of, text_of
from qoslint.syntax.documents import documents
from qoslint.syntax.tree import Node

_MIN_LENGTH = 4
_GO_STRING = r'"(?:[^"\\]|\\.)*+"'
# The places where helm itself quotes a value or rendered text.
_QUOTES = (
    (rf"(?s)(cannot parse template|tpl function execution for|cannot clone template) {_GO_STRING}", r"\1 ..."),
    (r"(template: gotpl:[\d:]+ )(?!executing).*", r"\1..."),
    (r'(executing "gotpl" at )<.*?>:', r"\1...:"),
    (r"(?m)(at '[^'\n]*': )'.*' (does not match pattern|is not valid \S+?)(?:(?<=:) .*)?(?= '|$)", r"\1the value \2"),
    (r"(?s)(invalid map key|unknown anchor|cannot decode|unsupported map key|can't iterate over)\b.*", r"\1 ..."),
    (r"(cannot unmarshal !!\w+) `.*?`", r"\1"),
    (r'(?s)(failed parsing --set data: key )(?:map )?".*"', r"\1..."),
)
# helm's own messages are made of such words, and so are settings such as `logLevel: error`.
_ORDINARY = r"[A-Z]?[a-z]{1,11}|[0-9.]{1,5}[A-Za-z]{0,2}"


def redact(message: str, package: Package, supplied: Sequence[File], sets: Sequence[str]) -> str:
    """Replaces each value in the message with the name of its key. A chart's `fail` can print any value anywhere."""
    for pattern, replacement in _QUOTES:
        message = re.sub(pattern, replacement, message)
    members = [member for _, member in package.members()]
    files = [*supplied, *(member.files["values.yaml"] for member in members if "values.yaml" in member.files)]
    values = [each for file in files for document in documents(text_of(file)) for each in _scalars(document.root, ())]
    values += [(route, text) for route, text, *_ in assignments(sets)]
    found = {piece: route for route, text in values for piece in _pieces(text, route) if piece in message}
    # What the templates or the keys spell out is part of the error's own words, such as the name of a template.
    public = "\n".join(
        (
            *(
                f"{each.chart.name}/{name}\n{text_of(file)}"
                for each in members
                for name, file in each.templates().items()
            ),
            *(file.path for file in supplied),
            *{step for route, _ in values for step in route},
        )
    )
    secret = sorted((piece for piece in found if piece not in public), key=len, reverse=True)
    if not secret:
        return message
    return re.sub("|".join(map(re.escape, secret)), lambda match: f"<{'.'.join(found[match[0]])}>", message)


def _scalars(node: Node | None, route: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    if node is not None and isinstance(node.value, str):
        yield route, node.value
    elif node is not None:
        for step, child in steps_of(node):
            yield from _scalars(child, (*route, step))


def _pieces(text: str, route: tuple[str, ...]) -> set[str]:
    """Lists the forms in which a value may be printed: whole, escaped, a line or a word at a time, or in base64."""
    from base64 import b64encode

    pieces = {text, json.dumps(text, ensure_ascii=False)[1:-1], *map(str.strip, text.split("\n"))}
    pieces.update(re.findall(r"[\w+/=-]+", text), [b64encode(text.encode(errors="replace")).decode()])
    is_credential = names_credential(".".join(route[-2:])) and text not in ("true", "false", "null")
    return {
        each for each in pieces if len(each) >= _MIN_LENGTH and (is_credential or not re.fullmatch(_ORDINARY, each))
    }
