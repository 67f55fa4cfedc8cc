"""The built-in kinds that an autoscaler may name."""

GROUPS = {
    **dict.fromkeys(("Deployment", "StatefulSet", "ReplicaSet", "DaemonSet"), "apps"),
    **dict.fromkeys(("Job", "CronJob"), "batch"),
    **dict.fromkeys(("ReplicationController", "Pod"), ""),
}
SCALABLE = ("Deployment", "StatefulSet", "ReplicaSet", "ReplicationController")  # they have a `scale` subresource
_BY_LOWER_CASE = {kind.lower(): kind for kind in GROUPS}


def resolve_kind(written: str) -> str:
    """Returns the kind that the controllers find. They know each in lower case too, but in no other spelling."""
    return _BY_LOWER_CASE.get(written, written)


def meant_kind(written: str) -> str | None:
    """Returns the built-in kind that this is, whatever its case and even in the plural."""
    return _BY_LOWER_CASE.get(written.lower().removesuffix("s"))
