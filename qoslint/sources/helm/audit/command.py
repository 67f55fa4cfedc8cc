"""Spells out what the user gave helm, for the command that shows a finding of the audit."""

from qoslint.kube import versions
from qoslint.model.audit import PLACEHOLDER
from qoslint.sources.helm.program import common_flags
from qoslint.sources.helm.redaction import redact
from qoslint.sources.helm.rendering import Renderer
from qoslint.sources.helm.source import DEFAULT_RELEASE
from qoslint.sources.helm.values import assignments


def users_arguments(renderer: Renderer) -> tuple[str, ...]:
    """Returns the arguments of `helm template` that give the render which the audit starts from, less the defaults."""
    options, helm = renderer.options, renderer.options.helm
    usual = common_flags("default", f"1.{versions.DEFAULT}.0", ())
    words = [] if helm.release_name == DEFAULT_RELEASE else [helm.release_name]
    words += [renderer.scope.path, *(flag for flag in helm.flags if flag not in usual)]
    for file in options.values:
        words += ["--values", file.path]
    for _, value, text in assignments(options.sets):
        # Findings reach pull requests, so a value that would be hidden in helm's errors is hidden here too.
        if redact(value, renderer.package, (), [text]) != value:
            stand_in = f"{{{PLACEHOLDER}}}" if value.startswith("{") else PLACEHOLDER
            text = f"{text.partition('=')[0]}={stand_in}"
        words += ["--set", text]
    return tuple(words)
