"""Applies the policies of one target to each of its scopes, and accounts for those that could not be applied."""

import copy
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from qoslint.cel import Budget
from qoslint.model.kinds import Outcome
from qoslint.model.objects import ObjectRef
from qoslint.model.policy import AdmissionPolicy
from qoslint.model.scope import Cluster, Defined, Gap, GapKind, Part
from qoslint.model.secrets import Secrets
from qoslint.model.span import Label, Span
from qoslint.model.workload import Admission, Manifest
from qoslint.policies.admission import WorkloadAdmission
from qoslint.policies.controllers import namespace_object
from qoslint.policies.documents import Files, ObjectsInReach
from qoslint.policies.elsewhere import PoliciesElsewhere, outcome_of, with_generated
from qoslint.policies.engine import CannotTell, PoliciesInForce, Request
from qoslint.policies.generation import generate
from qoslint.policies.loading import LoadedPolicy, load
from qoslint.policies.mutation import Answer
from qoslint.policies.set_sizes import sizes_in, with_blocks_from_policies
from qoslint.read.reader import ReadOptions
from qoslint.resolve.admission import admit
from qoslint.resolve.environment import Environment
from qoslint.resolve.injection import Injectors

_IDLE = "was applied to none, as no workload is rendered with it"
_IDLE_STEP = "save the output of its chart or kustomization, give that to --cluster-file, and exclude the source"
_ELSEWHERE = "it is part of {}, and pods outside that may go to the same cluster"
_ELSEWHERE_STEP = "if they do, give the policy to --cluster-file, and if not, put them in another config target"


class TargetPolicies:
    def __init__(
        self,
        parts: Sequence[Part],
        paths: Sequence[str],
        read: Callable[[str], str],
        cluster: Cluster,
        options: ReadOptions,
        budget: Budget,
        secrets: Secrets,
    ) -> None:
        """The first part is that of the plain files. `paths` are those, and `read` gives the text of one."""
        self.read, self.options, self.budget, self.secrets = read, options, budget, secrets
        self.plain_files, self._paths = Files({}, read, options, self._paths_for), paths
        self._has_own_params = any(each.has_params for each in _defined_in(parts[0]))
        self.from_cluster = set(map(id, cluster.policies))
        self._loaded: dict[tuple[int, ...], list[LoadedPolicy]] = {}
        # The rules check these sizes in the policy itself, so not again in each pod that gets them.
        self.stated_sizes = {span for part in parts for each in part.contents.others for span in sizes_in(each)}
        self._scopes = {part.id: ScopePolicies(self, part) for part in parts}
        self.homes = {id(policy): part for part in parts for policy in _defined_in(part)}
        self.elsewhere = PoliciesElsewhere(parts, lambda part: self.loaded(_defined_in(part)))

    def _paths_for(self, kind: str) -> Sequence[str]:
        """The plain files to search. A comparison skips scopes on the assumption that no other kind is read there."""
        return self._paths if kind == "ConfigMap" or self._has_own_params else ()

    def loaded(self, policies: Sequence[AdmissionPolicy]) -> list[LoadedPolicy]:
        key = tuple(map(id, policies))
        if key not in self._loaded:
            in_force = PoliciesInForce(policies)
            self._loaded[key] = [each for each in (load(policy, in_force) for policy in policies) if each.matters]
        return self._loaded[key]

    def for_scope(self, part: Part) -> "ScopePolicies":
        return self._scopes[part.id]

    def accounted(self) -> Iterator[Part]:
        """Yields the part of each scope again, with its gaps, and with what became of its policies."""
        unknown = {id(each.policy) for scope in self._scopes.values() for each in scope.unknown.values()}
        mattering = {id(each.policy) for loaded in self._loaded.values() for each in loaded}
        for scope in self._scopes.values():
            own = _defined_in(scope.part)
            contents = copy.copy(scope.part.contents)  # both sides of a change may share it
            mattering.update(id(each.policy) for each in self.loaded(own))
            idle = [each.policy for each in self.loaded(own)] if _is_only_policies(scope.part) else []
            unknown.update(map(id, idle))
            contents.unchecked = [
                *contents.unchecked,
                *(_unknown_gap(each, self.homes) for each in scope.unknown.values()),
                *(_gap(each, each.span, _IDLE, _IDLE_STEP, scope.part) for each in idle),
            ]
            contents.outcomes = Counter(contents.outcomes)
            for policy in (each for each in own if not each.is_accessory):
                if id(policy) in unknown:
                    outcome = Outcome.NOT_CHECKED
                else:
                    outcome = Outcome.CHECKED if id(policy) in mattering else Outcome.HARMLESS
                contents.outcomes[Outcome.CHECKED, policy.full_kind] -= 1
                contents.outcomes[outcome, policy.full_kind] += 1
            yield scope.part._replace(contents=contents)


