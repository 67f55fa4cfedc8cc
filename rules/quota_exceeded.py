"""A namespace's replicas together need more than a ResourceQuota allows.

## Why it matters
Everything applies, and pods are created until the quota is full. The rest are refused, and their workloads never
become ready.

It is a warning when the replicas fit, but an autoscaler's maximum or the surge of one rolling update does not. A
DaemonSet counts as one pod until the nodes are known.
`qoslint explain --totals` shows the same figures for every quota, and under `--since` or `--baseline` a quota
that is exceeded further than before is a new finding.

Files that define one workload are held to the quota one at a time. Charts, Kustomize roots and plain files that
exceed it only together, or exceed one that another of them defines, give a warning, since they may go to
different clusters.

It is also a warning when the replicas no longer fit once a VerticalPodAutoscaler has raised them to its `minAllowed`.
A limit keeps its ratio to the request, so it grows too.

Storage counts too: PersistentVolumeClaims, and a StatefulSet's `volumeClaimTemplates` or an ephemeral volume once
for each replica. Claims that are in the cluster already are left out, since they may be these very ones.

## Fails
```yaml
apiVersion: v1
kind: ResourceQuota
metadata: {name: budget}
spec:
  hard: {requests.memory: 4Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: web
          resources:
            requests: {memory: 2Gi}
```

## Passes
```yaml
apiVersion: v1
kind: ResourceQuota
metadata: {name: budget}
spec:
  hard: {requests.memory: 8Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: web
          resources:
            requests: {memory: 2Gi}
```

## When to ignore it
The workloads never run at the same time, or the quota is meant to cap the autoscaler.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from qoslint.rule import (
    Booking,
    Combination,
    Label,
    Problem,
    Quota,
    QuotaAccount,
    Replicas,
    RuleContext,
    Scope,
    Severity,
    Span,
    Workload,
    at_min_allowed,
    booked_workloads,
    booking_notes,
    charge,
    charged_claims,
    charged_resource,
    combinations,
    counted,
    largest_min_allowed,
    listed_briefly,
    own_quotas,
    quota_accounts,
    shared_accounts,
    show_at_least,
    show_total,
    split_by_namespace,
    storage_bounds,
    values_of,
    worst_problems,
)

SEVERITY = Severity.ERROR


class _Demand(NamedTuple):
    """What the namespace needs of one quota key, in one situation."""

    total: int
    workload: Workload  # the one that adds most
    at: Label
    situation: str
    consequence: str


def applies(scope: Scope) -> bool:
    return Quota in scope.policy_kinds


def check_scope(scope: Scope, context: RuleContext) -> Iterator[Problem]:
    charged = (each for each in split_by_namespace([scope]) if _is_charged(each[0]))
    deployed = (each for namespace in charged for each in combinations(namespace))
    yield from worst_problems((each, problem) for each in deployed for problem in _check_quotas(each.scopes[0]))


def _is_charged(scope: Scope) -> bool:
    """Whether a quota counts anything in it. Only then is it worth working out which files are alternatives."""
    return any(each.pod.quotas for each in scope.workloads) or any(each.quotas for each in scope.claims)


def _check_quotas(scope: Scope) -> Iterator[Problem]:
    accounts = {(each.quota.ref, each.quota.span): each for each in quota_accounts(booked_workloads([scope]))}
    for quota in (quota for claim in scope.claims for quota in claim.quotas):
        accounts.setdefault((quota.ref, quota.span), QuotaAccount(quota=quota, pods=[]))
    for account in accounts.values():
        problems = [
            _check_pods(account),
            _check_min_allowed(account),
            *(_check_claims(account, key, scope) for key in storage_bounds(account.quota)),
        ]
        # One finding for each quota: the worst.
        yield from sorted(filter(None, problems), key=lambda problem: problem.severity is not None)[:1]


def check_scopes(scopes: Sequence[Scope]) -> Iterator[Problem]:
    declarations = {each.span: each for scope in scopes for each in scope.declarations}
    for namespace in split_by_namespace(scopes):
        defaults: dict[Span, dict[str, int]] = {}
        for combination in combinations(namespace) if len(namespace) > 1 else ():
            for account in shared_accounts(combination.scopes):
                quota, problem = account.quota, _check_sum(account, combination)
                if problem is None or _is_for_its_own_pods(quota, combination):
                    continue
                # Values that add nothing to a sum which is too large already are not a second cause.
                if any(milli > defaults.get(quota.span, {}).get(key, 0) for key, milli in problem.excess):
                    yield problem._replace(declaration=declarations.get(quota.span))
                if not combination.environment:
                    defaults[quota.span] = dict(problem.excess)


def _is_for_its_own_pods(quota: Quota, combination: Combination) -> bool:
    """Whether a chart or root brings it for its own pods, and shares the namespace only since none was given."""
    return quota.ref.namespace == "default" and any(
        scope.workloads and not scope.id.target and any(each.span == quota.span for each in own_quotas(scope))
        for scope in combination.scopes
    )


def _is_held_to(quota: Quota, scope: Scope) -> bool:
    charged = (*(each.pod.quotas for each in scope.workloads), *(each.quotas for each in scope.claims))
    return any(each.ref == quota.ref for quotas in charged for each in quotas)


def _shares(account: QuotaAccount, key: str, scopes: Sequence[Scope]) -> Counter[str]:
    """Says how much of one key of the quota each scope needs."""
    if key in storage_bounds(account.quota):
        costs = [(each.scope, each.cost(key)) for each in charged_claims(account, scopes)]
    else:
        costs = [(each.workload.scope, each.now * charge(key, each.workload.pod)) for each in account.pods]
    shares: Counter[str] = Counter()
    for scope, cost in costs:
        shares[scope.label] += cost
    return +shares


def _check_sum(account: QuotaAccount, combination: Combination) -> Problem | None:
    """Reports a quota that the scopes exceed together, unless one that is held to it exceeds it alone."""
    quota, bookings = account.quota, account.bookings()
    # What other pods leave of each key. Claims in the cluster may be these very ones, so they are left out.
    room = {key: quota.hard[key].milli - each.other_pods for key, each in bookings.items()}
    room |= {key: hard.milli for key, hard in storage_bounds(quota).items()}
    shares = {key: _shares(account, key, combination.scopes) for key in room}
    over = [key for key in room if shares[key].total() > max(room[key], 0)]
    held = [scope.id.label for scope in combination.scopes if over and _is_held_to(quota, scope)]
    keys = [key for key in over if max((shares[key][label] for label in held), default=0) <= room[key]]
    if not keys:
        return None
    key, hard, parts = keys[0], quota.hard[keys[0]], shares[keys[0]].most_common()
    needed, used = shares[key].total(), hard.milli - room[key]
    others = f", {show_total(key, used)} of which other pods use" if used else ""
    sizes = listed_briefly([f"{show_total(key, milli)} for {name}" for name, milli in parts])
    names = [name for name, _ in parts]
    who = f"together, {listed_briefly(names)} need" if len(names) > 1 else f"{names[0]} needs"
    return Problem(
        message=f"{who} {show_total(key, needed)} of {key}, but {quota.ref} allows {hard}{others}; "
        f"if they go to one cluster, some {'pods' if key in bookings else 'claims'} are refused",
        at=hard.span.labelled("the quota"),
        help=f"raise the quota to {show_at_least(key, needed + used)} or more, or ask for less; "
        "if they go to different clusters, give each a target in the config",
        field=f"together.{combination.environment}".rstrip("."),
        notes=(f"that is {sizes}", *(booking_notes(key, bookings[key], account.pods) if key in bookings else ())),
        severity=Severity.WARNING,
        rests_on=(hard,),
        about=quota.ref,
        excess=tuple((each, shares[each].total() - room[each]) for each in keys),
    )


def _check_pods(account: QuotaAccount) -> Problem | None:
    bookings = account.bookings()
    # Other pods may fill the quota by themselves, which is no fault of these workloads.
    over = {key: each for key, each in bookings.items() if each.peak > max(each.available or 0, each.other_pods)}
    full = {key: each for key, each in over.items() if each.is_over}
    if not (worst := full or over):
        return None
    excess = ((key, (each.now if full else each.peak) - (each.available or 0)) for key, each in worst.items())
    problem = _describe(account, *next(iter(worst.items())))
    return problem._replace(severity=None if full else Severity.WARNING, excess=tuple(excess))


def _describe(account: QuotaAccount, key: str, booking: Booking) -> Problem:
    quota, hard, used = account.quota, account.quota.hard[key], booking.other_pods
    costs = [(each, cost) for each in account.pods if (cost := charge(key, each.workload.pod))]
    demand = next(each for each in _demands(costs, key, booking) if each.total > hard.milli)
    resource = (charged_resource(key) or (key, key))[1]
    others = f", {show_total(key, used)} of which other pods use" if used else ""
    return Problem(
        message=f"{demand.situation} {show_total(key, demand.total - used)} of {key}, but {quota.ref} allows "
        f"{hard}{others}; {demand.consequence}",
        at=demand.at,
        help=f"raise the quota to {show_at_least(key, demand.total)} or more, or ask for less",
        related=(hard.span.labelled("the quota"),),
        notes=booking_notes(key, booking, account.pods),
        rests_on=(hard, *(value for each, _ in costs for value in values_of(each.workload, resource))),
        workload=demand.workload,
        about=quota.ref,
    )


def _demands(costs: list[tuple[Replicas, int]], key: str, booking: Booking) -> Iterator[_Demand]:
    """Yields each situation, from the steady state to the worst case."""
    pods, cost = max(costs, key=lambda entry: entry[1] * entry[0].now)
    at = pods.workload.manifest.scale.span.labelled(f"{counted(pods.now, 'pod')} at {show_total(key, cost)} each")
    yield _Demand(booking.now, pods.workload, at, situation="the replicas need", consequence="some pods are refused")
    pods, _ = max(costs, key=lambda entry: entry[1] * entry[0].surge)
    yield _rollout(booking.rollout, pods.workload, "a rollout needs", replicas=pods.now, surge=pods.surge)
    pods, cost = max(costs, key=lambda entry: entry[1] * (entry[0].most - entry[0].now))
    workload = pods.workload
    span = workload.autoscaler.maximum.span if workload.autoscaler else workload.manifest.scale.span
    yield _Demand(
        total=booking.maximum,
        workload=workload,
        at=span.labelled(f"up to {counted(pods.most, 'pod')} at {show_total(key, cost)} each"),
        situation="at full scale the replicas need",
        consequence="scaling stops short of its maximum",
    )
    pods, _ = max(costs, key=lambda entry: entry[1] * entry[0].surge_at_most)
    situation = "a rollout at full scale needs"
    yield _rollout(booking.peak, pods.workload, situation, replicas=pods.most, surge=pods.surge_at_most)


def _rollout(total: int, workload: Workload, situation: str, *, replicas: int, surge: int) -> _Demand:
    scale = workload.manifest.scale
    may_stall = not scale.unavailable.of(replicas, round_up=False)
    return _Demand(
        total=total,
        workload=workload,
        at=scale.span.labelled(f"a rollout adds {counted(surge, 'pod')} to {replicas:,}"),
        situation=situation,
        consequence="the rollout can stall" if may_stall else "the rollout slows down",
    )


def _check_min_allowed(account: QuotaAccount) -> Problem | None:
    if not any(each.workload.vertical_autoscaler for each in account.pods):
        return None
    resized = [each._replace(workload=at_min_allowed(each.workload)) for each in account.pods]
    for key, booking in account._replace(pods=resized).bookings().items():
        resource, hard = (charged_resource(key) or (key, key))[1], account.quota.hard[key]
        raised = [(pods, least) for pods in account.pods if (least := largest_min_allowed(pods.workload, resource))]
        if not raised or booking.now <= max(hard.milli, booking.other_pods):
            continue
        pods, least = max(raised, key=lambda entry: entry[0].now * entry[1].milli)
        return Problem(
            message=f"at their VerticalPodAutoscaler's minimum the replicas need {show_total(key, booking.now)} "
            f"of {key}, but {account.quota.ref} allows {hard}; some pods are refused once it resizes them",
            at=least.labelled(f"the least {resource} request that it sets"),
            help=f"raise the quota to {show_at_least(key, booking.now)} or more, or lower minAllowed",
            related=(hard.span.labelled("the quota"),),
            notes=("a limit keeps its ratio to the request",) if key.startswith("limits.") else (),
            severity=Severity.WARNING,
            rests_on=(hard, least, *(value for each in account.pods for value in values_of(each.workload, resource))),
            workload=pods.workload,
            about=account.quota.ref,
            excess=((key, booking.now - hard.milli),),
        )
    return None


def _check_claims(account: QuotaAccount, key: str, scope: Scope) -> Problem | None:
    quota, hard = account.quota, account.quota.hard[key]
    for at_maximum in (False, True):
        parts = charged_claims(account, [scope], at_maximum=at_maximum)
        if (total := sum(each.cost(key) for each in parts)) <= hard.milli:
            continue
        largest = max(parts, key=lambda each: each.cost(key))
        size = largest.claim.storage
        situation = "at full scale the claims need" if at_maximum else "the claims need"
        return Problem(
            message=f"{situation} {show_total(key, total)} of {key}, but {quota.ref} allows {hard}; "
            "some are refused, and their pods never start",
            at=size.labelled(f"the largest part: {counted(largest.count, 'claim')} of {size}"),
            help=f"raise the quota to {show_at_least(key, total)} or more, or claim less",
            related=(hard.span.labelled("the quota"),),
            severity=Severity.WARNING if at_maximum else None,
            rests_on=(hard, *(each.claim.storage for each in parts)),
            declaration=largest.declaration,
            about=quota.ref,
            excess=((key, total - hard.milli),),
        )
    return None
