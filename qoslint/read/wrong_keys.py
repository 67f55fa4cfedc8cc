"""Finds keys that are misspelt or in the wrong place, where the right key is one that qoslint reads.

Other unknown keys are a schema validator's business.
"""

from collections.abc import Sequence

from qoslint.model.objects import Fault, Refusal
from qoslint.model.spelling import closest, excerpted, listed
from qoslint.read.fields import Fields, Tree, is_set
from qoslint.syntax.nodes import entries_of
from qoslint.syntax.tree import Node

_SIDES = frozenset(("requests", "limits"))
_SIZING = ("resources", "requests", "limits", "cpu", "memory")
_POD_KEYS = ("containers", "initContainers", "priorityClassName", "runtimeClassName")
_READ = (*_SIZING, *_POD_KEYS, "replicas", "template")


def _keys(words: str) -> frozenset[str]:
    return frozenset(words.split())


# A level lists the real keys that are common, to save time, or that could pass for a misspelling.
CONTAINER = _keys(
    "name image imagePullPolicy command args env envFrom ports resources resizePolicy restartPolicy volumeMounts "
    "livenessProbe readinessProbe startupProbe lifecycle securityContext workingDir terminationMessagePath "
    "terminationMessagePolicy"
)
POD = _keys(
    "containers initContainers ephemeralContainers priority priorityClassName runtimeClassName resources "
    "resourceClaims serviceAccount serviceAccountName automountServiceAccountToken volumes securityContext affinity "
    "nodeSelector tolerations restartPolicy terminationGracePeriodSeconds imagePullSecrets dnsPolicy hostNetwork "
    "hostPID schedulerName topologySpreadConstraints enableServiceLinks shareProcessNamespace"
)
OBJECT = _keys("apiVersion kind metadata spec status")
TEMPLATE = _keys("metadata spec")
CONTROLLER = _keys(
    "replicas selector template strategy updateStrategy serviceName volumeClaimTemplates revisionHistoryLimit "
    "podManagementPolicy minReadySeconds progressDeadlineSeconds jobTemplate schedule backoffLimit"
)
RESOURCES = _keys("requests limits claims")

_HOMES = {
    "resources": "a container",
    "requests": "a container's resources",
    "limits": "a container's resources",
    "cpu": "resources.requests or resources.limits",
    "memory": "resources.requests or resources.limits",
    "replicas": "the workload's own spec",
    "template": "the workload's own spec",
    **dict.fromkeys(_POD_KEYS, "the pod's spec"),
}


def check_keys(fields: Fields, tree: Tree, known: frozenset[str], level: str) -> None:
    if known.issuperset(tree):
        return
    misplaced: dict[str, dict[str, str]] = {}  # by where they belong, the keys and what each means
    unknown = []
    for key, node in tree.items():
        if key in known:
            continue
        meant = _meant_by(key)
        if "\xa0" in key:
            _refuse(fields, node, key, level, "replace its no-break spaces (U+00A0) with plain ones", Fault.YAML)
        elif meant in known:
            _refuse(fields, node, key, level, _respelling(tree, meant), _fault(meant), meant)
        elif meant is not None:
            misplaced.setdefault(_HOMES[meant], {})[key] = meant
        elif known is RESOURCES:
            unknown.append(key)
    if unknown:
        _refuse_together(fields, tree, unknown, level, "use requests, limits or claims", Fault.RESOURCES)
    for keys in misplaced.values():
        _refuse_misplaced(fields, tree, keys, level)


def check_key_of_sizes(fields: Fields, tree: Tree, meant: str, level: str, below: Sequence[str] = ()) -> None:
    """Finds sizes that miss the key `meant` in a custom resource. `below` leads from that key to requests and limits.

    Its other keys are not known, so only one that holds sizes can be told to be wrong.
    """
    misplaced = []
    for key, node in tree.items():
        if key == meant or not isinstance(node.value, dict):
            continue
        if not _SIDES.isdisjoint(entries_of(node, *below)):
            if closest(key, [meant], cutoff=1 - 1.5 / len(meant)):  # one slip, however long the key is
                _refuse(fields, node, key, level, _respelling(tree, meant), Fault.RESOURCES, meant)
        elif key in _SIDES and not is_set(tree, meant) and ("cpu" in node.value or "memory" in node.value):
            misplaced.append(key)
    if misplaced:
        remedy = f"move {listed(map(repr, misplaced))} under {'.'.join((meant, *below))!r}"
        _refuse_together(fields, tree, misplaced, level, remedy, Fault.RESOURCES)


def check_policy_keys(fields: Fields, tree: Tree, known: tuple[str, ...], level: str) -> None:
    """Refuses every unknown key, since qoslint knows all the keys of a policy."""
    for key in (key for key in tree if key not in known):
        meant = closest(key, known)
        remedy = f"rename it to {meant!r}" if meant else f"use {listed(known, 'or')}"
        _refuse(fields, tree[key], key, level, remedy, Fault.POLICY)


def check_nested(fields: Fields, container: Tree) -> None:
    """Finds a `resources` block that slipped one level too deep, into a port, a probe or the like."""
    for key, node in container.items():
        children = node.value if isinstance(node.value, list) else [node]
        for child in children[-1:]:
            # A key that is about sizes itself, or is a misspelling of one, has its own finding.
            if isinstance(child.value, dict) and "resources" in child.value and _meant_by(key) not in _SIZING:
                _refuse_misplaced(fields, child.value, {"resources": "resources"}, key)


def _meant_by(key: str) -> str | None:
    return closest(key, _READ, cutoff=0.83)


def _respelling(tree: Tree, meant: str) -> str:
    return f"merge it into {meant!r}" if meant in tree else f"rename it to {meant!r}"


def _refuse_misplaced(fields: Fields, tree: Tree, keys: dict[str, str], level: str) -> None:
    meant = list(dict.fromkeys(keys.values()))
    move = f"move them: {listed(map(repr, meant))} belong" if len(meant) > 1 else f"move it: {meant[0]!r} belongs"
    _refuse_together(fields, tree, list(keys), level, f"{move} directly under {_HOMES[meant[0]]}", _fault(meant[0]))


def _refuse_together(fields: Fields, tree: Tree, keys: list[str], level: str, remedy: str, fault: Fault) -> None:
    """Keys side by side that have one remedy are one mistake, such as a wrong indent or a missing level."""
    first, *others = keys
    _refuse(fields, tree[first], first, level, remedy, fault)
    related = tuple(fields.key_span(tree[key], key).labelled("unknown field") for key in others)
    fields.refusals[-1] = fields.refusals[-1]._replace(related=related)


def _fault(meant: str) -> Fault:
    return Fault.RESOURCES if meant in _SIZING else Fault.YAML


def _refuse(
    fields: Fields, node: Node, key: str, level: str, remedy: str, fault: Fault, meant: str | None = None
) -> None:
    label = fields.key_span(node, key).labelled("unknown field")
    reason = f"{excerpted(key)} is not a field of {level}"
    refusal = Refusal(fault, reason, label, remedy, container=fields.container, field=key, written=key, meant=meant)
    fields.refusals.append(refusal)
