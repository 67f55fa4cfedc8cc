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
