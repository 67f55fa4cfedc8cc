"""What a run's paths stand for at the base, where some are missing or have other names."""

import os
from collections import ChainMap
from collections.abc import Iterator

from qoslint.compare.renames import Renames
from qoslint.config.settings import Settings, Target
from qoslint.model.result import RunError
from qoslint.read.inputs import (
    CHART_FILE,
    KUSTOMIZATION_NAMES,
    find_inputs,
    is_archive_name,
    is_manifest_name,
    may_have_charts,
)
from qoslint.system.export import Export
from qoslint.system.files import STDIN, UnreadableError, is_within, read_bytes, shown

_MARKERS = (CHART_FILE, *KUSTOMIZATION_NAMES)


def require_history(settings: Settings, top: str) -> None:
    """To guess that such input is all old would pass anything, and that it is all new would fail for ever."""
    for path in (path for target in settings.targets for path in target.paths):
        if path == "-" or not is_within(inside(path, top), top):
            what = "standard input" if path == "-" else f"{path}, which is outside this repository,"
            raise RunError(f"--since: {what} has no earlier version to compare with; --baseline needs none")


def inside(path: str, top: str) -> str:
    """As reports show it. A path may lead into the repository through a link, as /tmp does on macOS."""
    path = path or "."
    return shown(path if is_within(path, top) or not is_within(os.path.realpath(path), top) else os.path.realpath(path))


def named_paths(settings: Settings) -> tuple[str, ...]:
    return tuple(path or "." for each in settings.targets for path in (*each.paths, *each.values, *each.cluster_files))


def key_of(path: str) -> str:
    """For Settings.pending."""
    return STDIN if path == "-" else shown(path or ".")


def is_stream(path: str) -> bool:
    return path == "-" or (os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)))


def content(path: str, settings: Settings) -> bytes:
    name = key_of(path)
    try:
        return settings.pending[name] if name in settings.pending else read_bytes(name)
    except UnreadableError as error:
        raise RunError(f"{name}: {error}") from None


def read_once(settings: Settings) -> Settings:
    """Both sides must see one cluster, and a pipe cannot be read twice."""
    shared = {path for target in settings.targets for path in (*target.values, *target.cluster_files)}
    if streams := {key_of(path): content(path, settings) for path in sorted(shared) if is_stream(path)}:
        settings = settings._replace(pending=ChainMap(streams, settings.pending))  # type: ignore[arg-type]
    options = settings.options
    if not (settings.targets and (options.live or options.running)):
        return settings
    from qoslint.cluster.live.recording import recorded_cluster

    return settings._replace(cluster=recorded_cluster(options.kubeconfig, options.context))


def with_values_files(settings: Settings) -> Settings:
    """Names such files as values-prod.yaml, unless the user says which values to use. Any change may reach them."""
    if settings.triggered or settings.config.targets:
        return settings

    def extended(target: Target) -> Target:
        files = [] if target.values else find_inputs(target.paths, settings).files
        if not files or not may_have_charts(files, target.paths):
            return target
        from qoslint.sources.helm.environments import is_environment

        found = (path for path, is_named in files if not is_named and is_environment(path))
        return target._replace(paths=(*target.paths, *found))

    return settings._replace(targets=tuple(map(extended, settings.targets)))


def earlier_paths(path: str, export: Export, back: Renames) -> list[str]:
    """Where the base has what now lies at this path. `back` leads from today's names to the base's."""
    found = [path] if export.has(path) else []
    folder = back.folders.get(path)
    if folder and not found and not os.path.exists(folder):
        return [folder]
    for new, old in sorted(back.files.items()):
        if is_within(new, path) and not is_within(old, path):
            found += _moved_in(old, export, is_named=new == path)
    return found


def _moved_in(old: str, export: Export, *, is_named: bool) -> Iterator[str]:
    name, folder = os.path.basename(old), os.path.dirname(old) or "."
    if name in _MARKERS:
        if not _is_in_chart(os.path.join(folder, ".."), export):
            yield shown(os.path.join(folder, name))
    elif is_named or ((is_manifest_name(name) or is_archive_name(name)) and not _is_owned(folder, export)):
        yield old


def _is_in_chart(folder: str, export: Export) -> bool:
    return os.path.basename(os.path.abspath(folder)) == "charts" and export.has(os.path.join(folder, "..", CHART_FILE))


def _is_owned(folder: str, export: Export) -> bool:
    """A template or a patch means nothing by itself."""
    folder = os.path.abspath(folder)
    while not any(export.has(os.path.join(folder, name)) for name in _MARKERS):
        if export.has(os.path.join(folder, ".git")) or os.path.dirname(folder) == folder:
            return False
        folder = os.path.dirname(folder)
    return True


def relative(target: Target, top: str) -> Target:
    """With paths that mean the same in the copy."""

    def each(paths: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(path if path == "-" else key_of(path) if is_stream(path) else inside(path, top) for path in paths)

    return target._replace(
        paths=each(target.paths), values=each(target.values), cluster_files=each(target.cluster_files)
    )
