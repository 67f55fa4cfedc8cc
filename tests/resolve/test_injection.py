import pytest

from tests.builders import (
    BURSTABLE,
    GUARANTEED,
    autoscaler,
    container,
    controller,
    found,
    limit_range,
    line_at,
    only,
    pod,
    quota,
    report,
    template,
    thing,
)
from tests.support import write

pytestmark = pytest.mark.usefixtures("here")

ISTIO, LINKERD, VAULT = "sidecar.istio.io/inject", "linkerd.io/inject", "vault.hashicorp.com/agent-"
APP = container(**GUARANTEED)


def namespace(**metadata):
    return thing("Namespace", "default", metadata=metadata)


def injected(*objects, flags=""):
    (workload,) = report(*objects, flags=flags)["workloads"]
    return {each["name"]: each for each in workload["containers"] if each["injected_by"]}


def roles(*objects, flags=""):
    return {name: each["role"] for name, each in injected(*objects, flags=flags).items()}


def values(each):
    return {side: {name: value["value"] for name, value in each[side].items()} for side in ("requests", "limits")}


@pytest.mark.parametrize(
    ("namespace_labels", "metadata", "spec", "expected"),
    [
        ({"istio-injection": "enabled"}, {}, {}, True),
        ({"istio.io/rev": "canary"}, {}, {}, True),
        ({}, {"labels": {ISTIO: "true"}}, {}, True),
        ({}, {"labels": {"istio.io/rev": "canary"}}, {}, True),
        ({}, {"annotations": {ISTIO: "true"}}, {}, False),
        ({"istio-injection": "disabled"}, {"labels": {ISTIO: "true"}}, {}, False),
        ({"istio-injection": "enabled"}, {"labels": {ISTIO: "false"}}, {}, False),
        ({"istio-injection": "enabled"}, {"annotations": {ISTIO: "false"}}, {}, False),
        ({"istio-injection": "enabled"}, {"annotations": {"sidecar.istio.io/status": "{}"}}, {}, False),
        ({"istio-injection": "enabled"}, {}, {"hostNetwork": True}, False),
        ({}, {"labels": {ISTIO: "true"}, "namespace": "kube-system"}, {}, False),
        ({"istio.io/dataplane-mode": "ambient"}, {}, {}, False),
        ({"istio.io/dataplane-mode": "ambient"}, {"labels": {ISTIO: "true"}}, {}, True),
    ],
)
def test_what_switches_istio_on(namespace_labels, metadata, spec, expected):
    assert bool(injected(namespace(labels=namespace_labels), pod(APP, metadata=metadata, **spec))) is expected


@pytest.mark.parametrize(
    ("annotations", "expected"),
    [
        ({LINKERD: "enabled"}, {"linkerd-init": "init", "linkerd-proxy": "sidecar"}),
        ({LINKERD: "disabled"}, {}),
        ({f"{VAULT}inject": "true"}, {"vault-agent-init": "init", "vault-agent": "regular"}),
        ({f"{VAULT}inject": "true", f"{VAULT}pre-populate-only": "true"}, {"vault-agent-init": "init"}),
        ({f"{VAULT}inject": "true", f"{VAULT}pre-populate": "false"}, {"vault-agent": "regular"}),
        ({"dapr.io/enabled": "Yes"}, {"daprd": "regular"}),
        ({"dapr.io/enabled": "true", "dapr.io/enable-native-sidecar": "true"}, {"daprd": "sidecar"}),
        ({"dapr.io/enabled": "no"}, {}),
    ],
)
def test_the_other_injectors(annotations, expected):
    assert roles(pod(APP, metadata={"annotations": annotations})) == expected


def test_knative_adds_its_queue_proxy():
    service = thing("Service", "web", "serving.knative.dev/v1", spec={"template": template(APP)})
    assert values(injected(service)["queue-proxy"]) == {"requests": {"cpu": "25m"}, "limits": {}}


def test_istio_is_native_from_1_33_and_then_adds_to_each_init_container():
    spec = pod(APP, metadata={"labels": {ISTIO: "true"}}, initContainers=[container("i", limits={"memory": "1Gi"})])
    totals = [report(spec, flags=f"--kube-version {each}")["workloads"][0]["requests"] for each in ("1.32", "1.33")]
    assert [each["memory"] for each in totals] == ["1Gi", "1152Mi"]


def test_one_istio_annotation_discards_all_defaults_so_limits_alone_keep_the_class():
    sizes = {"sidecar.istio.io/proxyCPULimit": "100m", "sidecar.istio.io/proxyMemoryLimit": "64Mi"}
    document = report(pod(APP, metadata={"labels": {ISTIO: "true"}, "annotations": sizes}))
    assert (document["workloads"][0]["qos"], document["findings"]) == ("Guaranteed", [])


