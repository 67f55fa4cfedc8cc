"""Gathers what exists already for one target."""

from typing import TYPE_CHECKING

from qoslint.config.settings import Settings, Target
from qoslint.model.scope import Cluster, Contents, Part
from qoslint.read.objects import ReadOptions

if TYPE_CHECKING:
    from qoslint.cluster.live.cluster import LiveCluster


class Surroundings:
    """In two steps: the cluster's version and namespace decide how manifests are read, and those what to ask it."""

    def __init__(self, target: Target, context: ReadOptions, settings: Settings) -> None:
        self._target, self._settings = target, settings
        self._live: LiveCluster | None = settings.cluster or _connected(settings)
        self._files = self.outline = Cluster()
        if target.cluster_files or self._live:
            from qoslint.cluster.files import overlaid, read_cluster_files

            self._files = read_cluster_files(target.cluster_files, context, settings)
            self.outline = overlaid(self._live.outline, self._files) if self._live else self._files

    def around(self, parts: list[Part], context: ReadOptions) -> tuple[Cluster, list[Part]]:
        """The plain files' part gains the running workloads, and the account of what could not be seen."""
        cluster, (plain, *rendered) = self._files, parts
        if self._live or cluster.coverage:
            cluster, added = self._listed(Contents.joined(part.contents for part in parts), context)
            plain = plain._replace(contents=Contents.joined((added, plain.contents)))
        remarks = (*plain.remarks, *cluster.remarks)
        if not self._live and (self._settings.options.kubeconfig or self._settings.options.context):
            remarks += ("no cluster was read: --kubeconfig and --context take effect only with --live",)
        return cluster, [plain._replace(remarks=remarks), *rendered]

    def _listed(self, judged: Contents, context: ReadOptions) -> tuple[Cluster, Contents]:
        from qoslint.cluster.files import namespaces_of, overlaid, unknown_kinds

        cluster, added = self._files, Contents()
        if self._live:
            with self._live as live:
                if self._settings.options.running:
                    added = live.running(self._target.namespace, judged, context)
                    judged.extend(added)
                listed, unchecked = live.around(judged, context, self._settings.injectors)
            cluster = overlaid(listed, cluster)
            added.unchecked += unchecked
        if namespaces := namespaces_of(judged):
            added.unchecked += unknown_kinds(cluster, namespaces, has_nodes=bool(self._target.nodes))
        return cluster, added


def _connected(settings: Settings) -> "LiveCluster | None":
    options = settings.options
    if not options.live and not options.running:
        return None
    from qoslint.cluster.live.client import connect
    from qoslint.cluster.live.cluster import LiveCluster

    with connect(options.kubeconfig, options.context) as client:
        return LiveCluster(client)
