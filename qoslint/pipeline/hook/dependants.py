"""Finds the charts and the Kustomize roots of a target, and which of them a change reaches."""

import os
from collections.abc import Sequence

from qoslint.load.inputs import CHART_FILE, KUSTOMIZATION_NAMES, InputFile
from qoslint.pipeline.hook.triggers import Triggers
from qoslint.system.files import shown


def charts_among(files: Sequence[InputFile], triggers: Triggers) -> dict[str, bool]:
    """Whether the change reaches it, by the folder or the archive of each chart."""
    names = (os.path.dirname(path) or "." for path, _ in files if os.path.basename(path) == CHART_FILE)
    folders, archives = list(names), [path for path, _ in files if path.endswith(".tgz")]
    if not (triggers.charts or triggers.gone_charts):
        return dict.fromkeys(folders + archives, False)
    from qoslint.load.helm.charts import Catalog

    catalog = Catalog()
    gone_names = {os.path.basename(os.path.abspath(folder)) for folder in triggers.gone_charts}

    def lost_a_dependency(folder: str) -> bool:
        return any(
            each.name in gone_names
            or shown(os.path.join(folder, each.repository.removeprefix("file://"))) in triggers.gone_charts
            for each in catalog.chart(folder).dependencies
        )

    def is_reached(folder: str) -> bool:
        return any(
            each in triggers.charts or (bool(gone_names) and lost_a_dependency(each))
            for each in (folder, *catalog.local_dependencies(folder))
        )

    return {folder: is_reached(folder) for folder in folders} | {path: path in triggers.charts for path in archives}


def kustomizations_among(files: Sequence[InputFile], triggers: Triggers) -> tuple[set[str], set[str]]:
    """The folders of the kustomizations that the change reaches, and those of the roots that it does not."""
    if not any(os.path.basename(path) in KUSTOMIZATION_NAMES for path, _ in files):
        return set(), set()
    from qoslint.load.kustomize import kustomizations

    graph = triggers.graph
    found = kustomizations(files, graph)
    changed = [os.path.realpath(path) for path in triggers.kustomized]
    reached = {name for name, config in found.items() if graph.reads(config, changed)}
    return reached, {name for name, config in found.items() if not config.is_component} - reached
