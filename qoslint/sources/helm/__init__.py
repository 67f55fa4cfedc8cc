"""Finds Helm charts, renders them, and traces their output back to values. Internal."""

from qoslint.config.settings import Settings, Target
from qoslint.model.scope import Part
from qoslint.read.inputs import InputFile
from qoslint.read.objects import ReadOptions


def load_charts(
    files: list[InputFile], target: Target, context: ReadOptions, settings: Settings
) -> tuple[list[Part], list[InputFile]]:
    """A part for each chart and set of values, and the files that no chart owns."""
    from qoslint.sources.helm.loading import load  # the hook imports this package, and most commits render nothing

    return load(files, target, context, settings)
