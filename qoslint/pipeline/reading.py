"""Reads one target: its charts, its Kustomize roots, and the plain files that neither owns."""

import os
from collections.abc import Callable

from qoslint.config.settings import Settings, Target
from qoslint.model.scope import Part, Trace
from qoslint.model.scope_id import ScopeId
from qoslint.model.spelling import listed
from qoslint.read.inputs import KUSTOMIZATION_NAMES, InputFile, find_inputs, may_have_charts
from qoslint.read.objects import ReadOptions
from qoslint.read.rollouts import lend_templates
from qoslint.sources.plain import read_files
from qoslint.system.files import is_within


def read_target(target: Target, context: ReadOptions, settings: Settings) -> list[Part]:
    """The plain files come first."""
    files, unchecked = find_inputs(target.paths, settings)
    files = _without_cluster_files(files, target)
    if target.focus is not None:
        files = [file for file in files if file.path not in target.focus.untracked]
    rendered: list[Part] = []
    if may_have_charts(files, target.paths):
        from qoslint.sources.helm import load_charts

        rendered, files = load_charts(files, target, context, settings)
    is_idle = (target.values or target.sets) and not rendered and not settings.triggered
    remarks: tuple[str, ...] = (
        ("--values and --set went unused, as there is no chart",) if is_idle and not target.name else ()
    )
    hint = "; a chart's values go after --values" if rendered else ""
    if any(os.path.basename(file.path) in KUSTOMIZATION_NAMES for file in files):
        from qoslint.sources.kustomize import load_roots

        roots, files = load_roots(files, target, context, settings)
        rendered += roots
    plain = read_files(files, context, settings.pending)
    plain.unchecked += unchecked
    for contents in (plain, *(part.contents for part in rendered)):
        lend_templates(contents)
    if plain.named_in_vain and (plain.objects or rendered):
        remarks += (f"no Kubernetes object is in {listed(plain.named_in_vain, 'or')}{hint}",)
    return [
        Part(ScopeId(target=target.name), plain, remarks=remarks, trace=_helm_sources(plain.texts, settings)),
        *rendered,
    ]


def _helm_sources(texts: dict[str, str], settings: Settings) -> Callable[[], Trace] | None:
    """What `helm template` pipes in says which template made each document."""
    piped = {path: text for path, text in texts.items() if "\n# Source: " in text and path not in settings.pending}
    if not piped:
        return None
    from qoslint.sources.helm.piped import trace_sources

    return lambda: trace_sources(piped)


def _without_cluster_files(files: list[InputFile], target: Target) -> list[InputFile]:
    """They are used, not linted, even when they lie in a folder that is checked."""
    if not target.cluster_files:
        return files
    return [
        file for file in files if file.named or not any(is_within(file.path, path) for path in target.cluster_files)
    ]
