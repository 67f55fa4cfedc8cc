"""Operators' resources, and what the JSON report says about their pods."""

from tests.builders import report, thing

GROUPS = {
    "Alertmanager": "monitoring.coreos.com",
    "AutoscalingRunnerSet": "actions.github.com",
    "CephFilesystem": "ceph.rook.io",
    "Cluster": "postgresql.cnpg.io",
    "Dragonfly": "dragonflydb.io",
    "Elasticsearch": "elasticsearch.k8s.elastic.co",
    "EnvoyProxy": "gateway.envoyproxy.io",
    "Grafana": "grafana.integreatly.org",
    "Kafka": "kafka.strimzi.io",
    "KafkaNodePool": "kafka.strimzi.io",
    "ObjectStore": "barmancloud.cnpg.io",
    "OpenTelemetryCollector": "opentelemetry.io",
    "Pooler": "postgresql.cnpg.io",
    "Prometheus": "monitoring.coreos.com",
    "RabbitmqCluster": "rabbitmq.com",
    "SparkApplication": "sparkoperator.k8s.io",
    "Task": "tekton.dev",
    "VMAgent": "operator.victoriametrics.com",
    "VMSingle": "operator.victoriametrics.com",
    "VirtualMachine": "kubevirt.io",
    "Workflow": "argoproj.io",
}
WHOLE = {"limits": {"cpu": "1", "memory": "2Gi"}}


def resource(kind, metadata=None, **spec):
    return thing(kind, "main", f"{GROUPS[kind]}/v1", metadata, spec=spec)


def memory(text, side="limits"):
    return {side: {"memory": text}}


def pod_of(*objects):
    """The last workload in the report."""
    return report(*objects)["workloads"][-1]


def sizes(*objects):
    """Each container of the last workload, as `cpu/memory` requested and then `cpu/memory` limited."""

    def pair(values):
        return "/".join(values[name]["value"] if name in values else "-" for name in ("cpu", "memory"))

    return {each["name"]: f"{pair(each['requests'])} {pair(each['limits'])}" for each in pod_of(*objects)["containers"]}
