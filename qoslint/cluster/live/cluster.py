"""Reads from a cluster what one target needs, once the target's own objects are known."""

from collections.abc import Iterable
from typing import NamedTuple

from qoslint.cluster.files import described_by, namespaces_of
from qoslint.cluster.live.client import Client, ForbiddenError
from qoslint.cluster.live.inventory import list_policies, server_version
from qoslint.cluster.live.objects import CLUSTER, read_objects
from qoslint.cluster.live.workloads import list_running, pods_in, read_running
from qoslint.model.extensions import Injector
from qoslint.model.inventory import CLUSTER_KINDS, Coverage, Inventory
from qoslint.model.policy import Policy, Quota
from qoslint.model.scope import Cluster, Contents, Gap, RunningPod
from qoslint.read.kinds import SCHEDULING
from qoslint.read.objects import ReadOptions


class Listed(NamedTuple):
    cluster: Cluster
    unchecked: list[Gap]


class LiveCluster:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._inventory = Inventory(server_version(client), client.namespace, Coverage((), {}))
        # Enough to read the manifests with.
        self.outline = described_by(self._inventory, CLUSTER)

    def __enter__(self) -> "LiveCluster":
        return self

    def __exit__(self, *failure: object) -> None:
        self._client.close()

    def running(self, namespace: str | None, defined: Contents, context: ReadOptions) -> Contents:
        objects, unchecked = list_running(self._client, namespace, context)
        refs = (*(each.ref for each in defined.manifests), *(each.declaration.ref for each in defined.policies))
        contents = read_running(objects, filter(None, refs), context)
        contents.unchecked += unchecked
        return contents

    def around(self, judged: Contents, context: ReadOptions, injectors: Iterable[Injector]) -> Listed:
        namespaces = namespaces_of(judged)
        wanted = tuple(SCHEDULING) if context.kinds.scheduling else ()
        coverage, objects = list_policies(self._client, (*CLUSTER_KINDS, *wanted), namespaces, injectors)
        contents = read_objects(objects, context)
        unchecked = contents.unchecked + [
            Gap(refusal.at.span.path, refusal.reason)
            for defined in contents.policies
            for refusal in defined.declaration.refusals
        ]
        for kind in wanted:
            if not all(coverage.has(kind, namespace) for namespace in namespaces):
                unchecked.append(Gap(CLUSTER, f"{kind}s are unknown, as the credentials may not list them"))
        policies = [defined.policy for defined in contents.policies]
        quotas = (each for each in (*policies, *(own.policy for own in judged.policies)) if isinstance(each, Quota))
        pods: list[RunningPod] = []
        for namespace in sorted(namespaces & {quota.ref.namespace for quota in quotas}):
            try:
                pods += pods_in(self._client, namespace, context)
            except ForbiddenError:
                policies = [_unused(policy, namespace) for policy in policies]
                reason = f"quota use in {namespace} is unknown, as the credentials may not list Pods"
                unchecked.append(Gap(CLUSTER, f"{reason}: only the workloads of this run were charged"))
        cluster = described_by(self._inventory._replace(coverage=coverage), CLUSTER)
        return Listed(cluster._replace(policies=tuple(policies), pods=tuple(pods)), unchecked)


def _unused(policy: Policy, namespace: str) -> Policy:
    """Without the pods there is no telling how much of its use the manifests replace."""
    return policy._replace(used={}) if isinstance(policy, Quota) and policy.ref.namespace == namespace else policy