def test_vault_annotations_count_one_by_one_and_empty_text_removes():
    annotations = {f"{VAULT}inject": "true", f"{VAULT}limits-cpu": "", f"{VAULT}requests-mem": "32Mi"}
    agent = injected(pod(APP, metadata={"annotations": annotations}))["vault-agent"]
    assert values(agent) == {"requests": {"cpu": "250m", "memory": "32Mi"}, "limits": {"memory": "128Mi"}}
    assert agent["requests"]["memory"]["origin"] == "injected"


def test_linkerd_reads_the_namespace_too():
    annotations = {LINKERD: "enabled", "config.linkerd.io/proxy-memory-request": "20Mi"}
    assert values(injected(namespace(annotations=annotations), pod(APP))["linkerd-proxy"])["requests"] == {
        "memory": "20Mi"
    }


def test_a_container_of_the_same_name_is_laid_over_the_injected_one():
    spec = pod(APP, container("istio-proxy", requests={"cpu": "10m"}), metadata={"labels": {ISTIO: "true"}})
    (proxy,) = (each for each in report(spec)["workloads"][0]["containers"] if each["name"] == "istio-proxy")
    assert values(proxy)["requests"] == {"cpu": "10m", "memory": "128Mi"}


def test_the_downgrade_is_one_warning_that_names_the_annotations():
    finding = only(pod(APP, metadata={"labels": {ISTIO: "true"}}))
    assert (finding["rule"], finding["severity"], finding["container"]) == (
        "sidecar-downgrade",
        "warning",
        "istio-proxy",
    )
    assert "sidecar.istio.io/proxyMemoryLimit" in finding["help"]
    assert any("assumed" in note for note in finding["notes"])


def test_injected_containers_meet_limit_ranges_quotas_and_autoscalers():
    meshed = controller(container(**BURSTABLE), pods={"metadata": {"annotations": {LINKERD: "enabled"}}})
    assert values(injected(meshed, limit_range(default={"memory": "1Gi"}))["linkerd-proxy"])["limits"] == {
        "memory": "1Gi"
    }
    assert found(meshed, quota({"requests.cpu": "4"})) == ["error quota-violation"]
    assert "config.linkerd.io/proxy-cpu-request" in only(meshed, autoscaler())["help"]


@pytest.mark.parametrize(("text", "rule"), [("128m", "memory-unit"), ("128MB", "invalid-quantity")])
def test_a_mistake_in_an_annotation_is_shown_there(text, rule):
    finding = only(pod(APP, metadata={"annotations": {f"{VAULT}inject": "true", f"{VAULT}limits-mem": text}}))
    assert (finding["rule"], line_at(finding["location"])) == (rule, f'"{VAULT}limits-mem": "{text}"')


def test_no_inject():
    assert injected(pod(APP, metadata={"labels": {ISTIO: "true"}}), flags="--no-inject") == {}


def test_the_config_changes_an_injector_and_adds_one():
    write(
        ".qoslint.yaml",
        """
        injectors:
          vault: {enabled: false}
          dapr: {requests: {memory: 50Mi}}
          tracer:
            when: [{pod-label: trace=on}]
            containers: [{name: tracer, role: sidecar}]
            limits: {cpu: 50m, memory: 32Mi}
            annotations: {limits.memory: example.com/tracer-memory}
        """,
    )
    annotations = {f"{VAULT}inject": "true", "dapr.io/enabled": "true", "example.com/tracer-memory": "48Mi"}
    added = injected(pod(APP, metadata={"labels": {"trace": "on"}, "annotations": annotations}))
    assert {name: values(each)["requests"] for name, each in added.items()} == {
        "tracer": {"cpu": "50m", "memory": "48Mi"},
        "daprd": {"memory": "50Mi"},
    }


def test_a_stub_of_the_proxy_is_still_the_injectors():
    finding = only(pod(APP, container("istio-proxy", image="auto"), metadata={"labels": {ISTIO: "true"}}))
    assert (finding["severity"], finding["container"]) == ("warning", "istio-proxy")


def annotated(annotations, *containers, labels=None):
    return controller(*containers or [APP], pods={"metadata": {"annotations": annotations, "labels": labels or {}}})


def with_templates(templates, *containers):
    return annotated({"inject.istio.io/templates": templates}, *containers, labels={ISTIO: "true"})


@pytest.mark.parametrize("templates", ["gateway", "gateway,spire", "spire, gateway"])
def test_an_istio_gateway_gets_no_resources(templates):
    gateway = with_templates(templates, container("istio-proxy"))
    (workload,) = report(gateway)["workloads"]
    assert workload["qos"] == "BestEffort"
    assert [each["role"] for each in workload["containers"]] == ["regular"]
    assert found(with_templates(templates, container("istio-proxy", {"cpu": "4"}, {"memory": "2Gi"}))) == []


