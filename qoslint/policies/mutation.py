"""Runs the mutating steps of admission on one object, in the API server's order."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from qoslint.cel import CannotEvaluateError
from qoslint.model.policy import AdmissionPolicy
from qoslint.policies.engine import CannotTell, Changed, Refused, Request
from qoslint.policies.loading import LoadedPolicy
from qoslint.policies.secret_text import hide_what_is_computed
from qoslint.policies.subject import InvalidQuantityError, Subject
from qoslint.policies.values import count_values

T = TypeVar("T")
_STEPS_TO_ASK = 5
_STEPS_PER_VALUE = 3  # of a changed object
_MOST_ORDERS = 8


class Answer(NamedTuple):
    policy: AdmissionPolicy
    answer: Refused | CannotTell


class Plugins(NamedTuple):
    """What the server does to an object beside asking policies. To anything but a Pod, that is nothing."""

    built_in: Callable[[Subject], Subject] = lambda subject: subject  # LimitRanger, Priority and the like
    inject: Callable[[Subject], Subject] = lambda subject: subject
    set_defaults: Callable[[Subject], Subject] = lambda subject: subject  # after each change


class Mutated(NamedTuple):
    subject: Subject
    answers: list[Answer]  # at most one is a refusal, and it is the last
    changed_by: list[AdmissionPolicy]

    @property
    def refusal(self) -> Answer | None:
        return next((each for each in self.answers if isinstance(each.answer, Refused)), None)


def ask(policy: AdmissionPolicy, step: Callable[[Request], T], request: Request) -> T | CannotTell:
    try:
        request.budget.spend(_STEPS_TO_ASK)
        answer = step(request)
        hide_what_is_computed(policy, request, answer)
    except CannotEvaluateError as error:
        return CannotTell(str(error), policy.span)
    return answer


def mutate(
    subject: Subject, policies: Sequence[LoadedPolicy], request: Request, plugins: Plugins, kube_minor: int
) -> Mutated:
    """Policies run in no fixed order. If the order decides the outcome, that cannot be told."""
    policies = [each for each in policies if each.steps.mutations]

    def run(order: Sequence[LoadedPolicy]) -> _Run:
        return _Run(subject, request, plugins, kube_minor).in_order(order)

    first = run(policies)
    if len(policies) < 2 or not first.changed_by:
        return first.result()
    backwards = run(policies[::-1])
    involved = [each for each in policies if each.policy in (*first.answered, *backwards.answered)]
    for other in (backwards, *map(run, _rotations(involved))):
        if other.summary() != first.summary():
            names = sorted({each.ref.name for each in (*first.answered, *other.answered)})
            reason = f"what becomes of a pod depends on the order of {' and '.join(names[:3])}, which is not fixed"
            doubts = [Answer(each, CannotTell(reason, each.span)) for each in (*first.changed_by, *other.changed_by)]
            chosen = other.result() if first.result().refusal else first.result()
            return chosen._replace(answers=[*doubts, *chosen.answers])
    return first.result()


def _rotations(policies: list[LoadedPolicy]) -> Iterator[list[LoadedPolicy]]:
    """With the two orders that were tried already, these are all the orders of three policies."""
    for start in range(1, min(len(policies), _MOST_ORDERS // 2)) if len(policies) > 2 else ():
        rotated = policies[start:] + policies[:start]
        yield from (rotated, rotated[::-1])


class _RefusedError(Exception):
    pass


class _Run:
    def __init__(self, subject: Subject, request: Request, plugins: Plugins, kube_minor: int) -> None:
        self._subject, self._request, self._plugins, self._kube_minor = subject, request, plugins, kube_minor
        self._answers: list[Answer] = []
        self.changed_by: list[AdmissionPolicy] = []
        self.answered: list[AdmissionPolicy] = []

    def result(self) -> Mutated:
        return Mutated(self._subject, self._answers, self.changed_by)

    def summary(self) -> object:
        return None if self.result().refusal else self._subject.summary()

    def in_order(self, policies: Sequence[LoadedPolicy]) -> "_Run":
        """If anything changes the object, the whole chain runs once more. Mirrors the server's reinvoker."""
        native = [each for each in policies if not each.steps.is_webhook]
        webhooks = [each for each in policies if each.steps.is_webhook]
        try:
            self._subject = start = self._plugins.built_in(self._subject)
            invoked = [each for each in native if self._apply(each)]
            self._subject = self._plugins.inject(self._subject)
            self._call_webhook(webhooks)
            if self._subject is start:
                return self
            seen_by_webhooks = self._subject.object
            self._subject = self._plugins.built_in(self._subject)
            for each in (each for each in invoked if each.steps.is_reinvoked):
                self._apply(each)
            if self._subject.object != seen_by_webhooks:
                self._call_webhook([each for each in webhooks if each.steps.is_reinvoked])
        except _RefusedError:
            pass
        return self

    def _call_webhook(self, policies: Sequence[LoadedPolicy]) -> None:
        """They share one call, so the server fills in its defaults only after the last."""
        before = self._subject
        for each in policies:
            self._apply(each)
        if self._subject is not before:
            self._subject = self._plugins.set_defaults(self._subject)

    def _apply(self, loaded: LoadedPolicy) -> bool:
        """Returns whether the policy had anything to say."""
        policy, has_answered = loaded.policy, False
        for step in loaded.steps.mutations:
            answer = ask(policy, step, self._request._replace(object=self._subject.object))
            has_answered |= answer is not None
            if isinstance(answer, Changed):
                answer = self._accept(loaded, answer)
            if has_answered:
                self.answered.append(policy)
            if answer is not None:
                self._answers.append(Answer(policy, answer))
            if isinstance(answer, Refused):
                raise _RefusedError
        return has_answered

    def _accept(self, loaded: LoadedPolicy, change: Changed) -> Refused | CannotTell | None:
        policy = loaded.policy
        if change.object is self._subject.object:
            return None
        try:
            self._request.budget.spend(_STEPS_PER_VALUE * count_values(change.object))
            changed = self._subject.after(change, str(policy.ref), self._kube_minor)
        except InvalidQuantityError as error:
            return Refused(error.refusals[0].reason, change.span, invalid=error.refusals)
        except CannotEvaluateError as error:
            return CannotTell(str(error), change.span)
        if changed is not self._subject:
            self._subject = changed if loaded.steps.is_webhook else self._plugins.set_defaults(changed)
            self.changed_by.append(policy)
        return None
