"""Takes one workload through admission with its policies: the object, what its controller makes, and last its pod."""

from collections.abc import Sequence

from qoslint.model.objects import Fault, Refusal
from qoslint.model.policy import AdmissionPolicy
from qoslint.model.span import Label
from qoslint.model.workload import Admission, Manifest
from qoslint.policies import controllers
from qoslint.policies.defaults import CONTAINER_LISTS, template_route
from qoslint.policies.documents import Files
from qoslint.policies.engine import CannotTell, Changed, Json, Mutation, Refused, Request
from qoslint.policies.loading import LoadedPolicy
from qoslint.policies.mutation import Answer, Mutated, Plugins, ask, mutate
from qoslint.policies.plugins import ClassRefusedError, PodPlugins
from qoslint.policies.subject import Subject
from qoslint.policies.validation import as_refusal, validate
from qoslint.resolve.admission import admit, template_refusals
from qoslint.resolve.environment import Environment
from qoslint.resolve.injection import Injectors
from qoslint.syntax.tree import Node, Route, descendants, node_at

_RIVAL_DEFAULTS = "LimitRanges offer different defaults to a pod, and the server picks one at random"


class WorkloadAdmission:
    """Admits one workload, and keeps what each policy did to it."""

    def __init__(
        self,
        policies: Sequence[LoadedPolicy],
        request: Request,
        environment: Environment,
        injectors: Injectors,
        kube_minor: int,
    ) -> None:
        """The `request` is for any object in the workload's namespace."""
        self._policies, self._request = policies, request
        self._environment, self._injectors, self._kube_minor = environment, injectors, kube_minor
        self.unknown: list[Answer] = []  # all that could not be told
        self.doubts: list[Answer] = []  # those of them that may have changed the pod
        self.changed_by: list[AdmissionPolicy] = []
        self.refused_by: list[AdmissionPolicy] = []

    def admit(self, manifest: Manifest, files: Files, doubts: Sequence[Answer]) -> tuple[Manifest, Admission]:
        """`doubts` name the policies that may generate a LimitRange for the workload's namespace."""
        manifest, pod = self._admit(manifest, files, doubts)
        labels = {each.policy.ref: each.answer.span.labelled(str(each.policy.ref)) for each in self.doubts}
        return manifest, pod._replace(may_be_changed_by=tuple(labels.values()))

    def _admit(self, written: Manifest, files: Files, doubts: Sequence[Answer]) -> tuple[Manifest, Admission]:
        manifest, node = written, files.object_at(written.declaration.span)
        owner = node and controllers.as_submitted(files.as_json(node, written.declaration.span.path), written)
        route = _find_template(node, owner, manifest) if node and owner else None
        if owner and route is None:
            self._ask_about_operators_resource(owner)
        subject = Subject(owner, route, manifest.pod) if owner and route is not None else None
        subject = subject or Subject(controllers.pod_from_record(manifest), (), manifest.pod)
        if node and not manifest.builtin and not subject.is_pod and len(_templates_in(node)) > 1:
            subject = subject._replace(whole=written.declaration.span)
        pods_only = False
        while not subject.is_pod:
            mutated = self._mutate(subject, Plugins())
            subject, manifest = mutated.subject, _with_template(manifest, mutated.subject)
            if refusals := self._refusals_of(mutated, manifest):
                pod = self._without_policies(manifest)._replace(policy_changes=subject.changes)
                refusals = [each._replace(pods_only=pods_only) for each in refusals]
                return _as_written(manifest, written), pod._replace(refusals=tuple(refusals))
            made = controllers.made_by(subject.object, subject.template, is_builtin=manifest.builtin)
            subject, pods_only = subject._replace(object=made, route=template_route(made) or (), whole=None), True
        self._doubt(doubts)
        manifest, pod = self._admit_pod(manifest, subject)
        return _as_written(manifest, written), pod

    def _ask_about_operators_resource(self, resource: Json) -> None:
        """No answer is sure: the CRD may add defaults, and qoslint cannot build the pods of a changed resource."""
        kind = resource["kind"]
        for policy, steps in self._policies:
            reason = f"it changes a {kind}, from which an operator makes pods"
            self._doubt(self._unsure(policy, steps.mutations, resource, reason))
            reason = f"it refuses a {kind} as that is written, without the defaults of its definition"
            self.unknown += self._unsure(policy, steps.validations, resource, reason)

    def _ask_about_operators_workloads(self, pod: Json) -> None:
        """A policy may be meant for the workload that an operator makes, and not for its pods."""
        reason = "it changes a kind of workload that an operator may make"
        for policy, steps in self._policies:
            if not self._unsure(policy, steps.mutations, pod, reason):
                for owner in controllers.possible_owners(pod):
                    self._doubt(self._unsure(policy, steps.mutations, owner, reason))

    def _unsure(self, policy: AdmissionPolicy, steps: Sequence[Mutation], subject: Json, reason: str) -> list[Answer]:
        """Turns each change and refusal into "cannot tell"."""
        answers = (ask(policy, step, self._request._replace(object=subject)) for step in steps)
        return [
            Answer(policy, each if isinstance(each, CannotTell) else CannotTell(reason, each.span))
            for each in answers
            if each and not (isinstance(each, Changed) and each.object == subject)
        ]

    def _refusals_of(self, mutated: Mutated, manifest: Manifest) -> list[Refusal]:
        if refusal := mutated.refusal:
            return _refusals_in(refusal, mutated.subject)
        return template_refusals(manifest, self._kube_minor) or self._validate(mutated.subject)

    def _admit_pod(self, manifest: Manifest, subject: Subject) -> tuple[Manifest, Admission]:
        steps = PodPlugins(manifest, self._environment, self._injectors, self._kube_minor)
        subject = steps.set_defaults(subject)
        subject = subject._replace(object=controllers.after_built_in_plugins(subject.object))
        if manifest.operator:
            self._ask_about_operators_workloads(subject.object)
        pod = self._without_policies(manifest)._replace(policy_changes=subject.changes)
        try:
            mutated = self._mutate(subject, Plugins(steps.built_in, steps.inject, steps.set_defaults))
        except ClassRefusedError as error:
            changes = error.subject.changes[len(subject.changes) :]
            refusals = [_blame_policy(each, changes, manifest) for each in error.refusals]
            return manifest, _refused(pod, refusals, manifest) if changes else pod
        has_rivals = bool(pod.rivalries)
        if has_rivals:
            self._doubt([Answer(each, CannotTell(_RIVAL_DEFAULTS, each.span)) for each in mutated.changed_by])
        if mutated.changed_by:
            manifest, pod = self._with_changes(manifest, mutated.subject)
        if refusal := mutated.refusal:
            return manifest, _refused(pod, _refusals_in(refusal, mutated.subject), manifest)
        # Of the server's own checks, only quotas come after the policies.
        if any(each.fault is not Fault.QUOTA for each in pod.refusals):
            return manifest, pod
        refusals = self._validate(steps.for_validation(mutated.subject), _RIVAL_DEFAULTS if has_rivals else "")
        return manifest, _refused(pod, refusals, manifest) if refusals else pod

    def _with_changes(self, manifest: Manifest, subject: Subject) -> tuple[Manifest, Admission]:
        """The priority stays as the last policy left it, even if that does not agree with the class."""
        stated, written = subject.spec.priority, manifest.pod
        spec = subject.spec._replace(priority=None, preemption_policy=None)
        pod = admit(manifest, self._environment, self._injectors, self._kube_minor, mutated=spec)
        priority = pod.priority if pod.priority is None else stated.value if stated else 0
        pod = pod._replace(priority=priority, policy_changes=tuple(dict.fromkeys(subject.changes)))
        return manifest._replace(pod=spec._replace(priority=written.priority)), pod

    def _without_policies(self, manifest: Manifest) -> Admission:
        return admit(manifest, self._environment, self._injectors, self._kube_minor)

    def _mutate(self, subject: Subject, plugins: Plugins) -> Mutated:
        mutated = mutate(subject, self._policies, self._request, plugins, self._kube_minor)
        self._doubt([each for each in mutated.answers if isinstance(each.answer, CannotTell)])
        self.changed_by += mutated.changed_by
        self.refused_by += [mutated.refusal.policy] if mutated.refusal else []
        return mutated

    def _validate(self, subject: Subject, why_unsure: str = "") -> list[Refusal]:
        refusals = []
        for answer, refusal in validate(subject, self._policies, self._request):
            if refusal and not why_unsure:
                refusals.append(refusal)
                self.refused_by.append(answer.policy)
            else:
                self.unknown.append(
                    answer._replace(answer=CannotTell(why_unsure, answer.answer.span)) if refusal else answer
                )
        return refusals

    def _doubt(self, answers: Sequence[Answer]) -> None:
        self.doubts += answers
        self.unknown += answers


