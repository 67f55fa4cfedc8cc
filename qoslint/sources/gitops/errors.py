"""Why a source or a generator could not be followed."""

from qoslint.model.scope import Gap
from qoslint.sources.gitops.objects import FoundObject
from qoslint.sources.placed import Placed

# The summary counts the workloads of such a folder, so the reader could take them to be checked as deployed.
FOLDER_BY_ITSELF = "any local folder it deploys is checked only by itself, without the cluster's namespace and policies"


class NotFollowedError(Exception):
    """The reason follows the object's kind and name. It is fatal if the tool fails too, or if a limit was passed."""

    def __init__(
        self, reason: str, at: Placed | None = None, *, fatal: bool = False, note: str = "", step: str = ""
    ) -> None:
        super().__init__(reason)
        self.at, self.fatal, self.note, self.step = at, fatal, note, step

    def as_gap(self, owner: FoundObject) -> Gap:
        return owner.gap(str(self), self.at, fatal=self.fatal, step=self.step).with_note(self.note)
