"""Loads and resolves every target of a run."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from qoslint.config.settings import Focus, Settings, Target
from qoslint.kube import versions
from qoslint.model.scope import Part, Scope
from qoslint.pipeline.cluster import Surroundings
from qoslint.pipeline.reading import read_target
from qoslint.read.kinds import Kinds
from qoslint.read.objects import ReadOptions
from qoslint.resolve.scopes import ResolveOptions, resolve_scopes


class Resolution(NamedTuple):
    part: Part
    scope: Scope


def resolve_run(settings: Settings, *, scheduling: bool = False) -> list[Resolution]:
    """`scheduling` also reads the kinds that only the scheduler has a use for."""
    kinds = Kinds(settings.config.kinds, scheduling=scheduling)
    return [resolution for target in settings.targets for resolution in _resolve_target(target, kinds, settings)]


def _resolve_target(target: Target, kinds: Kinds, settings: Settings) -> Iterator[Resolution]:
    context = ReadOptions(kinds, target.namespace or "default", target.kube_minor or versions.DEFAULT)
    surroundings = Surroundings(target, context, settings)
    cluster = surroundings.outline
    context = context._replace(
        namespace=target.namespace or cluster.namespace or context.namespace,
        kube_minor=target.kube_minor or cluster.kube_minor or context.kube_minor,
        keeps_output=bool(settings.pending),
    )
    parts = [
        part._replace(trace=cache(part.trace)) if part.trace else part
        for part in read_target(target, context, settings)
    ]
    focus = target.focus or Focus()
    cluster, parts = surroundings.around([*parts, *focus.borrowed], context)
    setup = ResolveOptions(
        cluster,
        context.kube_minor,
        target.nodes,
        settings.injectors,
        settings.config.expect,
        one_destination=bool(target.name or target.namespace),
        version_is_assumed=not (target.kube_minor or cluster.kube_minor),
        unread=focus.skipped.difference(part.id.path for part in focus.borrowed),
    )
    return map(Resolution, parts, resolve_scopes(parts, setup))
