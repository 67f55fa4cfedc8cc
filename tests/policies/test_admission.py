"""Policies as a step of admission. tests/conformance compares many more with the API server."""

import json
import subprocess
import sys

import pytest

from qoslint import cel
from tests.builders import container, controller
from tests.gate.repositories import BARE, BURSTABLE, GUARANTEED, deployment
from tests.policies.native import (
    HAS_MEMORY_LIMIT,
    check,
    kube,
    limit_range,
    mutating,
    namespace,
    pod_of,
    reasons,
    set_limits,
    validating,
)
from tests.support import qoslint, write

pytestmark = pytest.mark.usefixtures("here")

BY_USER = [{"name": "user", "expression": "request.userInfo.username != 'admin'"}]
CEILING = "object.spec.containers.all(c, quantity(c.resources.limits.memory).isLessThan(quantity(params.data.most)))"
WITH_PARAMS = {"paramKind": {"apiVersion": "v1", "kind": "ConfigMap"}, "binding": {"paramRef": {"name": "sizes"}}}
FOR_TENANTS = {"matchResources": {"namespaceSelector": {"matchLabels": {"tenant": "true"}}}}
HIGH = kube("scheduling.k8s.io/v1", "PriorityClass", "high", value=1000)
WITH_ISTIO = namespace(**{"istio-injection": "enabled"})


def sizes(most):
    return kube("v1", "ConfigMap", "sizes", {"namespace": "shop"}, data={"most": most})


def test_a_refusal_names_the_container_at_fault_and_the_policys_line():
    ran = check(validating(), deployment(more="{name: logs, image: logs}"))
    (finding,) = ran.json["findings"]
    assert finding["rule"] == "policy-violation"
    assert finding["container"] == "logs"
    assert finding["location"]["path"] == "web.yaml"
    assert finding["related"][0]["path"] == "policy.yaml"


def test_a_message_expression_words_the_refusal():
    message = {"messageExpression": "'at most ' + params.data.most"}
    ran = check(validating(CEILING, message=message, **WITH_PARAMS) + sizes("256Mi"), deployment())
    assert "refuses container 'app': at most 256Mi;" in ran.json["findings"][0]["message"]


def test_a_value_points_at_the_line_of_the_policy_that_has_it():
    policy = set_limits("LIMITS").split("spec:", 1)
    spec = """spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >
          [JSONPatch{op: 'add', path: '/spec/containers/0/resources/limits', value: {
            'cpu': '1',
            'memory': '1Gi'}}]
---"""
    ran = check(policy[0] + spec + policy[1].split("---", 1)[1], deployment(resources=BARE))
    limits = pod_of(ran)["containers"][0]["limits"]
    assert limits["memory"]["origin"] == "policy"
    assert limits["memory"]["location"]["path"] == "policy.yaml"
    assert limits["cpu"]["location"]["line"] == 12
    assert limits["memory"]["location"]["line"] == 13
    assert "set by MutatingAdmissionPolicy change" in qoslint("explain", ".", "-w", "web").out


def test_a_value_that_a_policy_leaves_alone_keeps_its_line():
    ran = check(mutating(("add", "/spec/containers/0/resources/limits/cpu", "'2'")), deployment(resources=BURSTABLE))
    assert pod_of(ran)["containers"][0]["limits"]["memory"]["origin"] == "manifest"


def test_explain_shows_what_else_a_policy_sets():
    check(mutating(("add", "/spec/nodeSelector", "{'pool': 'fast'}")), deployment())
    assert "change sets nodeSelector to pool=fast (policy.yaml:4:" in qoslint("explain", ".", "-w", "web").out


@pytest.mark.parametrize(("reinvocation", "limit"), [("Never", "1"), ("IfNeeded", None)])
def test_a_limitrange_gives_back_a_limit_unless_the_policy_runs_again(reinvocation, limit):
    policy = mutating(("remove", "/spec/containers/0/resources/limits/cpu"), reinvocationPolicy=reinvocation)
    ran = check(policy + limit_range(default={"cpu": "1"}), deployment())
    assert pod_of(ran)["limits"].get("cpu") == limit


def test_a_class_that_a_policy_sets_on_a_pod_clashes_with_the_priority_that_it_has_already():
    ran = check(HIGH + mutating(("add", "/spec/priorityClassName", "'high'")), deployment())
    assert ran.rules == ["policy-violation"]
    assert "priority is 0, but PriorityClass high has 1000" in ran.json["findings"][0]["message"]