def _find_template(node: Node, subject: Json, manifest: Manifest) -> Route | None:
    if manifest.builtin or manifest.operator:
        return template_route(subject)
    place = manifest.pod.span.line, manifest.pod.span.column
    route = next((route for route, each in _templates_in(node) if (each.key_line, each.key_column) == place), None)
    # An operator may make more of a template than is written in it.
    return route if route and _names_in(node, route) == [each.name for each in manifest.pod.containers] else None


def _templates_in(node: Node) -> list[tuple[Route, Node]]:
    return [(route, each) for route, each in descendants(node) if node_at(each, "spec", "containers")]


def _names_in(node: Node, route: Route) -> list[object]:
    lists = (node_at(node, *route, "spec", key) for key in CONTAINER_LISTS)
    members = (each for found in lists if found and isinstance(found.value, list) for each in found.value)
    return [name and name.value for name in (node_at(each, "name") for each in members)]


def _with_template(manifest: Manifest, after: Subject) -> Manifest:
    if manifest.builtin and after.replicas and manifest.scale.replicas is not None:
        scale = manifest.scale._replace(replicas=after.replicas.value, span=after.replicas.span)
        manifest = manifest._replace(scale=scale)
    return manifest._replace(pod=after.spec)


def _as_written(manifest: Manifest, written: Manifest) -> Manifest:
    """Rules look for the lines to edit in a manifest's containers. Its classes and labels are as policies left them."""
    return manifest._replace(
        pod=manifest.pod._replace(containers=written.pod.containers, resources=written.pod.resources)
    )


