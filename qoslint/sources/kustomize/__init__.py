"""Builds Kustomize roots with the real kustomize. Internal."""

import os
from collections.abc import Callable, Sequence
from functools import cache, partial

from qoslint.config.settings import Settings, Target
from qoslint.model.scope import Contents, Gap, GapKind, Part, Trace
from qoslint.model.scope_id import ScopeId
from qoslint.model.span import Span
from qoslint.read import manifests
from qoslint.read.inputs import KUSTOMIZATION_NAMES, InputFile
from qoslint.read.objects import ReadOptions
from qoslint.sources.kustomize.building import BuildError, Kustomize, find_command
from qoslint.sources.kustomize.failures import NO_TOOL, obstacle, stand_ins, subject
from qoslint.sources.kustomize.graph import BuildFile, Graph
from qoslint.sources.kustomize.tracing import trace
from qoslint.system import process
from qoslint.system.files import shown


def load_roots(
    files: Sequence[InputFile], target: Target, context: ReadOptions, settings: Settings
) -> tuple[list[Part], list[InputFile]]:
    """A part for each root among the files, and the files that no kustomization owns."""
    graph = Graph(settings.pending)
    found = kustomizations(files, graph)
    named = _named(target, graph)
    roots = {root.path for root in graph.roots(found.values())} | named
    wanted = [(name, root) for name, root in found.items() if root.path in roots and not root.is_component]
    used = {config.path for _, root in wanted for config in graph.closure(root).configs}
    if target.focus is not None:
        wanted = [(name, root) for name, root in wanted if name not in target.focus.skipped]
    idle = [
        _idle_component(
            ScopeId(target.name, "kustomize", name), config, fatal=config.path in named and not settings.triggered
        )
        for name, config in found.items()
        if config.is_component and config.path not in used and _can_change_pods(config)
    ]
    builder = Kustomize(find_command() or (), graph, target, settings.options.allow_network)
    context = context._replace(rendered=True, named=False)
    parts = process.in_parallel(
        lambda entry: _load(ScopeId(target.name, "kustomize", entry[0]), entry[1], builder, context),
        wanted,
        "Building kustomizations",
    )
    owned = {path for config in found.values() for path in graph.closure(config).files}
    return parts + idle, [file for file in files if graph.real(file.path) not in owned]


def kustomizations(files: Sequence[InputFile], graph: Graph) -> dict[str, BuildFile]:
    """By the name of their part, which is their folder as reports show it."""
    folders = (os.path.dirname(path) or "." for path, _ in files if os.path.basename(path) in KUSTOMIZATION_NAMES)
    found = {config.path: (folder, config) for folder in sorted(folders, reverse=True) if (config := graph.at(folder))}
    return dict(reversed(found.values()))


def _named(target: Target, graph: Graph) -> set[str]:
    """A base that the user names is built even though a root builds on it."""
    folders = (
        os.path.dirname(path) if os.path.basename(path) in KUSTOMIZATION_NAMES else path for path in target.paths
    )
    return {config.path for folder in folders if (config := graph.at(folder))}


def _can_change_pods(component: BuildFile) -> bool:
    """One that only sets images or labels has nothing to check."""
    return bool(component.instructions.references or component.instructions.inline_patches)


def _idle_component(name: ScopeId, config: BuildFile, *, fatal: bool) -> Part:
    reason = "a Component is only checked in a kustomization that uses it, and none in this run does"
    return _not_built(name, Gap(shown(config.path), reason, fatal=fatal))


def _not_built(name: ScopeId, entry: Gap) -> Part:
    contents = Contents()
    contents.unchecked.append(entry)
    return Part(name, contents)


def _load(name: ScopeId, root: BuildFile, builder: Kustomize, context: ReadOptions) -> Part:
    graph, path = builder.graph, shown(root.path)
    closure = graph.closure(root)
    entry = obstacle(name, closure, graph, allow_network=builder.allow_network)
    empty = stand_ins(closure, graph, allow_network=builder.allow_network) if entry else {}
    if entry and not empty:
        return _not_built(name, entry)
    if not builder.command:
        # With no scope, since it is no excuse that an earlier revision cannot be built either.
        return _not_built(name, Gap(path, NO_TOOL, fatal=True, kind=GapKind.NO_PROGRAM))
    try:
        output = builder.build(root, empty)
    except BuildError as error:
        return _not_built(name, entry or Gap(path, f"{subject(name)} does not build: {error}", 0, True, name))
    output_path = f"{name.path} (kustomize build)"
    way_back = cache(partial(trace, root, builder, empty, output, output_path, context.kinds.may_skip))
    contents = _read(output, output_path, context, way_back)
    contents.texts = {shown(each): graph.text(each) for each in graph.pending if each in closure.files}
    if entry:
        contents.unchecked.append(entry._replace(reason=f"{entry.reason}; the rest of it was checked"))
    return Part(name, contents, trace=way_back)


def _read(output: str, output_path: str, context: ReadOptions, way_back: Callable[[], Trace]) -> Contents:
    contents = Contents()
    manifests.read_text(output, output_path, context, contents)
    contents.foreign_files = 0
    contents.comments = []  # those that count are in the files, and come with the trace
    for index, entry in enumerate(contents.unchecked):
        at = way_back().move(Span(entry.path, entry.line, 1))
        contents.unchecked[index] = entry._replace(path=at.path, line=at.line)
    return contents
