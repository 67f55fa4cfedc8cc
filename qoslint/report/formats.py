"""The formats in which `check` can report, by name."""

from collections.abc import Callable

from qoslint.model.result import Result
from qoslint.report.terminal import Pen
from qoslint.report.text import concise_report, text_report


def _json(result: Result, pen: Pen, *, verbose: bool) -> str:
    from qoslint.report.document import document, json_text

    return json_text(document(result))


FORMATS: dict[str, Callable[..., str]] = {"text": text_report, "concise": concise_report, "json": _json}