def test_a_gateway_is_sized_in_its_manifest_and_not_by_annotations():
    gateway = with_templates("gateway", container("istio-proxy"))
    findings = {each["rule"]: each for each in report(gateway, autoscaler())["findings"]}
    assert "resources.requests.cpu" in findings["hpa-missing-request"]["help"]


@pytest.mark.parametrize(
    ("templates", "expected"),
    [
        ("sidecar,spire", {"istio-init": "init", "istio-proxy": "sidecar"}),
        ("grpc-agent", {"istio-proxy": "regular"}),
        ("grpc-simple", {"grpc-bootstrap-init": "init"}),
    ],
)
def test_istios_other_templates(templates, expected):
    assert roles(with_templates(templates)) == expected


def test_istio_adds_no_init_container_without_interception():
    workload = annotated({"sidecar.istio.io/interceptionMode": "NONE"}, labels={ISTIO: "true"})
    assert list(roles(workload)) == ["istio-proxy"]


def test_linkerd_ignores_a_bad_quantity_and_keeps_the_others():
    prefix = "config.linkerd.io/proxy-"
    workload = annotated({LINKERD: "enabled", f"{prefix}cpu-limit": "300m", f"{prefix}memory-limit": "256MB"})
    assert only(workload)["message"].endswith("the linkerd injector ignores it")
    assert report(workload)["workloads"][0]["admitted"]
    assert values(injected(workload)["linkerd-proxy"])["limits"] == {"cpu": "300m"}


def test_dapr_ignores_all_four_for_one_bad_quantity():
    prefix = "dapr.io/sidecar-"
    workload = annotated({"dapr.io/enabled": "true", f"{prefix}cpu-limit": "300m", f"{prefix}memory-limit": "256MB"})
    assert only(workload)["rule"] == "invalid-quantity"
    assert values(injected(workload)["daprd"]) == {"requests": {}, "limits": {}}


@pytest.mark.parametrize(
    "workload",
    [
        annotated({"sidecar.istio.io/proxyMemory": "256MB"}, labels={ISTIO: "true"}),
        annotated({"sidecar.istio.io/proxyMemory": ""}, labels={ISTIO: "true"}),
        annotated({f"{VAULT}inject": "true", f"{VAULT}limits-mem": "256MB"}),
    ],
)
def test_istio_and_vault_refuse_the_pod_for_a_bad_quantity(workload):
    assert only(workload)["message"].endswith("its pods are refused")


def knative(*containers, **annotations):
    keys = {f"queue.sidecar.serving.knative.dev/{key.replace('_', '-')}": text for key, text in annotations.items()}
    spec = {"template": template(*containers, metadata={"annotations": keys})}
    return thing("Service", "web", "serving.knative.dev/v1", spec=spec)


LARGE = {"cpu": "2", "memory": "3000Mi"}


@pytest.mark.parametrize(
    ("annotations", "requests", "limits"),
    [
        ({"resource_percentage": "10"}, {"cpu": "100m", "memory": "200Mi"}, {"cpu": "200m", "memory": "300Mi"}),
        ({"resourcePercentage": "0.5"}, {"cpu": "25m", "memory": "50Mi"}, {"cpu": "40m", "memory": "200Mi"}),
        (
            {"resource_percentage": "100", "cpu_resource_limit": "1"},
            {"cpu": "100m", "memory": "200Mi"},
            {"cpu": "1", "memory": "500Mi"},
        ),
    ],
)
def test_knative_takes_a_bounded_percentage_of_the_container_with_the_port(annotations, requests, limits):
    service = knative(container("logs"), container("app", LARGE, LARGE, ports=[{"containerPort": 80}]), **annotations)
    assert values(injected(service)["queue-proxy"]) == {"requests": requests, "limits": limits}


def test_knative_takes_no_percentage_of_a_request_that_is_only_implied():
    proxy = injected(knative(container(limits=LARGE), resource_percentage="10"))["queue-proxy"]
    assert values(proxy)["requests"] == {"cpu": "25m", "memory": "300Mi"}


def test_a_percentage_that_leaves_a_fraction_of_a_byte_is_no_unit_mistake():
    size = {"cpu": "1", "memory": "1Gi"}
    assert "error memory-unit" not in found(knative(container("app", size, size), resource_percentage="10"))


@pytest.mark.parametrize("annotations", [{"resource_percentage": "10%"}, {"memory_resource_limit": "1GB"}])
def test_knative_refuses_the_service_for_a_bad_annotation(annotations):
    assert only(knative(APP, **annotations))["message"].endswith("the Service is refused")
