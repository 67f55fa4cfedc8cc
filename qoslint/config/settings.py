"""Options are the flags as given. Settings are what a run goes by, once the config file is laid under them."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from types import MappingProxyType
from typing import Any, NamedTuple

from qoslint.model.extensions import CustomKind, Injector
from qoslint.model.finding import Severity
from qoslint.model.objects import ObjectRef
from qoslint.model.placement import Node
from qoslint.model.policy import Policy
from qoslint.model.scope import Part
from qoslint.model.span import Span, Stated
from qoslint.model.workload import QoS


class Options(NamedTuple):
    paths: tuple[str, ...] = ()
    config: str | None = None
    exclude: tuple[str, ...] = ()
    namespace: str | None = None
    kube_version: str | None = None
    cluster_files: tuple[str, ...] = ()
    nodes: tuple[str, ...] = ()
    no_inject: bool = False
    live: bool = False
    running: bool = False
    kubeconfig: str | None = None
    context: str | None = None
    values: tuple[str, ...] = ()
    sets: tuple[str, ...] = ()
    release_name: str | None = None
    api_versions: tuple[str, ...] = ()
    ci_values: bool = False
    allow_network: bool = False
    select: tuple[str, ...] = ()
    extend_select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    fail_on: str | None = None
    strict: bool = False
    since: str | None = None
    baseline: str | None = None


class Focus(NamedTuple):
    """What a change affects. The rest of the target is read for context or not at all, and is not reported."""

    changed: frozenset[str] = frozenset()  # every path
    files: frozenset[str] = frozenset()  # plain ones that changed
    policies: tuple[Policy, ...] = ()  # plain ones that changed, as they were and as they are
    reached: frozenset[str] = frozenset()  # charts and kustomizations, by folder
    skipped: frozenset[str] = frozenset()  # those that need no rendering
    untracked: frozenset[str] = frozenset()  # files that are no part of the commit
    everything: bool = False
    borrowed: tuple[Part, ...] = ()  # under --since, the working tree's renders of what the base skips
    unchanged_values: frozenset[str] = frozenset()  # values files that are rendered only because their chart is


class Target(NamedTuple):
    """Some paths, and the environment that they go to. Without config targets a run has one, with no name."""

    name: str = ""
    paths: tuple[str, ...] = ()
    namespace: str | None = None
    kube_minor: int | None = None
    cluster_files: tuple[str, ...] = ()
    nodes: tuple[Node, ...] = ()
    values: tuple[str, ...] = ()
    sets: tuple[str, ...] = ()
    release_name: str | None = None
    api_versions: tuple[str, ...] = ()
    focus: Focus | None = None  # a hook's


class Match(NamedTuple):
    """Picks objects by glob patterns."""

    kind: str = "*"
    namespace: str = "*"
    name: str = "*"

    def picks(self, ref: ObjectRef | None) -> bool:
        return all(map(fnmatchcase, ref or ("", "", ""), self))


class Expectation(NamedTuple):
    match: Match
    qos: Stated[QoS]


class Ignore(NamedTuple):
    rule: Stated[str]
    match: Match
    container: str = "*"
    path: str | None = None  # a pattern, relative to the config file


class RuleSetting(NamedTuple):
    span: Span
    enabled: bool
    severity: Severity | None
    options: Mapping[str, float]


class Config(NamedTuple):
    folder: str = "."
    path: str | None = None
    base: Target = Target()  # the top-level keys, which every target inherits
    targets: tuple[Target, ...] = ()
    exclude: tuple[str, ...] = ()
    rules: Mapping[str, RuleSetting] = MappingProxyType({})
    expect: tuple[Expectation, ...] = ()
    ignore: tuple[Ignore, ...] = ()
    fail_on: str = "error"
    strict: bool = False
    inject: bool = True
    injectors: tuple[Injector, ...] = ()  # the built-in ones, as changed, and the team's own
    kinds: tuple[CustomKind, ...] = ()  # likewise


class Settings(NamedTuple):
    options: Options
    config: Config
    targets: tuple[Target, ...]
    # The paths are what a hook found affected, not what the user named: none of them has to be Kubernetes.
    triggered: bool = False
    # Contents to read in place of what is on disk, by path as reports show it.
    pending: Mapping[str, bytes] = MappingProxyType({})
    cluster: Any = None  # under --since, the LiveCluster that both sides share

    @property
    def injectors(self) -> tuple[Injector, ...]:
        return self.config.injectors if self.config.inject and not self.options.no_inject else ()

    @property
    def fail_on(self) -> Severity | None:
        level = self.options.fail_on or self.config.fail_on
        return None if level == "never" else Severity(level)

    @property
    def strict(self) -> bool:
        return self.options.strict or self.config.strict
