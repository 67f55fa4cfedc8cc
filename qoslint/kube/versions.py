"""The minor versions of Kubernetes in which behaviour that qoslint mirrors changed."""

import re

OLDEST = 29
DEFAULT = 34  # the newest that is checked against a real server
SCHEDULER = 34  # the one that `simulate` mirrors

POD_RESOURCES_FIELD = 32  # accepted, and dropped silently
SIDECAR_OOM_SCORE = 32
RESIZE_POLICY = 33
POD_RESOURCES = 34
STATEFUL_SET_TEMPLATE_VALIDATED = 34
RESTART_POLICY_DROPPED = 34  # in this version alone, any but a sidecar's is accepted and dropped
CONTAINER_RESTART_RULES = 35
INIT_RESIZE_POLICY = 35  # an init container that is not a sidecar cannot ask for a restart
DEVICE_CLASSES_SUPPLY_RESOURCES = 36
POD_RESOURCES_DEFAULTED_LATE = 37  # and an empty block no longer decides the class
RESIZE_COMPARES_TOTALS = 37


class TooOldError(ValueError):
    """The version is older than any that qoslint knows."""


def minor_of(version: str) -> int:
    """The minor number of a version such as `1.34`, `v1.34.3` or `v1.34.3-eks-1`."""
    match = re.fullmatch(r"v?1\.([0-9]{1,3})(?:\+|\.[0-9]+\S*)?", version.strip())
    if match is None:
        raise ValueError(f"{version!r} is not a Kubernetes version such as 1.{DEFAULT}")
    if int(match[1]) < OLDEST:
        raise TooOldError(f"{version} is older than 1.{OLDEST}, the oldest version that qoslint knows")
    return int(match[1])