def test_a_policy_may_set_the_class_if_it_removes_the_priority():
    policy = mutating(("add", "/spec/priorityClassName", "'high'"), ("remove", "/spec/priority"))
    assert pod_of(check(HIGH + policy, deployment()))["priority"] == 1000


@pytest.mark.parametrize(("reinvocation", "limit"), [("Never", "2"), ("IfNeeded", None)])
def test_a_policy_sees_an_injected_sidecar_only_when_it_runs_again(reinvocation, limit):
    path = "'/spec/containers/' + string(object.spec.containers.indexOf(c)) + '/resources/limits/cpu'"
    expression = (
        f"object.spec.containers.filter(c, 'cpu' in c.resources.limits).map(c, JSONPatch{{op: 'remove', path: {path}}})"
    )
    mutations = [{"patchType": "JSONPatch", "jsonPatch": {"expression": expression}}]
    policy = mutating(mutations=mutations, reinvocationPolicy=reinvocation)
    ran = check(WITH_ISTIO + policy, deployment(), "--kube-version", "1.31")
    (proxy,) = (each for each in pod_of(ran)["containers"] if each["name"] == "istio-proxy")
    assert reasons(ran) == []
    assert proxy["limits"].get("cpu", {}).get("value") == limit


def test_a_validation_sees_an_injected_sidecar():
    ran = check(WITH_ISTIO + validating(CEILING, **WITH_PARAMS) + sizes("1Gi"), deployment(), "--kube-version", "1.31")
    assert [each["container"] for each in ran.json["findings"]] == ["istio-proxy"]


def test_a_policy_sees_the_job_that_a_cronjob_makes():
    template = {"spec": {"restartPolicy": "Never", "containers": [{"name": "app", "image": "app"}]}}
    spec = {"schedule": "@daily", "jobTemplate": {"spec": {"template": template}}}
    policy = validating(HAS_MEMORY_LIMIT.replace("object.", "object.spec.template."), resources="jobs")
    ran = check(policy, kube("batch/v1", "CronJob", "report", spec=spec))
    assert ran.json["findings"][0]["message"].endswith("the CronJob applies, but its pods are refused")


def test_a_policy_sizes_the_pods_of_a_custom_workload():
    rollout = deployment(resources=BARE).replace("apps/v1", "argoproj.io/v1alpha1").replace("Deployment", "Rollout")
    assert pod_of(check(set_limits("{'cpu': '1', 'memory': '1Gi'}"), rollout))["qos"] == "Guaranteed"


DATABASE = kube(
    "postgresql.cnpg.io/v1", "Cluster", "db", spec={"instances": 1, "resources": {"requests": {"memory": "1Gi"}}}
)


def test_a_policy_sizes_an_operators_pods():
    ran = check(set_limits("{'memory': '2Gi'}"), DATABASE)
    (main,) = (each for each in pod_of(ran)["containers"] if each["name"] == "postgres")
    assert main["limits"]["memory"]["origin"] == "policy"


def test_a_change_to_the_workloads_that_an_operator_may_make_cannot_be_followed():
    policy = mutating(("add", "/spec/template/spec/nodeName", "'n'"), resources="statefulsets")
    (reason,) = reasons(check(policy, DATABASE))
    assert reason.endswith("it changes a kind of workload that an operator may make")


def test_a_change_to_an_operators_resource_cannot_be_followed():
    policy = mutating(("add", "/spec/resources/limits", "{'memory': '2Gi'}"), resources="clusters")
    (reason,) = reasons(check(policy, DATABASE))
    assert reason.endswith("it changes a Cluster, from which an operator makes pods")


@pytest.mark.parametrize(
    ("policies", "reason"),
    [
        (validating(matchConditions=BY_USER), "`request.userInfo` depends on who makes the request"),
        (validating(CEILING, **WITH_PARAMS), "the ConfigMap sizes is not in the input"),
        (validating(CEILING, **WITH_PARAMS) + sizes("${MOST}"), "is a placeholder"),
        (validating(CEILING, **WITH_PARAMS) + sizes("1Mi") + sizes("1Gi"), "is defined in more than one way"),
        (validating(CEILING.replace("params.data.most", "'${MOST}'")), "it has a placeholder"),
        (validating(binding=FOR_TENANTS), "the label tenant of the Namespace shop is not in the input"),
        (validating(f"{HAS_MEMORY_LIMIT} && authorizer.allowed()"), "cannot be compiled"),
        (validating().replace('"validations"', '"validation"'), "did you mean 'validations'?"),
        (validating(binding={"validationActions": ["deny"]}), "must list Deny, Warn or Audit"),
        (validating(variables="none"), "`variables` is not a list"),
    ],
)
def test_what_cannot_be_told_is_listed_and_is_no_refusal(policies, reason):
    workload = deployment(resources="{requests: {cpu: 1, memory: 1Gi}}" if "MOST" not in policies else GUARANTEED)
    ran = check(policies, workload)
    (gap,) = ran.json["unchecked"]
    assert gap["path"] == "policy.yaml"
    assert reason in gap["reason"]
    assert pod_of(ran)["admitted"]
    assert qoslint("check", ".", "--strict").code == 2


