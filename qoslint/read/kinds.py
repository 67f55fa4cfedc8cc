"""Decides from `apiVersion` and `kind` what an object is to qoslint."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from enum import Enum, auto
from functools import lru_cache

from qoslint.model.extensions import CustomKind
from qoslint.model.spelling import closest
from qoslint.syntax.tree import Node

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
    "DeviceClass": ("resource.k8s.io/v1", "resource.k8s.io/v1beta2", "resource.k8s.io/v1beta1"),
    "VerticalPodAutoscaler": ("autoscaling.k8s.io/v1", "autoscaling.k8s.io/v1beta2"),
    "ScaledObject": ("keda.sh/v1alpha1",),
}
# Only the scheduler has a use for these.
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
# qoslint follows these to what they deploy. The values are their API groups.
DEPLOYING_KINDS = {
    "Kustomization": "kustomize.toolkit.fluxcd.io",
    "HelmRelease": "helm.toolkit.fluxcd.io",
    "Application": "argoproj.io",
    "ApplicationSet": "argoproj.io",
}
# An Argo CD destination with one of these names or servers is the cluster that holds the Application.
OWN_CLUSTER_NAMES = ("in-cluster", "https://kubernetes.default.svc", "https://kubernetes.default.svc:443")
_DEPLOYING_GROUPS = frozenset(f"{group}/v" for group in DEPLOYING_KINDS.values())  # as an apiVersion starts
_WITHOUT_PODS = frozenset(
    "ConfigMap Secret CustomResourceDefinition ServiceAccount Role ClusterRole RoleBinding ClusterRoleBinding Ingress "  # noqa: SIM905
    "NetworkPolicy PersistentVolume PersistentVolumeClaim StorageClass PrometheusRule ServiceMonitor PodTemplate "
    "ControllerRevision Event Kustomization Component".split()
)
# Their requests and limits size nodes, queues and tenants.
_GROUPS_WITHOUT_PODS = frozenset(
    "karpenter.sh karpenter.k8s.aws karpenter.azure.com kueue.x-k8s.io scheduling.volcano.sh capsule.clastix.io "  # noqa: SIM905
    "quota.openshift.io".split()
)
_SIZING_KEY = r"\b(?:[cC]ontainers|requests|limits)['\"]?\s*:"


class Category(Enum):
    WORKLOAD = auto()
    CUSTOM_WORKLOAD = auto()
    POLICY = auto()
    OPERATED = auto()
    RELEASE = auto()
    TEMPLATE = auto()  # OpenShift's, which holds other objects
    REMOVED = auto()  # served by older clusters
    MISNAMED = auto()  # served by none
    UNKNOWN = auto()  # such as a custom resource, which may or may not size pods
    NONE = auto()


class Kinds:
    def __init__(self, custom: Iterable[CustomKind] = (), *, scheduling: bool = False) -> None:
        self.custom = {(kind.group, kind.kind): kind for kind in custom}
        self._policies = POLICIES | SCHEDULING if scheduling else POLICIES
        listed = (kind for table in (OPERATED, RELEASES) for kinds in table.values() for kind in kinds)
        names = (*WORKLOADS, *self._policies, *listed, "Template", *(kind for _, kind in self.custom))
        self._parsed = {name.lower() for name in names}
        self.scheduling = scheduling

    def may_skip(self, kind: str, text: str) -> bool:
        """Whether a document can go unparsed, judging by its kind and a glance at its text."""
        if kind == "Service" and not self.scheduling:
            return "ontainers" not in text  # Knative's has them
        if kind in _WITHOUT_PODS:
            return True
        may_be_misspelt = any(group in text for group in _DEPLOYING_GROUPS)
        return not (kind.lower() in self._parsed or may_be_misspelt or re.search(_SIZING_KEY, text))

    def category_of(self, api_version: str, kind: str) -> Category:
        if api_version in WORKLOADS.get(kind, ()):
            return Category.WORKLOAD
        if api_version in self._policies.get(kind, ()):
            return Category.POLICY
        group = api_version.rpartition("/")[0]
        if (group, kind) in self.custom:
            return Category.CUSTOM_WORKLOAD
        if kind == "Template" and api_version in ("template.openshift.io/v1", "v1"):
            return Category.TEMPLATE
        for category, table in ((Category.OPERATED, OPERATED), (Category.RELEASE, RELEASES)):
            if kind in table.get(group, ()):
                return category
        if kind in _WITHOUT_PODS or group in _GROUPS_WITHOUT_PODS:
            return Category.NONE
        if not is_built_in(api_version):
            return Category.MISNAMED if deployer_spelling(api_version, kind) else Category.UNKNOWN
        if kind in SERVED and re.search(r"/v[12](alpha|beta)[0-9]$", api_version):
            return Category.REMOVED
        return Category.MISNAMED if served_spelling(kind) else Category.UNKNOWN


def type_of(tree: Mapping[str, Node]) -> tuple[str, str]:
    """An object's apiVersion and kind. Each is empty where it is absent or not text."""
    api_version, kind = tree.get("apiVersion"), tree.get("kind")
    return (
        api_version.value if api_version is not None and isinstance(api_version.value, str) else "",
        kind.value if kind is not None and isinstance(kind.value, str) else "",
    )


def is_built_in(api_version: str) -> bool:
    group = api_version.rpartition("/")[0]
    return "." not in group or group in ("scheduling.k8s.io", "node.k8s.io")


def deployer_spelling(api_version: str, kind: str) -> str | None:
    """The kind of Flux's or Argo CD's that this misspells. What it deploys would go unchecked."""
    group = api_version.rpartition("/")[0]
    if group not in DEPLOYING_KINDS.values() or kind.endswith("List"):
        return None
    plain = unicodedata.normalize("NFKC", kind).strip(" .")  # an input method may type full-width letters
    return closest(plain, [each for each, own in DEPLOYING_KINDS.items() if own == group], cutoff=0.85)


@lru_cache(maxsize=256)
def served_spelling(kind: str) -> str | None:
    """The kind that this is, or that it misspells."""
    if kind in SERVED or kind in SCHEDULING or kind.endswith("List"):
        return kind if kind in SERVED else None
    return closest(kind.strip(" ."), SERVED, cutoff=0.85)
