import subprocess
import sys
from pathlib import Path

import pytest

from tests.builders import container, controller, found, limit_range, line_at, node, only, quota, report, save, thing
from tests.operators.resources import WHOLE, memory, resource
from tests.support import qoslint

pytestmark = pytest.mark.usefixtures("here")
BACKUP = [{"name": "barman-cloud.cloudnative-pg.io", "parameters": {"barmanObjectName": "main"}}]
OPERATOR = controller(
    container("operator", **memory("128Mi")) | {"image": "example/prometheus-operator", "args": ["--web"]},
    metadata={"namespace": "system"},
)
ABOVE_LIMIT = memory("4Gi", "requests") | WHOLE
RAISES_LIMIT = '{"containers": [{"name": "main", "resources": {"limits": {"memory": "8Gi"}}}]}'


def workflow(resources, **step):
    return resource("Workflow", templates=[{"name": "a", "container": {"image": "a", "resources": resources}, **step}])


def envoy(**deployment):
    return {"kubernetes": {"envoyDeployment": deployment}}


def postgres(shared_buffers):
    return resource("Cluster", resources=WHOLE, postgresql={"parameters": {"shared_buffers": shared_buffers}})


def dragonfly(size):
    return resource("Dragonfly", replicas=1, resources=WHOLE, args=[f"--maxmemory={size}"])


def test_a_finding_names_the_operator_and_the_field():
    notes = only(resource("Cluster", instances=1))["notes"]
    assert notes == ["CloudNativePG 1.30 makes this pod, and sizes 'postgres' by spec.resources"]


def test_a_size_that_two_containers_share_gives_one_finding():
    finding = only(resource("Cluster", resources=memory("4Gi", "requests") | WHOLE))
    assert finding["container"] == "postgres"
    assert finding["also"] == []


@pytest.mark.parametrize(
    ("others", "expected"),
    [([], ["warning limitrange-violation"] * 2), ([OPERATOR], ["error limitrange-violation"] * 2)],
)
def test_a_default_that_an_installation_can_change_is_an_error_only_beside_that_installation(others, expected):
    findings = report(resource("Prometheus", resources=WHOLE), limit_range(min={"memory": "64Mi"}), *others)["findings"]
    assert [f"{it['severity']} {it['rule']}" for it in findings for _ in (it, *it["also"])] == expected


@pytest.mark.parametrize(("hard", "severity"), [("2Gi", "warning"), ("1Gi", "error")])
def test_a_total_is_an_error_only_if_it_is_over_without_such_defaults(hard, severity):
    prometheus = resource("Prometheus", resources=WHOLE)
    assert found(prometheus, quota({"requests.memory": hard})) == [f"{severity} quota-exceeded"]


def test_a_pod_s_own_mistake_stays_an_error_whatever_else_may_differ():
    step = {"name": "a", "computeResources": memory("4Gi", "requests") | WHOLE}
    assert found(resource("Task", steps=[step])) == ["error request-exceeds-limit"]


@pytest.mark.parametrize(
    ("owner", "severity"),
    [
        (workflow(ABOVE_LIMIT), "error"),
        (workflow(ABOVE_LIMIT, podSpecPatch=RAISES_LIMIT), "warning"),
        (resource("Workflow", podSpecPatch=RAISES_LIMIT, **workflow(ABOVE_LIMIT)["spec"]), "warning"),
        (resource("Cluster", resources=ABOVE_LIMIT, plugins=[{"name": "other"}]), "error"),
        (resource("EnvoyProxy", provider=envoy(container={"resources": ABOVE_LIMIT})), "error"),
        (resource("EnvoyProxy", provider=envoy(container={"resources": ABOVE_LIMIT}, patch={"value": {}})), "warning"),
    ],
)
def test_a_request_above_its_limit_is_an_error_unless_a_patch_may_change_them(owner, severity):
    assert found(owner) == [f"{severity} request-exceeds-limit"]


@pytest.mark.parametrize(("size", "rule"), [("512m", "memory-unit"), ("1GB", "invalid-quantity")])
def test_a_wrong_unit_stays_an_error_beside_a_patch(size, rule):
    assert found(workflow(memory(size), podSpecPatch=RAISES_LIMIT), flags=f"--select {rule}") == [f"error {rule}"]


def test_a_pod_that_is_made_on_demand_must_fit_a_node():
    task = resource("Task", steps=[{"name": name, "computeResources": memory("6Gi")} for name in "ab"])
    assert found(task, flags="--node memory=8Gi") == ["warning unschedulable"]


@pytest.mark.parametrize(
    ("owner", "reason"),
    [
        (resource("Cluster", plugins=[{"name": "other"}]), "spec.plugins may add containers"),
        (resource("Cluster", {"annotations": {"cnpg.io/podPatch": "[]"}}), "cnpg.io/podPatch] may change the pod"),
        (resource("Cluster", plugins=BACKUP), "its ObjectStore 'main' was not read with it"),
    ],
)
def test_what_is_not_known_is_listed_and_raises_no_alarm(owner, reason):
    assert reason in report(owner)["unchecked"][0]["reason"]
    assert found(owner) == ["note best-effort"]


