"""Lists the PersistentVolumeClaims that count against a quota: those written out, and those made from templates."""

from collections.abc import Collection, Iterator, Sequence

from qoslint.kube.booking import QuotaAccount
from qoslint.kube.combinations import quotas_in
from qoslint.kube.storage import charge_claim
from qoslint.model.objects import Declaration
from qoslint.model.policy import Quota
from qoslint.model.record import Record
from qoslint.model.scope import Scope
from qoslint.model.scope_id import ScopeId
from qoslint.model.volumes import Claim, ClaimObject
from qoslint.model.workload import Workload


class Claims(Record):
    """One claim, or all that are made from one template."""

    claim: Claim
    count: int
    declaration: Declaration
    scope: ScopeId

    def cost(self, key: str) -> int:
        return self.count * charge_claim(key, self.claim)


def charged_claims(account: QuotaAccount, scopes: Sequence[Scope], *, at_maximum: bool = False) -> list[Claims]:
    """A claim that several scopes define counts once."""
    written = {
        each.claim.name: Claims(each.claim, 1, each.declaration, scope.id)
        for scope in scopes
        for each in _charged_to(account.quota, scope)
    }
    made = [
        Claims(
            claim=template,
            count=_count_made(template, pods.workload, pods.most if at_maximum else pods.now, written),
            declaration=pods.workload.manifest.declaration,
            scope=pods.workload.scope,
        )
        for pods in account.pods
        for template in pods.workload.manifest.pod.claims
    ]
    return [*written.values(), *made]


def _charged_to(quota: Quota, scope: Scope) -> Iterator[ClaimObject]:
    """The scope has only claims of the quota's namespace. If it was resolved without the quota, they all count."""
    is_known = any(each.ref == quota.ref for each in quotas_in(scope))
    for each in scope.claims:
        if any(it.span == quota.span for it in each.quotas) if is_known else not each.declaration.refusals:
            yield each


def _count_made(template: Claim, workload: Workload, pods: int, written: Collection[str]) -> int:
    """A StatefulSet adopts a claim that is written out under the right name."""
    prefix = f"{template.name}-{workload.ref.name}-"
    ordinals = (name.removeprefix(prefix) for name in written if name.startswith(prefix))
    return pods - sum(each.isdecimal() and len(each) < 10 and int(each) < pods for each in ordinals)
