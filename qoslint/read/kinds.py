"""Decides from `apiVersion` and `kind` what an object is to qoslint."""

import re
from collections.abc import Iterable
from enum import Enum, auto
from functools import lru_cache

from qoslint.model.extensions import CustomKind
from qoslint.model.spelling import closest

# The apiVersions that serve each kind.
WORKLOADS = {
    "Pod": ("v1",),
    "ReplicationController": ("v1",),
    **dict.fromkeys(("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"), ("apps/v1",)),
    **dict.fromkeys(("Job", "CronJob"), ("batch/v1",)),
}
POLICIES = {
    **dict.fromkeys(("LimitRange", "ResourceQuota", "Namespace", "Node"), ("v1",)),
    "PriorityClass": ("scheduling.k8s.io/v1",),
    "RuntimeClass": ("node.k8s.io/v1",),
    "HorizontalPodAutoscaler": ("autoscaling/v2", "autoscaling/v1"),
    "ScaledObject": ("keda.sh/v1alpha1",),
}
# Only the scheduler has a category for these.
SCHEDULING = {"PodDisruptionBudget": ("policy/v1",), "Service": ("v1",)}
SERVED = WORKLOADS | POLICIES

# They create pods whose spec is not in the manifest, or not all of it.
OPERATED = {
    "monitoring.coreos.com": ("Prometheus", "PrometheusAgent", "Alertmanager", "ThanosRuler"),
    "postgresql.cnpg.io": ("Cluster", "Pooler"),
    "kafka.strimzi.io": ("Kafka", "KafkaNodePool", "KafkaConnect", "KafkaMirrorMaker2", "KafkaBridge"),
    "elasticsearch.k8s.elastic.co": ("Elasticsearch",),
    "kibana.k8s.elastic.co": ("Kibana",),
    "opentelemetry.io": ("OpenTelemetryCollector",),
    "rabbitmq.com": ("RabbitmqCluster",),
    "trainer.kubeflow.org": ("TrainJob",),
    "apps.kruise.io": ("SidecarSet",),
    "ceph.rook.io": ("CephCluster", "CephFilesystem", "CephObjectStore", "CephNFS"),
    "sparkoperator.k8s.io": ("SparkApplication", "ScheduledSparkApplication"),
}
# They stand for manifests that are kept elsewhere.
RELEASES = {
    "helm.toolkit.fluxcd.io": ("HelmRelease",),
    "helm.cattle.io": ("HelmChart",),
    "argoproj.io": ("Application", "ApplicationSet"),
}
_WITHOUT_PODS = frozenset(
    "ConfigMap Secret CustomResourceDefinition ServiceAccount Role ClusterRole RoleBinding ClusterRoleBinding Ingress "  # noqa: SIM905
    "NetworkPolicy PersistentVolume PersistentVolumeClaim StorageClass PrometheusRule ServiceMonitor PodTemplate "
    "ControllerRevision Event Kustomization Component".split()
)
_SIZING_KEY = r"\b(?:[cC]ontainers|requests|limits)['\"]?\s*:"


class Category(Enum):
    WORKLOAD = auto()
    CUSTOM_WORKLOAD = auto()
    POLICY = auto()
    OPERATED = auto()
    RELEASE = auto()
    REMOVED = auto()  # served by older clusters
    MISNAMED = auto()  # served by none
    UNKNOWN = auto()  # such as a custom resource, which may or may not size pods
    NONE = auto()


class Kinds:
    def __init__(self, custom: Iterable[CustomKind] = (), *, scheduling: bool = False) -> None:
        self.custom = {(kind.group, kind.kind): kind for kind in custom}
        self._policies = POLICIES | SCHEDULING if scheduling else POLICIES
        listed = (kind for table in (OPERATED, RELEASES) for kinds in table.values() for kind in kinds)
        names = (*WORKLOADS, *self._policies, *listed, *(kind for _, kind in self.custom))
        self._parsed = {name.lower() for name in names}
        self.scheduling = scheduling

    def may_skip(self, kind: str, text: str) -> bool:
        """Whether a document can go unparsed, judging by its kind and a glance at its text."""
        if kind == "Service" and not self.scheduling:
            return "ontainers" not in text  # Knative's has them
        return kind in _WITHOUT_PODS or (kind.lower() not in self._parsed and not re.search(_SIZING_KEY, text))

    def category_of(self, api_version: str, kind: str) -> Category:
        if api_version in WORKLOADS.get(kind, ()):
            return Category.WORKLOAD
        if api_version in self._policies.get(kind, ()):
            return Category.POLICY
        group = api_version.rpartition("/")[0]
        if (group, kind) in self.custom:
            return Category.CUSTOM_WORKLOAD
        for category, table in ((Category.OPERATED, OPERATED), (Category.RELEASE, RELEASES)):
            if kind in table.get(group, ()):
                return category
        if kind in _WITHOUT_PODS:
            return Category.NONE
        if not is_built_in(api_version):
            return Category.UNKNOWN
        if kind in SERVED and re.search(r"/v[12](alpha|beta)[0-9]$", api_version):
            return Category.REMOVED
        return Category.MISNAMED if served_spelling(kind) else Category.UNKNOWN


def is_built_in(api_version: str) -> bool:
    group = api_version.rpartition("/")[0]
    return "." not in group or group in ("scheduling.k8s.io", "node.k8s.io")


@lru_cache(maxsize=256)
def served_spelling(kind: str) -> str | None:
    """The kind that this is, or that it misspells."""
    if kind in SERVED or kind in SCHEDULING or kind.endswith("List"):
        return kind if kind in SERVED else None
    return closest(kind.strip(" ."), SERVED, cutoff=0.85)
