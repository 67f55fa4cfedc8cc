"""Reads one target: its charts, its Kustomize roots, and the plain files that neither owns."""

import os

from qoslint.config.settings import Settings, Target
from qoslint.load.inputs import KUSTOMIZATION_NAMES, InputFile, find_inputs
from qoslint.load.objects import Context
from qoslint.load.plain import read_files
from qoslint.model.scope import Part
from qoslint.system.files import is_within


def read_target(target: Target, context: Context, settings: Settings) -> list[Part]:
    """The plain files come first."""
    files, unchecked = find_inputs(target.paths, settings)
    files = _without_cluster_files(files, target)
    if target.focus is not None:
        files = [file for file in files if file.path not in target.focus.untracked]
    rendered: list[Part] = []
    if any(file.path.endswith(".tgz") or os.path.basename(file.path) == "Chart.yaml" for file in files):
        from qoslint.load.helm import load_charts

        rendered, files = load_charts(files, target, context, settings)
    if any(os.path.basename(file.path) in KUSTOMIZATION_NAMES for file in files):
        from qoslint.load.kustomize import load_roots

        roots, files = load_roots(files, target, context, settings)
        rendered += roots
    plain = read_files(files, context, settings.pending)
    plain.unchecked += unchecked
    return [Part("", plain), *rendered]


def _without_cluster_files(files: list[InputFile], target: Target) -> list[InputFile]:
    """They are used, not linted, even when they lie in a folder that is checked."""
    paths = target.cluster_files
    return (
        [file for file in files if file.named or not any(is_within(file.path, path) for path in paths)]
        if paths
        else files
    )