def test_a_secret_is_never_read_as_params():
    secret = kube("v1", "Secret", "sizes", {"namespace": "shop"}, data={"most": "hunter2"})
    params = WITH_PARAMS | {"paramKind": {"apiVersion": "v1", "kind": "Secret"}}
    ran = check(validating(CEILING, message={"messageExpression": "params.data.most"}, **params) + secret, deployment())
    assert reasons(ran)[0].endswith("it reads a Secret")
    assert "hunter2" not in ran.out


def test_a_policy_that_may_not_match_is_not_listed_if_the_pod_would_pass():
    assert reasons(check(validating(binding=FOR_TENANTS), deployment())) == []


ASSIGN = kube(
    "mutations.gatekeeper.sh/v1",
    "Assign",
    "memory",
    spec={"match": {"namespaces": ["sho*"]}, "location": "spec.containers[name:*].resources.limits.memory"},
)
TOO_SMALL = kube("v1", "ResourceQuota", "budget", {"namespace": "shop"}, spec={"hard": {"limits.memory": "600Mi"}})


@pytest.mark.parametrize("policy", [set_limits("{'memory': '1Mi'}", matchConditions=BY_USER), ASSIGN])
@pytest.mark.parametrize(
    ("bound", "rule"), [(limit_range(max={"memory": "256Mi"}), "limitrange-violation"), (TOO_SMALL, "quota-exceeded")]
)
def test_no_error_rests_on_a_pod_that_a_policy_may_change(policy, bound, rule):
    assert check(bound, deployment(replicas=2)).code == 1
    ran = check(policy + bound, deployment(replicas=2))
    assert ran.rules == [rule]
    assert ran.code == 0
    assert len(reasons(ran)) == 1


def test_errors_stay_where_such_a_policy_does_not_reach():
    ran = check(ASSIGN.replace("sho*", "lab") + limit_range(max={"memory": "256Mi"}), deployment())
    assert ran.code == 1
    assert reasons(ran) == []


@pytest.mark.parametrize("resources", ["{limits: {memory: 400m}}", "{requests: {cpu: 2}, limits: {cpu: 1}}"])
def test_a_mistake_in_the_template_stays_an_error(resources):
    policy = set_limits("{'memory': '1Gi'}", matchConditions=BY_USER)
    assert check(policy, deployment(resources=resources)).code == 1


def test_best_effort_says_that_a_policy_may_size_the_pod():
    (finding,) = check(ASSIGN, deployment(resources=BARE)).json["findings"]
    assert "Assign memory may size or place this pod, and was not applied" in finding["notes"]


def test_two_policies_whose_order_decides_cannot_be_told():
    policies = set_limits("{'memory': '1Gi'}", name="a") + set_limits("{'memory': '2Gi'}", name="b")
    assert "depends on the order of a and b" in reasons(check(policies, deployment(resources=BARE)))[0]


def test_two_policies_that_agree_are_both_applied():
    policies = set_limits("{'memory': '1Gi'}", name="a") + mutating(("add", "/spec/nodeName", "'n'"), name="b")
    ran = check(policies, deployment(resources=BARE))
    assert reasons(ran) == []
    assert pod_of(ran)["limits"] == {"memory": "1Gi"}


@pytest.mark.parametrize(
    "policy",
    [
        validating("object.spec.containers.all(c, c.securityContext.runAsNonRoot)"),
        validating("object.spec.containers.all(c, c.image.startsWith('registry/'))", matchConditions=BY_USER),
        mutating(("add", "/spec/containers/0/securityContext", "{'runAsNonRoot': true}"), matchConditions=BY_USER),
    ],
)
def test_a_policy_about_something_else_is_harmless(policy):
    ran = check(policy, deployment())
    assert ran.json["findings"] == []
    assert reasons(ran) == []
    assert "1 harmless: " in qoslint("check", ".", "-v").out


