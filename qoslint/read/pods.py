"""Reads a pod's spec as it is written, before any defaulting."""

from typing import NamedTuple

from qoslint.kube import versions
from qoslint.kube.names import is_dns_label
from qoslint.model.launch import Launch, ResourceReference
from qoslint.model.objects import Block, BlockKind, Refusal
from qoslint.model.placement import HostPort
from qoslint.model.quantity import Values
from qoslint.model.span import Span, Stated
from qoslint.model.spelling import OWN_LIMIT
from qoslint.model.workload import Container, PodSpec, Role
from qoslint.read import wrong_keys
from qoslint.read.fields import Fields, Tree, is_set
from qoslint.read.launches import read_launch
from qoslint.read.metadata import refuse_name
from qoslint.read.placement import read_host_ports, read_placement
from qoslint.read.pod_faults import key_fault, restart_policy_faults, spec_faults
from qoslint.read.references import reference_faults
from qoslint.read.volumes import read_mounted_claims, read_volume_sizes, read_volumes
from qoslint.syntax.tree import Node

MAX_CONTAINERS = 1000
_TOO_MANY = f"is longer than {OWN_LIMIT} of {MAX_CONTAINERS:,}"


class MissingField(NamedTuple):
    """Something that a whole workload has and a patch may leave out."""

    what: str
    span: Span
    container: str | None = None