def _refusals_in(refusal: Answer, subject: Subject) -> list[Refusal]:
    """An invalid quantity is reported where the policy has it, so it is one finding however many pods get it."""
    policy, answer = refusal
    assert isinstance(answer, Refused)
    here = subject.spec.span.labelled(f"{policy.ref} sets it in this pod")
    return [each._replace(related=(here,)) for each in answer.invalid] or [as_refusal(policy, answer, subject)]


def _refused(pod: Admission, refusals: Sequence[Refusal], manifest: Manifest) -> Admission:
    return pod._replace(refusals=tuple(each._replace(pods_only=manifest.ref.kind != "Pod") for each in refusals))


def _blame_policy(refusal: Refusal, changes: Sequence[Label], manifest: Manifest) -> Refusal:
    """The server has filled in the first class's priority before a policy names another class, so the two clash."""
    if refusal.fault is not Fault.PRIORITY:
        return refusal._replace(related=(*refusal.related, *changes))
    return refusal._replace(
        fault=Fault.ADMISSION_POLICY,
        reason=f"a policy changes the pod's class or priority after the server has filled it in, so {refusal.reason}",
        at=manifest.pod.span.labelled("refused"),
        remedy="have the policy remove `priority` and `preemptionPolicy` too, or set the class in the template",
        related=tuple(changes),
    )