def test_a_patch_that_doubles_the_pod_again_and_again_is_stopped():
    copies = ", ".join(f"JSONPatch{{op: 'copy', from: '/spec', path: '/spec/affinity{each}'}}" for each in range(60))
    mutations = [{"patchType": "JSONPatch", "jsonPatch": {"expression": f"[{copies}] // resources"}}]
    assert "larger or deeper than qoslint's limit" in reasons(check(mutating(mutations=mutations), deployment()))[0]


def test_one_budget_serves_the_whole_run(monkeypatch):
    monkeypatch.setattr(cel.Budget.__init__, "__defaults__", (300,))
    ran = check(validating(), "---\n".join(deployment(f"web{index}", BARE) for index in range(20)))
    assert 0 < ran.rules.count("policy-violation") < 20
    assert "more than the limit of 300 steps" in reasons(ran)[0]


@pytest.mark.slow
def test_a_run_without_a_policy_about_pods_loads_none_of_this():
    write("web.yaml", deployment())
    write("policy.yaml", validating("has(object.metadata.labels.team)"))
    command = [sys.executable, "-X", "importtime", "-m", "qoslint", "check", "."]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "qoslint.resolve.scopes" in imports
    assert "qoslint.policies" not in imports
    assert "qoslint.cel" not in imports


@pytest.mark.parametrize(("host_network", "rules"), [(True, []), (False, ["policy-violation"])])
def test_a_daemon_on_the_hosts_network_tolerates_a_node_without_one(host_network, rules):
    policy = validating("object.spec.tolerations.exists(t, t.key == 'node.kubernetes.io/network-unavailable')")
    app = container(requests={"cpu": "100m", "memory": "64Mi"})
    daemon = controller(app, kind="DaemonSet", pods={"hostNetwork": host_network})
    assert check(policy, json.dumps(daemon)).rules == rules


@pytest.mark.parametrize("field", ["labels", "annotations"])
def test_a_policy_may_add_to_the_metadata_of_a_pod_that_it_sizes(field):
    policy = mutating(
        ("add", f"/metadata/{field}/sized", "'yes'"), ("add", "/spec/containers/0/resources/limits", "{'cpu': '1'}")
    )
    pod = kube("v1", "Pod", "web", {field: {"app": "web"}}, spec={"containers": [{"name": "app", "image": "web"}]})
    assert pod_of(check(policy, pod))["qos"] == "Burstable"


@pytest.mark.parametrize(
    ("written", "shown"), [("{{ element.name }} lacks it", "log lacks it"), ("number {{ elementIndex }}", "number 1")]
)
def test_a_message_names_the_container_that_is_refused(written, shown):
    loop = {"list": "request.object.spec.containers", "pattern": {"resources": {"limits": {"memory": "?*"}}}}
    validation = {"failureAction": "Enforce", "message": written, "foreach": [loop]}
    rule = {"name": "limits", "match": {"resources": {"kinds": ["Pod"]}}, "validate": validation}
    policy = kube("kyverno.io/v1", "ClusterPolicy", "limits", spec={"rules": [rule]})
    (finding,) = check(policy, deployment(more="{name: log, image: log}")).json["findings"]
    assert f"refuses container 'log': {shown};" in finding["message"]


IN_KATA = deployment(pod="runtimeClassName: kata")
KATA = kube(
    "node.k8s.io/v1",
    "RuntimeClass",
    "kata",
    handler="kata",
    overhead={"podFixed": {"cpu": "0.25"}},
    scheduling={"nodeSelector": {"runtime": "kata"}, "tolerations": [{"key": "kata", "operator": "Exists"}]},
)
FROM_KATA = [
    "object.spec.overhead.cpu == '250m'",
    "object.spec.nodeSelector.runtime == 'kata'",
    "object.spec.tolerations.exists(t, t.key == 'kata')",
]


@pytest.mark.parametrize("expression", FROM_KATA)
def test_a_policy_sees_what_a_runtime_class_adds(expression):
    assert check(KATA + validating(f"!({expression})"), IN_KATA).rules == ["policy-violation"]
    assert check(KATA + validating(expression), IN_KATA).rules == []


@pytest.mark.parametrize("expression", FROM_KATA)
def test_what_an_unknown_runtime_class_adds_cannot_be_told(expression):
    ran = check(validating(expression), IN_KATA)
    assert ran.rules == []
    assert "depends on a RuntimeClass that is not in the input" in reasons(ran)[0]


@pytest.mark.parametrize("expression", [*FROM_KATA, "has(object.spec.nodeSelector)"])
def test_a_mutation_that_asks_what_an_unknown_runtime_class_adds_cannot_be_told(expression):
    conditions = [{"name": "kata", "expression": expression}]
    ran = check(set_limits("{'memory': '1Mi'}", matchConditions=conditions), IN_KATA)
    assert ran.rules == []
    assert "depends on a RuntimeClass that is not in the input" in reasons(ran)[0]


