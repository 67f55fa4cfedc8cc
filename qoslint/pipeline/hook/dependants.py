"""Finds the charts and the Kustomize roots of a target, and which of them a change reaches."""

import os
from collections.abc import Collection, Sequence
from functools import cache

from qoslint.pipeline.hook.triggers import Triggers
from qoslint.read.inputs import KUSTOMIZATION_NAMES, InputFile, is_chart, may_have_charts
from qoslint.system.files import shown


def charts_among(
    files: list[InputFile], paths: Sequence[str], triggers: Triggers
) -> tuple[dict[str, bool], list[InputFile]]:
    """Whether the change reaches each chart, by its folder or archive, and the files that no chart owns."""
    if not may_have_charts(files, paths):
        return {}, files
    from qoslint.sources.helm.charts import Catalog
    from qoslint.sources.helm.discovery import find_charts

    catalog = Catalog()
    gone_names = {os.path.basename(os.path.abspath(folder)) for folder in triggers.gone_charts}

    def lost_a_dependency(folder: str) -> bool:
        return any(
            each.name in gone_names
            or shown(os.path.join(folder, each.repository.removeprefix("file://"))) in triggers.gone_charts
            for each in catalog.chart(folder).dependencies
        )

    def is_reached(folder: str) -> bool:
        if not (triggers.charts or gone_names) or not is_chart(folder):
            return folder in triggers.charts
        return any(
            each in triggers.charts or (bool(gone_names) and lost_a_dependency(each))
            for each in (folder, *catalog.local_dependencies(folder))
        )

    charts, rest = find_charts(files, paths)
    return {found.path: is_reached(found.path) for found in charts}, rest


def values_files_among(files: Sequence[InputFile], charts: Collection[str]) -> list[str]:
    """Such files as values-prod.yaml. What changes a chart's render changes theirs."""
    if not charts:
        return []
    from qoslint.sources.helm.charts import chart_of
    from qoslint.sources.helm.environments import is_environment

    owner_of = cache(chart_of)
    return [path for path, _ in files if owner_of(os.path.dirname(path) or ".") in charts and is_environment(path)]


def kustomizations_among(files: Sequence[InputFile], triggers: Triggers) -> tuple[set[str], set[str]]:
    """The folders of the kustomizations that the change reaches, and those of the roots that it does not."""
    if not any(os.path.basename(path) in KUSTOMIZATION_NAMES for path, _ in files):
        return set(), set()
    from qoslint.sources.kustomize import kustomizations

    graph = triggers.graph
    found = kustomizations(files, graph)
    changed = [os.path.realpath(path) for path in triggers.kustomized]
    reached = {name for name, config in found.items() if graph.reads(config, changed)}
    return reached, {name for name, config in found.items() if not config.is_component} - reached
