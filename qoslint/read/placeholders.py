"""Knows how template tools write a placeholder. It evaluates none of their languages."""

import re

# The start of one in Go, Jinja and ERB templates, the shell, Kustomize, Terraform, ytt, and the markers that sed fills.
# `<nil>` and `<no value>` are what Go prints for a missing value, so they are mistakes.
_START = (
    r"\{[{%#]|<%|%\{|\$\{|\$\(|\$[A-Za-z_]|#\{|#@|@[A-Za-z_][\w.]{0,100}@"
    r"|__[A-Za-z][\w.-]{0,100}?__|<(?!nil>|no value>)[A-Za-z][\w .:/#|-]{0,200}>"
    r"|<<[^<>\n]{0,200}\binputs\b"  # a ResourceSet's, which is told from the shell's `<<` by that word
)
# YAML takes these for comments, so a document that has one parses all the same.
IN_COMMENT = r"#\{[\w.:-]{1,100}\}#?|#@(?: |overlay/|data/).*"
# A whole placeholder, of the kinds that can keep a document from parsing as it is meant.
WHOLE = (
    r"\$?\{\{(?s:.{0,5000}?)\}\}|\{%(?s:.{0,5000}?)%\}|\{#(?s:.{0,5000}?)#\}|<%(?s:.{0,5000}?)%>"
    rf"|[$%]\{{[^}}\n]{{0,200}}\}}|\$\([^)\n]{{0,200}}\)|\$[A-Za-z_]\w*|@[A-Za-z_][\w.]{{0,100}}@|{IN_COMMENT}"
    r"|__[A-Za-z][\w.-]{0,100}?__|<[A-Za-z][\w .:/#|-]{0,200}>"
)
_NAME = r"([A-Za-z_][\w.-]{0,100}?)"
# A placeholder that is only a variable. The one group that matches is its name.
VARIABLE = "|".join(
    form.replace("NAME", _NAME)
    for form in (
        r"\$?\{\{-? *\.?NAME *-?\}\}",
        r"\$\{([A-Za-z_][\w.]{0,100})(?::?[-=?][^}\n]{0,200})?\}",
        r"\$\(NAME\)",
        r"\$([A-Za-z_]\w*)",
        r"<%= *NAME *-?%>",
        r"#\{NAME\}#?",
        "__NAME__",
        "<NAME>",
        "@NAME@",
    )
)
RENDER_IT = "render it and check the output"
_SIGNS = frozenset("${@<_")
# These are filled in the cluster, for each run, so no render makes them go away.
_ARGO_PARAMETER = r"(?<!\$)\{\{(?:=[^{}]{0,200}?| {0,9})\b(?:workflow|inputs)\.parameters\b"
_TEKTON_PARAMETER = r"\$\((?:inputs\.)?params[.\[]"


class UnrenderedError(Exception):
    """A value that qoslint reads is a placeholder."""

    def __init__(self, line: int, text: str = "") -> None:
        super().__init__(line)
        self.line, self.text = line, text


def has_placeholder(text: str) -> bool:
    return not _SIGNS.isdisjoint(text) and re.search(_START, text) is not None


def has_run_parameter(text: str) -> bool:
    return re.search(f"{_ARGO_PARAMETER}|{_TEKTON_PARAMETER}", text) is not None


def may_become_quantity(text: str) -> bool:
    """Whether it has a placeholder that is filled in time. Argo parses quantities before it fills in parameters."""
    return has_placeholder(text) and not re.search(_ARGO_PARAMETER, text)


def count_placeholders(text: str) -> int:
    return len(re.findall(_START, text))


def variable_name(match: re.Match[str]) -> str:
    return match[match.lastindex or 0]


def how_to_fill(text: str) -> str:
    """Says how to give a value to the placeholders in a scalar."""
    names = dict.fromkeys(map(variable_name, re.finditer(VARIABLE, text)))
    if not names or has_placeholder(re.sub(VARIABLE, "", text)):
        return RENDER_IT
    return "fill it with " + " ".join(f"--var {name}=VALUE" for name in names)
