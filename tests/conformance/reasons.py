"""Sorts the server's refusals by their wording, and says which of qoslint's rules may report each."""

import re

_VALUES = ("invalid-quantity", "invalid-resources", "request-exceeds-limit")
_REFERENCE = ("invalid-resource-reference",)
# Only the pods of `random_additions` meet these.
ADDED_REASONS = {
    "divisor": (r"resourceFieldRef\.divisor", _REFERENCE),
    "reference to no resource": (r"resourceFieldRef\.resource", _REFERENCE),
    "reference to no container": (r"resourceFieldRef\.containerName", _REFERENCE),
    "resize policy": (r"resizePolicy", ("invalid-resources",)),
}
# The first that matches names the refusal.
REASONS = {
    "malformed quantity": (r"quantities must match|unable to parse", ("invalid-quantity", *_REFERENCE)),
    "unknown field": (r"unknown field", ("invalid-resources",)),
    **ADDED_REASONS,
    "unknown PriorityClass": (r"no PriorityClass with name", ("unknown-class",)),
    "priority contradicts the class": (r"must not be provided in pod spec", ("invalid-priority",)),
    "unknown RuntimeClass": (r"RuntimeClass .* not found", ("unknown-class",)),
    "node selector contradicts the class": (r"conflict: ", ("invalid-resources",)),
    "overhead contradicts the class": (r"Overhead", ("invalid-resources",)),
    "LimitRange min": (r"minimum \S+ usage per", ("limitrange-violation",)),
    "LimitRange max": (r"maximum \S+ usage per", ("limitrange-violation",)),
    "LimitRange ratio": (r"limit to request ratio per", ("limitrange-violation",)),
    "quota: must specify": (r"must specify .* for:", ("quota-violation",)),
    "quota: exceeded": (r"exceeded quota", ("quota-violation",)),
    "container restartPolicy": (r"\]\.restartPolicy", ("invalid-yaml",)),
    "ephemeral container": (r"ephemeralContainers", ("invalid-resources",)),
    "other invalid field": (
        r"activeDeadlineSeconds|ClassName: Invalid|preemptionPolicy: |resource name may not be empty",
        ("invalid-yaml", "invalid-priority"),
    ),
    "pod-level field not allowed": (r"spec\.resources\S*: (Forbidden|Unsupported)", _VALUES),
    "pod-level below its containers": (r"aggregate container|pod limits", _VALUES),
    "negative quantity": (r"greater than or equal to 0", _VALUES),
    "resource name": (r"standard resource|qualified name|name part|prefix part|extended resource name", _VALUES),
    "request above limit": (r"must be less than or equal to \S+ limit", _VALUES),
    "huge pages": (r"(?i)hugepages", _VALUES),
    "extended resource": (r"must be an integer|Limit must be set|must be equal to", _VALUES),
}


def reason_of(message):
    return next((name for name, (pattern, _) in REASONS.items() if re.search(pattern, message)), message)


def rules_for(message):
    """One refusal may give several reasons."""
    return {rule for pattern, rules in REASONS.values() if re.search(pattern, message) for rule in rules}