def test_a_policy_can_add_to_the_pods_own_selector_beside_an_unknown_runtime_class():
    workload = IN_KATA.replace("containers:", "nodeSelector: {disk: ssd}\n      containers:")
    ran = check(mutating(("add", "/spec/nodeSelector/pool", "'safe'")), workload)
    assert ran.rules == []
    assert reasons(ran) == []


def ray_cluster(*workers):
    sized = {"spec": {"containers": [{"name": "ray", "image": "ray", "resources": {"limits": {"memory": "1Gi"}}}]}}
    groups = [{"groupName": name, "replicas": 1, "template": sized} for name in workers]
    spec = {"headGroupSpec": {"template": sized}, "workerGroupSpecs": groups}
    return kube("ray.io/v1", "RayCluster", "train", {"namespace": "shop"}, spec=spec)


@pytest.mark.parametrize("template", ["headGroupSpec.template", "workerGroupSpecs[1].template"])
def test_a_refusal_of_a_resource_with_several_templates_is_one_finding(template):
    rule = {"apiGroups": ["ray.io"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["rayclusters"]}
    expression = f"object.spec.{template}.spec.containers.all(c, has(c.resources.requests))"
    policy = validating(expression, matchConstraints={"resourceRules": [rule]})
    ran = check(policy, ray_cluster("small", "large"), "--format", "concise")
    (line,) = (each for each in ran.out.splitlines() if "error[policy-violation]" in each)
    assert "refuses the RayCluster" in line


def test_a_policy_can_add_a_toleration_beside_an_unknown_runtime_class():
    ran = check(mutating(("add", "/spec/tolerations/-", "{'key': 'gpu', 'operator': 'Exists'}")), IN_KATA)
    assert reasons(ran) == []


def test_a_pod_keeps_the_overhead_of_a_class_that_a_policy_takes_away():
    removal = ("remove", "/spec/runtimeClassName")
    (finding,) = check(KATA + mutating(removal), IN_KATA).json["findings"]
    assert finding["message"].startswith("the pod sets an overhead that no RuntimeClass gives it")
    assert finding["location"]["path"] == "policy.yaml"
    assert check(KATA + mutating(removal, ("remove", "/spec/overhead")), IN_KATA).rules == []


def test_a_policy_may_select_nodes_that_the_runtime_class_rules_out():
    (finding,) = check(KATA + mutating(("add", "/spec/nodeSelector/runtime", "'runc'")), IN_KATA).json["findings"]
    assert "RuntimeClass kata sets it to 'kata'" in finding["message"]
    assert finding["related"][-1]["path"] == "policy.yaml"


def test_replicas_that_a_policy_sets_point_at_the_policy():
    quota = kube("v1", "ResourceQuota", "budget", {"namespace": "shop"}, spec={"hard": {"pods": "3"}})
    ran = check(mutating(("add", "/spec/replicas", "5"), resources="deployments"), quota + deployment())
    (finding,) = ran.json["findings"]
    assert finding["message"].startswith("the replicas need 5 of pods")
    assert finding["location"]["path"] == "policy.yaml"


@pytest.mark.parametrize(("name", "qos"), [("app", "Burstable"), ("other", "BestEffort")])
def test_a_patch_applies_only_if_its_test_holds(name, qos):
    test = ("test", "/spec/containers/0/name", f"'{name}'")
    policy = mutating(test, ("add", "/spec/containers/0/resources/limits", "{'memory': '1Gi'}"))
    assert pod_of(check(policy, deployment(resources=BARE)))["qos"] == qos


def test_a_policy_reads_an_annotation_of_the_namespace():
    annotated = kube("v1", "Namespace", "shop", {"annotations": {"memory": "2Gi"}})
    policy = set_limits("{'memory': namespaceObject.metadata.annotations.memory, 'cpu': '2'}")
    ran = check(annotated + policy, deployment())
    assert pod_of(ran)["containers"][0]["limits"]["memory"]["value"] == "2Gi"


def test_a_container_that_a_policy_removes_has_no_heap():
    java = container("java", limits={"memory": "1Gi"}, command=["java", "-Xmx2g", "Main"])
    workload = json.dumps(controller(container(limits={"memory": "1Gi"}), java))
    assert "runtime-exceeds-limit" in check("", workload).rules
    assert "runtime-exceeds-limit" not in check(mutating(("remove", "/spec/containers/1")), workload).rules