def test_a_linked_object_sizes_the_sidecar():
    store = resource("ObjectStore", instanceSidecarConfiguration={"resources": WHOLE})
    document = report(resource("Cluster", resources=WHOLE, plugins=BACKUP), store)
    assert document["workloads"][0]["qos"] == "Guaranteed"
    assert document["unchecked"] == []


def test_of_two_linked_objects_the_nearer_one_is_taken():
    for folder, size in (("live", WHOLE), ("trial", {})):
        save(f"{folder}/db.yaml", resource("Cluster", resources=WHOLE, plugins=BACKUP))
        save(f"{folder}/store.yaml", resource("ObjectStore", instanceSidecarConfiguration={"resources": size}))
    workloads = qoslint("check", ".", "--format", "json").json["workloads"]
    assert [each["qos"] for each in workloads] == ["Guaranteed", "Burstable"]


@pytest.mark.parametrize(
    ("owner", "line"),
    [(postgres("4GB"), '"shared_buffers": "4GB"'), (dragonfly("2048Mi"), '"--maxmemory=2048Mi"')],
)
def test_a_cache_must_fit_in_the_limit(owner, line):
    finding = only(owner)
    assert finding["rule"] == "runtime-exceeds-limit"
    assert line_at(finding["location"]) == line


@pytest.mark.parametrize("owner", [postgres("512MB"), dragonfly("1.5gb")])
def test_a_cache_that_fits_passes(owner):
    assert found(owner) == []


def test_a_fix_edits_the_resource():
    save("app.yaml", postgres("512Mi"))
    qoslint("check", "app.yaml", "--fix")
    assert '"shared_buffers": "512MB"' in Path("app.yaml").read_text()


@pytest.mark.parametrize(
    ("owner", "rule"),
    [
        (resource("Cluster", resources=memory("2GB")), "invalid-quantity"),
        (resource("Cluster", resources=["2Gi"]), "invalid-yaml"),
        (resource("Cluster", resources=WHOLE, instances="three"), "invalid-yaml"),
        (resource("Grafana", deployment={"spec": {"template": "x"}}), "invalid-yaml"),
        (resource("Prometheus", containers={"name": "x"}), "invalid-yaml"),
    ],
)
def test_a_field_of_the_wrong_type_is_one_error(owner, rule):
    assert found(owner) == [f"error {rule}"]


@pytest.mark.parametrize(
    "objects",
    [
        [resource("Prometheus", resources=memory("${SIZE}"))],
        [
            resource("Cluster", plugins=BACKUP),
            resource("ObjectStore", instanceSidecarConfiguration={"resources": memory("${SIZE}")}),
        ],
        [resource("Task", steps=["build"])],
    ],
)
def test_a_pod_that_cannot_be_built_is_listed(objects):
    assert len(report(*objects)["unchecked"]) == 1


def test_a_size_that_spark_cannot_read_is_listed():
    document = report(resource("SparkApplication", driver={"memory": "4Gi"}))
    assert "'4Gi' is not a size" in document["unchecked"][0]["reason"]


def test_an_autoscaler_may_point_at_a_workload_that_an_operator_makes():
    target = {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "prometheus-main"}
    scaler = thing("VerticalPodAutoscaler", "main", "autoscaling.k8s.io/v1", spec={"targetRef": target})
    save("app/all.yaml", resource("Prometheus", resources=WHOLE), controller(container(**WHOLE)), scaler)
    Path("app/kustomization.yaml").write_text("resources: [all.yaml]\n")
    findings = qoslint("check", "app", "--format", "json").json["findings"]
    assert [each["rule"] for each in findings if each["severity"] != "note"] == []


@pytest.mark.slow
def test_a_run_without_such_objects_loads_nothing_of_them():
    save("app.yaml", controller(), thing("ServiceMonitor", "web", "monitoring.coreos.com/v1"))
    code = "import sys, qoslint.api; qoslint.api.check('app.yaml'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "qoslint.model.operators" not in modules
    assert "qoslint.read.operators" not in modules


@pytest.mark.parametrize(("own", "expected"), [({"gpu": "true"}, []), ({}, ["warning unschedulable"])])
def test_a_step_s_node_selector_replaces_the_workflow_s(own, expected):
    step = {"name": "train", "container": {"image": "train", "resources": WHOLE}, "nodeSelector": own}
    spec = {"nodeSelector": {"pool": "batch"}, "templates": [step]}
    nodes = node("a", "8", "32Gi", {"gpu": "true"}), node("b", "500m", "1Gi", {"pool": "batch"})
    assert found(resource("Workflow", **spec), *nodes, flags="--select unschedulable") == expected


