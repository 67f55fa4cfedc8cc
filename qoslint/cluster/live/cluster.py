"""Reads from a cluster what one target needs, once the target's own objects are known."""

from collections.abc import Iterable

from qoslint.cluster.files import described_by, forbidden_gap, namespaces_of
from qoslint.cluster.live.client import Client, ForbiddenError
from qoslint.cluster.live.inventory import list_policies, server_version
from qoslint.cluster.live.objects import CLUSTER, read_objects
from qoslint.cluster.live.workloads import list_counted_pods, list_running, read_running
from qoslint.model.extensions import Injector
from qoslint.model.inventory import CLUSTER_KINDS, SCHEDULING_KINDS, Coverage, Inventory
from qoslint.model.policy import Policy, Quota
from qoslint.model.scope import Cluster, Contents, Gap, RunningPod
from qoslint.read.reader import ReadOptions
from qoslint.resolve.devices import device_resources


class LiveCluster:
    def __init__(self, client: Client) -> None:
        self._client = client
        version, nothing = server_version(client), Coverage(listed=(), listed_in={})
        self._inventory = Inventory(server_version=version, namespace=client.namespace, coverage=nothing)
        # Only the version and the namespace, which are needed to read the manifests.
        self.outline = described_by(self._inventory, CLUSTER)

    def __enter__(self) -> "LiveCluster":
        return self

    def __exit__(self, *failure: object) -> None:
        self._client.close()

    def running(self, namespace: str | None, defined: Contents, options: ReadOptions) -> Contents:
        """Reads the cluster's workloads, except those that the manifests define."""
        objects, unchecked = list_running(self._client, namespace, options)
        refs = (*(each.ref for each in defined.manifests), *(each.declaration.ref for each in defined.policies))
        contents = read_running(objects, filter(None, refs), options)
        contents.unchecked += unchecked
        return contents

    def around(
        self, judged: Contents, options: ReadOptions, injectors: Iterable[Injector]
    ) -> tuple[Cluster, list[Gap]]:
        """Reads the policies and nodes, and the pods that use the quotas of the judged workloads."""
        namespaces = namespaces_of(judged)
        wanted = SCHEDULING_KINDS if options.kinds.scheduling else ()
        devices = ("DeviceClass",) if device_resources(judged.manifests) else ()
        coverage, objects = list_policies(self._client, (*CLUSTER_KINDS, *wanted, *devices), namespaces, injectors)
        contents = read_objects(objects, options)
        unchecked = contents.unchecked + [
            Gap(refusal.at.span.path, refusal.reason, step="correct it in the cluster")
            for defined in contents.policies
            for refusal in defined.declaration.refusals
        ]
        for kind in wanted:
            if not all(coverage.has(kind, namespace) for namespace in namespaces):
                unchecked.append(forbidden_gap(CLUSTER, f"{kind}s are unknown, as the credentials may not list them"))
        policies = [defined.policy for defined in contents.policies]
        quotas = (each for each in (*policies, *(own.policy for own in judged.policies)) if isinstance(each, Quota))
        pods: list[RunningPod] = []
        for namespace in sorted(namespaces & {quota.ref.namespace for quota in quotas}):
            try:
                pods += list_counted_pods(self._client, namespace, options)
            except ForbiddenError:
                policies = [_drop_quota_use(policy, namespace) for policy in policies]
                reason = f"quota use in {namespace} is unknown, as the credentials may not list Pods"
                unchecked.append(forbidden_gap(CLUSTER, f"{reason}: only the workloads of this run were counted"))
        cluster = described_by(self._inventory._replace(coverage=coverage), CLUSTER)
        return cluster._replace(policies=tuple(policies), pods=tuple(pods)), unchecked


def _drop_quota_use(policy: Policy, namespace: str) -> Policy:
    """Drops a quota's recorded use, since without the pods it is unknown how much of that the manifests replace."""
    return policy._replace(used={}) if isinstance(policy, Quota) and policy.ref.namespace == namespace else policy
