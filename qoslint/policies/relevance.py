"""Tells whether a part of a policy is about resources, containers, priority or placement, or about something else."""

import re
from collections.abc import Iterator

# The fields of a pod that decide its size, its priority or its node.
FIELDS = frozenset(
    (
        *("resources", "requests", "limits", "overhead", "runtimeClassName"),
        *("priority", "priorityClassName", "preemptionPolicy"),
        *("nodeName", "nodeSelector", "affinity", "tolerations", "topologySpreadConstraints", "schedulingGates"),
    )
)
_FIELD = re.compile(rf"(?<![\w-])(?:{'|'.join(sorted(FIELDS))})(?![\w-])")
# A patch that adds, removes or replaces a whole container, or turns a sidecar on or off.
_CONTAINER_ITSELF = re.compile(r"""/(?:initC|c)ontainers(?:/-|/[0-9]+|/\{\{[^}]*\}\})?(?:["'\s]|$)|[./]inject\b""")
_BUILT_PATH = re.compile(r"""/(?:initC|c)ontainers/["']\s*\+(?![^,}]*["']/)""")
_NEW_CONTAINER = re.compile(r"""(?<![\w./])image["')]?\s*:|ontainers\s*:\s*params\b""")


def names_a_field(part: object) -> bool:
    """Whether any key or text in a pattern, a condition or an expression names one of FIELDS."""
    return any(_FIELD.search(word) for word in _words(part))


def may_change_pods(part: object) -> bool:
    """Whether a patch, or an expression that makes one, may set one of FIELDS, the replicas or a whole container."""
    whole = "\n".join(_words(part))
    adds_container = "containers" in whole.lower() and _NEW_CONTAINER.search(whole)
    is_found = (pattern.search(whole) for pattern in (_FIELD, _CONTAINER_ITSELF, _BUILT_PATH))
    return any(is_found) or bool(adds_container) or re.search(r"\breplicas\b", whole) is not None


def _words(part: object) -> Iterator[str]:
    if isinstance(part, str):
        yield part
    elif isinstance(part, dict):
        for key, value in part.items():
            yield f"{key}:"
            yield from _words(value)
    elif isinstance(part, list | tuple):
        for item in part:
            yield from _words(item)
