"""Reads --cluster-file: the policies and nodes that exist already."""

from collections.abc import Iterable

from qoslint.config.settings import Settings
from qoslint.load.inputs import find_inputs
from qoslint.load.objects import Context
from qoslint.load.plain import read_files
from qoslint.model.result import RunError
from qoslint.model.scope import Cluster, Contents


def read_cluster_files(paths: Iterable[str], context: Context, settings: Settings) -> Cluster:
    policies = []
    for path in paths:
        inputs = find_inputs([path], settings._replace(triggered=False))
        contents = read_files(inputs.files, context, settings.pending)
        contents.unchecked += inputs.unchecked
        _require_whole(path, contents)
        policies += [defined.policy for defined in contents.policies]
    return Cluster(tuple(policies))


def _require_whole(path: str, contents: Contents) -> None:
    """A policy that is missed would change every result, so anything unread here stops the run."""
    for entry in contents.unchecked:
        if entry.fatal:
            raise RunError(f"{entry.path}{f':{entry.line}' if entry.line else ''}: {entry.reason}")
    for declaration in contents.others + [defined.declaration for defined in contents.policies]:
        for refusal in declaration.refusals:
            raise RunError(f"{refusal.at.span}: {refusal.reason}")
    if not contents.objects:
        raise RunError(f"{path}: the cluster file holds no Kubernetes object")