class ScopePolicies:
    def __init__(self, target: TargetPolicies, part: Part) -> None:
        self._target, self.part = target, part
        self._files = Files(part.contents.outputs, target.read, target.options, lambda _: part.contents.outputs)
        self._objects = ObjectsInReach(self._files, target.plain_files)
        self._doubts: dict[str, list[Answer]] = {}  # about what is generated, by namespace
        self.unknown: dict[tuple[ObjectRef, Span], Answer] = {}

    def generate(self, environments: Mapping[str, Environment]) -> list[Defined]:
        """Returns the LimitRanges and quotas that policies make for these namespaces."""
        found = []
        for name, environment in environments.items():
            policies = self._target.loaded(environment.admission_policies)
            generated, self._doubts[name] = generate(policies, self._request(name, environment), self._target.options)
            found += generated
        return found

    def admit(self, manifest: Manifest, environment: Environment, injectors: Injectors) -> tuple[Manifest, Admission]:
        policies, minor = self._target.loaded(environment.admission_policies), self._target.options.kube_minor
        if manifest.has_run or manifest.declaration.refusals:
            return manifest, admit(manifest, environment, injectors, minor)
        namespace = manifest.ref.namespace
        if policies:
            admission = WorkloadAdmission(
                policies, self._request(namespace, environment), environment, injectors, minor
            )
            changed, pod = admission.admit(manifest, self._files, self._doubts.get(namespace, ()))
            self._list(admission.unknown)
            changed = with_blocks_from_policies(changed, pod, self._target.stated_sizes)
        else:
            changed, pod = manifest, admit(manifest, environment, injectors, minor)
        doubts = self._try_policies_elsewhere(manifest, environment, injectors, outcome_of(changed, pod))
        return changed, pod._replace(may_be_changed_by=(*pod.may_be_changed_by, *doubts))

    def _try_policies_elsewhere(
        self, manifest: Manifest, environment: Environment, injectors: Injectors, outcome: object
    ) -> list[Label]:
        """Admits the pod again with the policies of other scopes. Returns those that may give another outcome."""
        target, namespace = self._target, manifest.ref.namespace
        others = target.elsewhere.beside(self.part, manifest, environment)
        if not others:
            return []
        request = self._request(namespace, environment)._replace(budget=target.elsewhere.budget)
        environment, generating, doubts = with_generated(others, request, environment, target.options)
        policies = [*target.loaded(environment.admission_policies), *others]
        trial = WorkloadAdmission(policies, request, environment, injectors, target.options.kube_minor)
        differs = outcome_of(*trial.admit(manifest, self._files, doubts)) != outcome
        changing = {id(each.policy) for each in trial.doubts}
        changing.update(map(id, (*trial.changed_by, *generating) if differs else ()))
        involved = changing.union(map(id, trial.refused_by), (id(each.policy) for each in trial.unknown))
        labels = []
        for policy in (each.policy for each in others if id(each.policy) in involved):
            home = target.homes[id(policy)]
            if not _is_only_policies(home):  # that has a gap of its own
                self._list([Answer(policy, CannotTell(_ELSEWHERE.format(home.id.label), policy.span, _ELSEWHERE_STEP))])
            if id(policy) in changing:
                labels.append(_traced(policy.span, home).labelled(f"{policy.ref} of {home.id.label}"))
        return labels

    def _list(self, unknown: Iterable[Answer]) -> None:
        for each in unknown:
            self.unknown.setdefault((each.policy.ref, each.answer.span), each)

    def _request(self, name: str, environment: Environment) -> Request:
        is_from_cluster = id(environment.namespace) in self._target.from_cluster
        namespace = namespace_object(name, environment.namespace, is_from_cluster=is_from_cluster)
        return Request(namespace, namespace, self._objects, self._target.budget, self._target.secrets)


def _defined_in(part: Part) -> list[AdmissionPolicy]:
    return [each.policy for each in part.contents.policies if isinstance(each.policy, AdmissionPolicy)]


def _is_only_policies(part: Part) -> bool:
    """Whether it is a chart or a kustomization whose policies must be meant for the pods of other scopes."""
    return part.id.is_rendered and not part.id.is_cluster and not part.contents.manifests


def _unknown_gap(unknown: Answer, homes: Mapping[int, Part]) -> Gap:
    policy, answer = unknown
    assert isinstance(answer, CannotTell)
    outcome = f"was not applied to all of them: {answer.reason}"
    return _gap(policy, answer.span, outcome, answer.step, homes.get(id(policy)))


def _gap(policy: AdmissionPolicy, span: Span, outcome: str, step: str, home: Part | None) -> Gap:
    span = _traced(span, home)
    reason = f"{policy.ref} may change or refuse pods, and {outcome}"
    content = hash(repr(policy.body.get("spec")))
    gap = Gap(span.path, reason, span.line, kind=GapKind.POLICY, step=step)
    return gap._replace(content=content, object_kind=policy.full_kind)


def _traced(span: Span, home: Part | None) -> Span:
    return home.trace().move(span) if home and home.trace else span
