"""Says what an Application or an ApplicationSet deploys."""

from qoslint.model.scope import Gap
from qoslint.sources.argocd.applications import follow_application
from qoslint.sources.clusters.deployments import Deployment, Walk
from qoslint.sources.clusters.objects import FoundObject


def follow(found: FoundObject, walk: Walk) -> list[Deployment | Gap]:
    if found.kind == "Application":
        return follow_application(found, walk)
    from qoslint.sources.argocd.application_sets import follow_application_set

    return follow_application_set(found, walk)
