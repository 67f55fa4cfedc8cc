"""What comes of an error that Kyverno has too. Whatever qoslint merely cannot evaluate is a CannotEvaluateError."""

from qoslint.model.policy import AdmissionPolicy
from qoslint.model.span import Span
from qoslint.policies.engine import CannotTell, Refused
from qoslint.policies.expressions import ExpressionFailedError, Expressions
from qoslint.policies.values import mapping, text


class RuleError(Exception):
    """A rule cannot be applied, as when a variable names a key that is absent."""

    def __init__(self, reason: str, span: Span) -> None:
        super().__init__(reason)
        self.span = span

    def answer(self, policy: AdmissionPolicy) -> Refused | None:
        message = f"{self}, and with `failurePolicy: Fail` an error is a refusal"
        return Refused(message, self.span) if fails_closed(policy) else None


class StrictExpressions(Expressions):
    """Kyverno refuses a request if a validation in CEL has an error, whatever `failurePolicy` says."""

    def answer(self, failure: ExpressionFailedError) -> Refused | CannotTell | None:
        answer = super().answer(failure)
        if isinstance(answer, Refused):
            return answer._replace(message=f"{failure.error}, and an error is a refusal")
        return answer


def fails_closed(policy: AdmissionPolicy) -> bool:
    spec = mapping(policy.body, "spec")
    return (text(spec, "webhookConfiguration", "failurePolicy") or text(spec, "failurePolicy")) != "Ignore"
