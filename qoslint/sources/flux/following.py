"""Says what a Flux Kustomization or a HelmRelease deploys."""

from qoslint.model.scope import Gap
from qoslint.sources.clusters.deployments import Deployment, Walk
from qoslint.sources.clusters.objects import FoundObject
from qoslint.sources.flux.kustomizations import follow_kustomization
from qoslint.sources.flux.releases import follow_release
from qoslint.sources.remote.urls import UnavailableError


def follow(found: FoundObject, walk: Walk) -> list[Deployment | Gap]:
    try:
        return [follow_release(found, walk) if found.kind == "HelmRelease" else follow_kustomization(found, walk)]
    except UnavailableError as error:
        return [found.unavailable(error)]
