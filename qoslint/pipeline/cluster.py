"""Gathers what exists already for one target."""

from qoslint.config.settings import Settings, Target
from qoslint.load.cluster import read_cluster_files
from qoslint.load.objects import Context
from qoslint.model.scope import Cluster


def cluster_for(target: Target, context: Context, settings: Settings) -> Cluster:
    return read_cluster_files(target.cluster_files, context, settings)
