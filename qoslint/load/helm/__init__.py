"""Finds Helm charts, renders them, and traces their output back to values. Internal."""

from qoslint.config.settings import Settings, Target
from qoslint.load.inputs import InputFile
from qoslint.load.objects import Context
from qoslint.model.scope import Part


def load_charts(
    files: list[InputFile], target: Target, context: Context, settings: Settings
) -> tuple[list[Part], list[InputFile]]:
    """A part for each chart and set of values, and the files that no chart owns."""
    from qoslint.load.helm.loading import load  # the hook imports this package, and most commits render nothing

    return load(files, target, context, settings)
