"""Rewords helm's errors, which leave out where a file is broken, and say what is wrong in a template last."""

import re
from collections.abc import Sequence

from qoslint.sources.charts.folders import File
from qoslint.sources.charts.packages import Package
from qoslint.syntax.documents import documents

_UNPARSED = r"(cannot load|failed to parse) (.+?): (?:cannot unmarshal yaml document: )?error converting YAML to JSON"
_TEMPLATE_ERROR = r"(\S+?:[0-9]+)(?::[0-9]+)?:? executing .*at <(.*?)>: (?:error calling \w+: )?(.*)"
_REFUSAL = r"execution error at \((\S+?:[0-9]+)(?::[0-9]+)?\): (.*)"


def in_own_words(reason: str, package: Package, supplied: Sequence[File]) -> str:
    """Returns the file, line and cause of a YAML error. Any other failure keeps helm's words."""
    match = re.search(_UNPARSED, reason)
    if match is None:
        return reason
    verb, name = match.groups()
    if verb == "cannot load":
        suspects = [member.files[name] for _, member in package.members() if name in member.files]
    else:
        suspects = [file for file in supplied if file.path == name]
    faults = (
        f"{file.path}:{error.line}:{error.column}: {error.message}"
        for file in suspects
        if not file.packaged
        for document in documents(file.text)
        if (error := document.error)
    )
    return next(faults, reason)


def gist_of(reason: str) -> str:
    text = " ".join(reason.removeprefix("helm: ").split())
    if match := re.search(_TEMPLATE_ERROR, text):
        return f"{match[3]}, at <{match[2]}> in {match[1]}"
    return f"{match[2]} in {match[1]}" if (match := re.search(_REFUSAL, text)) else text
