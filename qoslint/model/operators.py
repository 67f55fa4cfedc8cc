"""How an operator makes pods from a custom resource. The config and `kinds/described/` say it in the same words.

A field's word has dashes for its underscores. read/operators/paths.py explains the paths and the conditions.
"""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any

from qoslint.model.record import Record
from qoslint.model.workload import Role

Paths = tuple[str, ...]
SIDES = ("requests", "limits")


class Defaults(StrEnum):
    """When an operator applies its default requests and limits."""

    PER_VALUE = "per-value"  # each one that is not stated
    PER_RESOURCE = "per-resource"  # those of a resource for which neither is stated
    IF_EMPTY = "if-empty"  # all, if there are neither `requests` nor `limits`
    IF_ABSENT = "if-absent"  # all, if there is no `resources`


class ContainerRecipe(Record):
    name: str
    role: Role = Role.REGULAR
    each: str = ""  # one container for each item of this list, whose name replaces the `*` in `name`
    when: Paths = ()
    unless: Paths = ()
    fields_from: Paths = ()  # mappings with its image, command, arguments and variables
    image: str = ""  # where the object names none. It tells which runtime the container has
    command: tuple[str, ...] = ()  # in which `$(PATH)` is a heap's or a cache's size
    resources: Paths = ()  # merged in this order
    values: Mapping[str, Paths] = {}  # for a size that is a field of its own, by a name such as `limits.cpu`
    sized_in: str = ""  # where it is sized, if no field of the object does that
    like: str = ""  # the container whose size it gets if it has none
    requests: Mapping[str, str] = {}  # the operator's defaults
    limits: Mapping[str, str] = {}
    defaults: Defaults = Defaults.PER_VALUE
    defaults_unless: Paths = ()
    configurable: bool = False  # an installation of the operator can have other defaults
    # These two are set by code that computes the requests and limits.
    computed_from: str = ""  # a path
    origin: str = ""


class Link(Record):
    """Another object of the same namespace, which the operator reads too."""

    group: str
    kind: str
    name: str  # the path to its name
    inherits: Mapping[str, str] = {}  # by a path that the group leaves out, the other object's path that stands in


class PodRecipe(Record):
    name: str = ""
    each: str = "spec"
    when: Paths = ()
    unless: Paths = ()
    replicas: Paths = ("replicas",)  # multiplied. A number stands for itself
    default_replicas: int = 1
    max_replicas: str = ""
    autoscaler: str = ""  # a mapping with minReplicas and maxReplicas
    surge: str = ""
    per_node: bool = False
    on_demand: bool = False  # its pods are made when there is work, and count in no total
    paused: Paths = ()  # conditions under which it keeps no pod
    spec: Paths = ()  # mappings that hold fields of a pod's spec, among others
    fields: Mapping[str, Paths] = {}  # by a path in a pod template, where else the object has it
    template: str = ""  # a part of a pod template, which is merged over all the rest
    containers: tuple[ContainerRecipe, ...] = ()  # the main one first
    volume_sizes: Paths = ()  # quantities outside a claim's template or an emptyDir. `[]` is every item
    linked: Link | None = None
    patches: Paths = ()  # conditions under which something that is not followed may change anything
    additions: Paths = ()  # conditions under which the pod may have containers that are not known
    lower_bound: str = ""  # why the pods are larger or more than can be known
    caveat: str = ""  # why the real pod may differ in any way
    owner_kind: str = ""  # of the object that owns the running pods, where they do not lead back to the resource


class Operator(Record):
    name: str  # with the version that the facts come from
    pods: tuple[PodRecipe, ...]
    is_built_in: bool = False


def read_operator(entry: Mapping[str, Any]) -> Operator:
    """Reads an entry of `kinds` that has `operator`, and that the config's schema accepts."""
    return Operator(entry["operator"], tuple(map(_read_pods, entry.get("pods", ()))))


def _read_pods(entry: Mapping[str, Any]) -> PodRecipe:
    words = _as_arguments(entry, PodRecipe.__annotations__)
    words["containers"] = tuple(map(_read_container, entry.get("containers", ())))
    words["default_replicas"] = int(entry.get("default-replicas", 1))
    words["linked"] = Link(**entry["linked"]) if "linked" in entry else None
    return PodRecipe(**words)


def _read_container(entry: Mapping[str, Any]) -> ContainerRecipe:
    words = _as_arguments(entry, ContainerRecipe.__annotations__)
    words["role"] = Role(entry.get("role", Role.REGULAR))
    words["defaults"] = Defaults(entry.get("defaults", Defaults.PER_VALUE))
    return ContainerRecipe(**words)


def _as_arguments(entry: Mapping[str, Any], types: Mapping[str, object]) -> dict[str, Any]:
    """Spells the keys as Python does. Where a list is wanted, one text may stand for a list of one."""
    words = {key.replace("-", "_"): value for key, value in entry.items()}
    for key, value in words.items():
        if types[key] == Paths:
            words[key] = _as_tuple(value)
        elif types[key] == Mapping[str, Paths]:
            words[key] = {name: _as_tuple(paths) for name, paths in value.items()}
    return words


def _as_tuple(value: str | list[str]) -> Paths:
    return (value,) if isinstance(value, str) else tuple(value)
