"""What managed Kubernetes services hold back from a node's capacity. Amounts are thousandths."""

from collections.abc import Sequence

from qoslint.model.quantity import GI, MI, ONE

PROVIDERS = ("eks", "aks", "gke")
# How their names start. GKE keeps a quota for the system-critical classes in these.
GKE_OWN_NAMESPACES = ("kube-system", "gke-", "gmp-")
EVICTION_THRESHOLD = 100 * MI

# The width of each tier, and the part of it that is reserved, in ten-thousandths.
_CPU_TIERS = ((ONE, 600), (ONE, 100), (2 * ONE, 50), (None, 25))
_GKE_MEMORY_TIERS = ((4 * GI, 2500), (4 * GI, 2000), (8 * GI, 1000), (112 * GI, 600), (None, 200))
# 60m, 100m, 140m, 180m, 260m, 420m and 740m at 1, 2, 4, 8, 16, 32 and 64 cores.
_AKS_CPU_TIERS = ((ONE, 600), (ONE, 400), (2 * ONE, 200), (None, 100))


def reserved_cpu(provider: str, capacity: int) -> int:
    return _reserve_by_tier(capacity, _AKS_CPU_TIERS if provider == "aks" else _CPU_TIERS)


def reserved_memory(provider: str, capacity: int, max_pods: int) -> int:
    """The memory that the kubelet reserves, plus the eviction threshold."""
    if provider == "eks":
        reserved = (11 * max_pods + 255) * MI
    elif provider == "aks":
        reserved = min((20 * max_pods + 50) * MI, capacity // 4)
    else:
        reserved = 255 * MI if capacity < GI else _reserve_by_tier(capacity, _GKE_MEMORY_TIERS)
    return -(-reserved // MI) * MI + EVICTION_THRESHOLD


def _reserve_by_tier(amount: int, tiers: Sequence[tuple[int | None, int]]) -> int:
    reserved = 0
    for width, part in tiers:
        inside = amount if width is None else min(amount, width)
        reserved, amount = reserved + inside * part, amount - inside
    return reserved // 10_000
