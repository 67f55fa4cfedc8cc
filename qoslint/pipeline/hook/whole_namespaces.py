"""Finds the policy files that come, go or move with their namespace, as when an application's folder is deleted.

Any other change to a policy may matter to whatever did not render, so the hook then lists all of that.
"""

import os

from qoslint.model.policy import Namespace, Policy
from qoslint.pipeline.hook.commit import Commit
from qoslint.pipeline.hook.plain_files import read_policies
from qoslint.pipeline.run import Run
from qoslint.system.files import is_within


def find_whole_namespace_files(run: Run, commit: Commit) -> frozenset[str]:
    """Returns the files of each deleted folder that held a Namespace, their moved copies, and new Namespaces."""
    workspace, manifests, before = run.workspace, commit.manifests, commit.earlier_manifests()
    deleted = {path: data for path, data in before.items() if not workspace.exists(path)}
    added = {
        path: workspace.read_if_there(path) for path in manifests if path not in before and workspace.is_file(path)
    }

    def policies_beside_namespace(path: str, data: bytes) -> list[Policy]:
        policies = read_policies(data, path, run.read_options) if b"Namespace" in data else []
        return policies if any(isinstance(each, Namespace) for each in policies) else []

    holders = (os.path.dirname(path) or "." for path, data in deleted.items() if policies_beside_namespace(path, data))
    folders = {above for each in holders for above in workspace.folders_up_from(each) if not workspace.exists(above)}
    gone = {path for path in deleted if any(is_within(path, folder) for folder in folders)}
    texts = {deleted[path] for path in gone}
    moved = {path for path, data in added.items() if data in texts}
    new = {path for path, data in added.items() if set(map(type, policies_beside_namespace(path, data))) == {Namespace}}
    return frozenset(gone | moved | new)
