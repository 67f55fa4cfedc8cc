"""The output of `helm template` as plain input, which says what template made each document."""

from collections.abc import Mapping

from qoslint.model.scope import Trace
from qoslint.model.span import Span
from qoslint.sources.helm.output import cut


def trace_sources(texts: Mapping[str, str]) -> Trace:
    """Spans stay where they are, since the chart is not at hand, and gain the template's name."""
    outputs = {path: cut(text) for path, text in texts.items()}

    def move(span: Span) -> Span:
        section = outputs[span.path].section_at(span.line) if span.path in outputs else None
        return span if section is None else span.via(f"rendered from the template {section.source}")

    return Trace(move)
