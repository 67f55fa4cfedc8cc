"""Runs the rules over each scope, and over the scopes that may share a cluster."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from qoslint.check.catalogue import Hook, Rule
from qoslint.check.doubtful_pods import as_doubtful, with_doubts, without_doubtful_pods
from qoslint.check.operators import CertainErrors, as_assumed, in_chart_defaults, repeated_by_copies, with_operator
from qoslint.kube.node_sets import NodeFinder
from qoslint.kube.pool_finders import pool_finder
from qoslint.model.finding import Finding, MissingSize, Problem, Severity
from qoslint.model.objects import Declaration, Refusal, Suppression
from qoslint.model.record import Record
from qoslint.model.scope import Scope
from qoslint.model.scope_id import ScopeId
from qoslint.model.workload import Workload
from qoslint.rule import RuleContext
from qoslint.rule.runtimes import RuntimeFinder

# It is faster to take a batch through one rule than one object through all. This many fit in the processor's cache.
_SUBJECTS_PER_BATCH = 100


class _Subject(Record):
    declaration: Declaration
    refusals: tuple[Refusal, ...]
    workload: Workload | None


class Raised(Record):
    """A finding, before anything has had the chance to suppress it."""

    finding: Finding
    annotations: tuple[Suppression, ...] = ()  # of its object
    missing: MissingSize | None = None


def run_rules(scope: Scope, rules: Mapping[str, Rule]) -> list[Raised]:
    """An error stays one only if the scope has it without what is assumed or unknown, too."""
    raised = _run_rules(scope, rules)
    for reduce, weaken in ((scope.without_assumptions, as_assumed), (without_doubtful_pods(scope), as_doubtful)):
        if reduce and _has_error_in_doubt(raised, scope, rules):
            certain = CertainErrors(each.finding for each in _run_rules(reduce()._replace(usage=scope.usage), rules))
            raised = [each._replace(finding=certain.judge(each.finding, weaken)) for each in raised]
    return raised


def _has_error_in_doubt(raised: Sequence[Raised], scope: Scope, rules: Mapping[str, Rule]) -> bool:
    """An error about one known pod needs no second run. Totals, and the room in a pool, depend on other pods too."""
    doubtful = {each.ref for each in scope.workloads if each.manifest.operator or each.pod.may_be_changed_by}
    known = set() if scope.node_pools else {each.ref for each in scope.workloads} - doubtful
    errors = (each.finding for each in raised if each.finding.severity is Severity.ERROR)
    return any(each.object not in known or rules[each.rule].hook("scope") for each in errors)


def _run_rules(scope: Scope, rules: Mapping[str, Rule]) -> list[Raised]:
    runner = _Runner(scope, rules)
    subjects = [_Subject(each.manifest.declaration, each.pod.refusals, each) for each in scope.workloads]
    subjects += (_Subject(each, each.refusals, None) for each in scope.declarations)
    raised: list[Raised] = []
    for start in range(0, len(subjects), _SUBJECTS_PER_BATCH):
        raised += runner.check(subjects[start : start + _SUBJECTS_PER_BATCH])
    for rule, hook, context in runner.hooks("scope"):
        for problem in hook(scope, context):
            subject = problem.workload.manifest.declaration if problem.workload else problem.declaration
            raised.append(raise_problem(rule, problem, scope.id, subject, problem.workload))
    return raised


def run_joint_rules(scopes: Sequence[Scope], rules: Mapping[str, Mapping[str, Rule]]) -> list[list[Raised]]:
    """Runs the rules that look at several scopes at once. `rules` has the rules of each target.

    Returns each scope's findings. One belongs to the scope that has its declaration, or else to the target's first.
    """
    raised: dict[ScopeId, list[Raised]] = {scope.id: [] for scope in scopes}
    targets: dict[str, list[Scope]] = defaultdict(list)
    for scope in scopes:
        if not scope.id.is_cluster:  # that is all that its cluster gets
            targets[scope.id.target].append(scope)
    for target, members in ((target, members) for target, members in targets.items() if len(members) > 1):
        homes = {id(declaration): scope.id for scope in members for declaration in scope.declarations}
        for rule in rules[target].values():
            for problem in hook(members) if (hook := rule.hook("scopes")) else ():
                home = homes.get(id(problem.declaration), members[0].id)
                raised[home].append(raise_problem(rule, problem, home, problem.declaration, None))
    return [raised[scope.id] for scope in scopes]


def run_change_rules(
    scope: Scope, pairs: Iterable[tuple[Workload, Workload]], rules: Mapping[str, Rule]
) -> list[Raised]:
    """Runs the rules of --since. Each pair is a workload as it was and as it is."""
    hooks = list(_Runner(scope, rules).hooks("change"))
    found = [
        (raise_problem(rule, problem, scope.id, after.manifest.declaration, after), after.pod.may_be_changed_by)
        for before, after in pairs
        if before.admitted and after.admitted
        for rule, hook, context in hooks
        for problem in hook(before, after, context)
    ]
    return [each._replace(finding=as_doubtful(each.finding)) if doubts else each for each, doubts in found]


class _Runner:
    def __init__(self, scope: Scope, rules: Mapping[str, Rule]) -> None:
        self._scope, self._rules = scope, rules
        pools = pool_finder(scope.node_pools, scope.workloads)
        self._context = RuleContext(
            scope, options={}, nodes=NodeFinder(scope.nodes), pools=pools, runtimes=RuntimeFinder(scope)
        )
        self._for_refusals = {rule.id: (rule, hook, context) for rule, hook, context in self.hooks("refusal")}
        self._for_objects = list(self.hooks("object"))
        self._for_workloads = [entry for entry in self.hooks("workload") if entry[0].applies_to(scope)]

    def hooks(self, subject: str) -> Iterator[tuple[Rule, Hook, RuleContext]]:
        for rule in self._rules.values():
            if hook := rule.hook(subject):
                options = {name: option.parse() for name, option in rule.options.items()}
                yield rule, hook, self._context._replace(options=options)

    def check(self, subjects: Sequence[_Subject]) -> Iterator[Raised]:
        """Yields the findings subject by subject."""
        found: dict[int, list[tuple[Rule, Problem]]] = defaultdict(list)
        for rule, hook, context in self._for_objects:
            for index, subject in enumerate(subjects):
                for problem in hook(subject.declaration, context):
                    found[index].append((rule, problem))
        for index, subject in enumerate(subjects):
            for refusal in subject.refusals + subject.workload.pod.ignored if subject.workload else subject.refusals:
                if refusal.fault in self._for_refusals:
                    rule, hook, context = self._for_refusals[refusal.fault]
                    found[index] += [(rule, problem) for problem in hook(refusal, subject.declaration.ref, context)]
        # A pod that is refused never runs, so nothing that would follow from it is said.
        admitted = [(index, it.workload) for index, it in enumerate(subjects) if it.workload and not it.refusals]
        for rule, hook, context in self._for_workloads:
            for index, workload in admitted:
                for problem in hook(workload, context):
                    found[index].append((rule, problem))
        for index in sorted(found):
            yield from self._raise(found[index], subjects[index].declaration, subjects[index].workload)

    def _raise(
        self, found: list[tuple[Rule, Problem]], declaration: Declaration, workload: Workload | None
    ) -> list[Raised]:
        replaced = {(other, problem.container) for rule, problem in found for other in rule.replaces}
        if workload and workload.manifest.operator:
            replaced |= repeated_by_copies(found, workload.manifest.operator)
            if self._scope.chart_defaults:
                found = [(rule, in_chart_defaults(problem, rule, workload)) for rule, problem in found]
        return [
            raise_problem(rule, problem, self._scope.id, declaration, workload)
            for rule, problem in found
            if (rule.id, None) not in replaced and (rule.id, problem.container) not in replaced
        ]


def raise_problem(
    rule: Rule, problem: Problem, scope: ScopeId, declaration: Declaration | None, workload: Workload | None
) -> Raised:
    is_admitted = workload is not None and workload.admitted
    if workload and workload.manifest.operator:
        problem = with_operator(problem, rule, workload.manifest.operator)
    if workload and workload.pod.may_be_changed_by:
        problem = with_doubts(problem, rule, workload.pod)
    finding = Finding(
        rule=rule.id,
        severity=rule.severity_of(problem),
        message=problem.message,
        help=problem.help,
        at=problem.at,
        related=problem.related,
        notes=problem.notes,
        scope=scope,
        object=declaration.ref if declaration else None,
        container=problem.container,
        field=problem.field,
        about=problem.about,
        qos=workload.qos if workload and is_admitted else None,
        oom_score_adj=workload.oom_score_adj if workload and is_admitted else None,
        fix=problem.fix,
        rests_on=tuple([value.span for value in problem.rests_on]),
        excess=problem.excess,
    )
    return Raised(finding=finding, annotations=declaration.suppressions if declaration else (), missing=problem.missing)