@pytest.mark.parametrize(("override", "expected"), [([], []), ([{"key": "b"}], ["error unschedulable"])])
def test_the_tolerations_of_a_template_replace_the_others(override, expected):
    pods = {"statefulSet": {"spec": {"template": {"spec": {"tolerations": override}}}}}
    rabbit = resource("RabbitmqCluster", tolerations=[{"key": "a"}], override=pods)
    tainted = node("a", "8", "32Gi", taints=[{"key": "a", "effect": "NoSchedule"}])
    assert found(rabbit, tainted, flags="--select unschedulable") == expected


@pytest.mark.parametrize(
    "size", ["{{inputs.parameters.size}}", "{{ workflow.parameters.size }}Gi", "{{=2 * inputs.parameters.size}}"]
)
def test_argo_fills_no_parameter_into_a_size(size):
    finding = only(workflow(memory(size)))
    assert finding["rule"] == "invalid-quantity"
    assert "podSpecPatch" in finding["help"]
    assert report(workflow(memory(size)))["unchecked"] == []


def test_argo_fills_no_parameter_into_a_claim():
    claim = {"spec": {"resources": {"requests": {"storage": "{{workflow.parameters.disk}}"}}}}
    owner = resource("Workflow", volumeClaimTemplates=[claim], **workflow(WHOLE)["spec"])
    assert found(owner, flags="--select invalid-quantity") == ["error invalid-quantity"]


@pytest.mark.parametrize(
    ("owner", "name"),
    [
        (workflow(WHOLE, priorityClassName="{{workflow.parameters.rank}}"), "workflow.parameters.rank"),
        (resource("Task", steps=[{"name": "a", "computeResources": memory("$(params.size)")}]), "params.size"),
    ],
)
def test_a_parameter_of_a_run_is_listed_and_fails_no_check(owner, name):
    run = qoslint("check", save("app.yaml", owner))
    assert "not checked: a parameter that gets its value in each run decides the pod" in run.out
    assert f"fill it with --var {name}=VALUE" in run.out
    assert run.code == 0


def test_another_tool_s_placeholder_in_a_workflow_is_an_unrendered_template():
    out = qoslint("check", save("app.yaml", workflow(memory("{{ size }}")))).out
    assert "not checked: an unrendered template" in out
    assert "fill it with --var size=VALUE" in out


def with_volumes_of(size):
    jbod = {"type": "jbod", "volumes": [{"id": 0, "size": "1Gi"}, {"id": 1, "size": size}]}
    return [
        resource("Cluster", storage={"size": size}),
        resource("Cluster", tablespaces=[{"name": "logs", "storage": {"size": size}}]),
        resource("Cluster", ephemeralVolumesSizeLimit={"shm": size}),
        resource("Kafka", zookeeper={"storage": {"size": size}}),
        resource("KafkaNodePool", storage=jbod),
        resource("RabbitmqCluster", persistence={"storage": size}),
        resource("VirtualMachine", template={"spec": {"volumes": [{"emptyDisk": {"capacity": size}}]}}),
        resource("VMSingle", storage={"resources": {"requests": {"storage": size}}}),
    ]


@pytest.mark.parametrize(
    ("size", "expected"),
    [
        ("10GB", ["error invalid-quantity"]),
        ("large", ["error invalid-quantity"]),
        ("-1Gi", ["error invalid-quantity"]),
        ("500m", ["error memory-unit"]),
        ("10Gi", []),
        ("${SIZE}", []),
    ],
)
def test_the_size_of_a_volume_is_a_quantity(size, expected):
    for owner in with_volumes_of(size):
        assert found(owner, flags="--select invalid-quantity,memory-unit") == expected, owner


def test_a_fix_corrects_the_size_of_a_volume():
    save("app.yaml", resource("Cluster", resources=WHOLE, storage={"size": "10GiB"}))
    qoslint("check", "app.yaml", "--fix")
    assert '"size": "10Gi"' in Path("app.yaml").read_text()


def test_a_size_with_units_of_its_own_is_left_alone():
    assert found(resource("Prometheus", resources=WHOLE, retentionSize="10GB"), flags="--select invalid-quantity") == []


def test_an_operator_s_own_container_may_have_a_runtime_size_beside_an_error():
    reloader = {"name": "config-reloader", "env": [{"name": "GOMEMLIMIT", "value": "40MiB"}]}
    prometheus = resource("Prometheus", resources=memory("512m"), containers=[reloader])
    assert found(prometheus, flags="--select memory-unit,runtime-exceeds-limit") == ["error memory-unit"]


@pytest.mark.parametrize(("action", "count"), [("create", 1), ("{{inputs.parameters.a}}", 1), ("delete", 0)])
def test_a_manifest_that_a_workflow_applies_is_listed(action, count):
    owner = resource("Workflow", templates=[{"name": "job", "resource": {"action": action, "manifest": "kind: Job"}}])
    reasons = [each["reason"] for each in report(owner)["unchecked"]]
    assert sum("[job] may create pods, since it applies a manifest" in each for each in reasons) == count
    assert len(reasons) == count
