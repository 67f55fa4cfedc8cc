"""Gives a set of parameters for each matching cluster. It mirrors ClusterGenerator.GenerateParams."""

from typing import NamedTuple

from qoslint.config.settings import ArgoCluster
from qoslint.model.scope import Gap
from qoslint.model.spelling import listed_briefly
from qoslint.sources.gitops import selectors
from qoslint.sources.gitops.argocd.installation import find_clusters
from qoslint.sources.gitops.argocd.templates import ApplicationTemplates, Parameters, normalize
from qoslint.sources.gitops.deployments import Walk
from qoslint.sources.gitops.errors import FOLDER_BY_ITSELF, NotFollowedError
from qoslint.sources.gitops.objects import FoundObject
from qoslint.sources.mixed_trees import Mixed, flatten
from qoslint.sources.placed import Placed

_OWN = ArgoCluster(name="in-cluster", server="https://kubernetes.default.svc", labels={}, annotations={})
_DECLARE = "under `argocd-clusters` in the config"


class ClusterGenerator(NamedTuple):
    owner: FoundObject
    walk: Walk
    templates: ApplicationTemplates
    gaps: list[Gap]
    remarks: list[str]

    def generate(self, generator: Mixed, inherited: Parameters) -> list[Parameters]:
        selector, source = generator.at("selector"), generator.source
        chosen = [each for each in self._known(source) if selectors.selects(selector, each.labels)]
        if selectors.is_empty(selector) and all(each.server != _OWN.server for each in chosen):
            chosen.append(_OWN)
        sets = self.templates.add_values([self._describe(each, source) for each in chosen], generator, inherited)
        if generator.at("flatList").data is True:
            return [{"clusters": Mixed([Mixed(dict(each), source) for each in sets], source)}]
        return sets

    def _known(self, at: Placed) -> list[ArgoCluster]:
        clusters, unreadable = find_clusters(self.owner, self.walk)
        if not clusters:
            reason = "has a `clusters` generator, and no cluster is known"
            raise NotFollowedError(reason, at, note=FOLDER_BY_ITSELF, step=f"declare the clusters {_DECLARE}")
        if unreadable:
            reason = f"may deploy to the cluster of the Secret {listed_briefly(unreadable)}, which cannot be told"
            self.gaps.append(self.owner.gap(f"{reason} from the repository", at, step=f"declare it {_DECLARE}"))
        if not self.walk.request.target.argocd_clusters:
            names = listed_briefly([each.name for each in clusters])
            self.remarks.append(f"Argo CD was taken to know only {names}; declare any other cluster {_DECLARE}")
        return clusters

    def _describe(self, cluster: ArgoCluster, source: Placed) -> Parameters:
        # The project is among the Secret's contents, and does not decide what is deployed.
        texts = {
            "name": cluster.name,
            "nameNormalized": normalize(cluster.name),
            "server": cluster.server,
            "project": "",
        }
        parameters = {key: Mixed.computed(text, source) for key, text in texts.items()}
        metadata = {
            field: Mixed({key: Mixed.computed(text, source) for key, text in pairs.items()}, source)
            for field, pairs in (("labels", cluster.labels), ("annotations", cluster.annotations))
            if pairs
        }
        parameters["metadata"] = Mixed(metadata, source)
        return parameters if self.templates.is_go else dict(flatten(parameters))