class PodReader:
    def __init__(self, fields: Fields, kube_minor: int, *, builtin: bool) -> None:
        self.fields, self.kube_minor = fields, kube_minor
        self.builtin = builtin  # a custom resource has keys of its own, and may leave names and images out
        self.missing: list[MissingField] = []
        self._host_ports: list[HostPort] = []
        self._invalid: list[Refusal] = []
        self._launches: list[Launch] = []
        self._references: list[ResourceReference] = []

    def read(self, template: Tree, span: Span) -> PodSpec:
        """Reads a Pod or a pod template, which both hold `metadata` and `spec`."""
        fields = self.fields
        metadata, spec = fields.mapping(template, "metadata"), fields.mapping(template, "spec")
        if self.builtin:
            wrong_keys.check_keys(fields, spec, wrong_keys.POD, "a pod's spec")
        containers = self._containers(spec, span)
        self._invalid += spec_faults(fields, spec, self.kube_minor, exported="status" in template)
        empty_dirs, claims = read_volumes(fields, spec, self._references) if "volumes" in spec else ((), ())
        for reference in self._references:
            self._invalid += reference_faults(reference)
        return PodSpec(
            span=span,
            containers=containers,
            labels=fields.text_map(metadata, "labels"),
            annotations=fields.text_map(metadata, "annotations"),
            placement=read_placement(fields, spec, self._host_ports),
            resources=self._pod_resources(spec) if "resources" in spec else None,
            overhead=Stated(fields.quantities(spec, "overhead"), fields.key_span(spec["overhead"], "overhead"))
            if is_set(spec, "overhead")
            else None,
            priority_class=fields.name(spec, "priorityClassName"),
            priority=fields.integer(spec, "priority"),
            preemption_policy=fields.choice(spec, "preemptionPolicy"),
            runtime_class=fields.name(spec, "runtimeClassName"),
            has_deadline=is_set(spec, "activeDeadlineSeconds"),
            on_windows="os" in spec and fields.text(fields.mapping(spec, "os"), "name") == "windows",
            invalid=tuple(self._invalid),
            launches=tuple(self._launches),
            references=tuple(self._references),
            empty_dirs=empty_dirs,
            claims=claims,
            mounted_claims=tuple(read_mounted_claims(fields, spec)) if "volumes" in spec else (),
            volume_sizes=tuple(read_volume_sizes(fields, spec)) if "volumes" in spec else (),
        )

    def _containers(self, spec: Tree, pod_span: Span) -> tuple[Container, ...]:
        fields = self.fields
        host_network = "hostNetwork" in spec and fields.flag(spec, "hostNetwork")
        containers: dict[str, Container] = {}
        has_regular = False
        for key in ("initContainers", "containers"):
            for node in fields.items(spec, key):
                if len(containers) == MAX_CONTAINERS:
                    refusal = key_fault(fields, spec, key, _TOO_MANY, "split the pod")
                    fields.refusals.append(refusal._replace(is_own_limit=True))
                    break
                container = self._container(spec, node, key == "initContainers", host_network, len(containers))
                if container.name in containers:
                    label = container.span.labelled("named a second time")
                    fields.refuse(f"two containers are named {container.name!r}", label, "rename one of them", "name")
                containers.setdefault(container.name, container)
                has_regular = has_regular or container.role is Role.REGULAR
        fields.container = None
        if not has_regular:
            self.missing.append(MissingField("the pod has no containers", pod_span))
        return tuple(containers.values())

    def _container(self, spec: Tree, node: Node, is_init: bool, host_network: bool, index: int) -> Container:
        fields = self.fields
        fields.container = None
        tree = node.value if isinstance(node.value, dict) else fields.mapping({"a container": node}, "a container")
        name, span = self._container_name(tree, node, index)
        fields.container = name
        if self.builtin:
            wrong_keys.check_keys(fields, tree, wrong_keys.CONTAINER, "a container")
        else:
            wrong_keys.check_key_of_sizes(fields, tree, "resources", "a container")
        if not is_set(tree, "image") or tree["image"].value == "":
            self.missing.append(MissingField(f"container {name!r} has no image", span, name))
        if "restartPolicy" in tree:
            self._invalid += restart_policy_faults(fields, tree, self.kube_minor, is_init=is_init)
        role = Role.REGULAR
        if is_init:
            policy = fields.name(tree, "restartPolicy")
            role = Role.SIDECAR if policy and policy.value == "Always" else Role.INIT
        if role is not Role.INIT and "ports" in tree:
            self._host_ports += read_host_ports(fields, tree, host_network)
        if "resizePolicy" in tree:
            from qoslint.read.resize_policies import resize_policy_faults

            self._invalid += resize_policy_faults(fields, spec, tree, role, self.kube_minor)
        if launch := read_launch(fields, spec, tree, self._references):
            self._launches.append(launch)
        if "resources" not in tree:
            wrong_keys.check_nested(fields, tree)
            return Container(name, role, span, resources_span=span, requests={}, limits={}, has_ports="ports" in tree)
        block = read_resources(fields, tree)
        return Container(name, role, span, block.span, block.requests, block.limits, has_ports="ports" in tree)

    def _container_name(self, tree: Tree, node: Node, index: int) -> tuple[str, Span]:
        fields = self.fields
        refusals = len(fields.refusals)
        name = fields.own_name(tree, "name")
        if name is None:
            span = fields.span(node)
            if self.builtin and len(fields.refusals) == refusals:
                remedy = "add its name, or remove the stray dash that starts this item"
                fields.refuse("a container has no name", span.labelled("no name"), remedy, f"name {index}")
            return f"container-{index}", span
        if not is_dns_label(name.value):
            refuse_name(fields, name, "container name")
        return name.value, Span(fields.path, tree["name"].key_line, tree["name"].key_column)

    def _pod_resources(self, spec: Tree) -> Block | None:
        if self.kube_minor < versions.POD_RESOURCES_FIELD:
            fault = f"is not a field of a pod's spec in Kubernetes 1.{self.kube_minor}"
            self.fields.refusals.append(key_fault(self.fields, spec, "resources", fault, "move it into a container"))
        if not is_set(spec, "resources"):
            return None
        return read_resources(self.fields, spec)._replace(owner="the pod")


def read_resources(fields: Fields, parent: Tree) -> Block:
    resources = fields.mapping(parent, "resources")
    wrong_keys.check_keys(fields, resources, wrong_keys.RESOURCES, "resources")
    requests, limits = fields.quantities(resources, "requests"), fields.quantities(resources, "limits")
    return Block(requests, limits, fields.key_span(parent["resources"], "resources"), container=fields.container)


def overhead_block(overhead: Values, span: Span, owner: str) -> Block:
    return Block(requests=overhead, limits={}, span=span, owner=owner, kind=BlockKind.BOUND, sides=("overhead", ""))
