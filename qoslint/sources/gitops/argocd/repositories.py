"""Reads the files of a repository that an Application or a generator names, and nothing outside it."""

import os
from collections.abc import Callable, Sequence

from qoslint.model.record import Record
from qoslint.model.scope import STEP_FOR_A_PATCH, Trace
from qoslint.model.spelling import excerpted
from qoslint.read.comments import read_comments
from qoslint.read.placeholders import has_placeholder
from qoslint.sources.gitops.deployments import Applied, Deployment, Walk
from qoslint.sources.gitops.errors import NotFollowedError
from qoslint.sources.placed import Placed
from qoslint.sources.remote.copies import Copy
from qoslint.sources.remote.urls import UnavailableError
from qoslint.syntax.documents import first_document
from qoslint.syntax.encoding import Undecodable, decode
from qoslint.system.files import UnreadableError, shown
from qoslint.workspace.confined import Confined
from qoslint.workspace.patterns import Patterns
from qoslint.workspace.walk import walk as walk_folder


class SourceRepository(Record):
    copy: Copy
    workspace: Confined

    def join(self, *paths: str) -> str:
        """Returns a path of the repository as reports show it."""
        return shown(os.path.join(self.copy.path, *(each.lstrip("/").replace("\0", "?") for each in paths)))

    def list_files(
        self, folder: str = "", wanted: Callable[[str], bool] = bool, excluded: Sequence[Patterns] = ()
    ) -> list[str]:
        """Lists the files below a folder, with paths that start there. What git ignores never reaches Argo CD."""
        start = self.join(folder)
        files = walk_folder(self.workspace, start, wanted, excluded).files
        return [os.path.relpath(path, start).replace(os.sep, "/") for path in files]

    def read(self, path: str, at: Placed) -> bytes:
        try:
            if self.workspace.allows(path) and not self.workspace.is_file(path):
                raise self.missing(f"names {excerpted(at.string() or path, 200)}, which is no file", at)
            return self.workspace.read(path)
        except UnreadableError as error:
            reason = f"names {excerpted(at.string() or path, 200)}, which cannot be read: {error}"
            raise NotFollowedError(reason, at, fatal=True) from None

    def read_text(self, path: str, at: Placed) -> str:
        try:
            return decode(self.read(path, at))
        except Undecodable as error:
            raise NotFollowedError(f"reads {path}:{error.line}: {error.message}", at, fatal=True) from None

    def read_yaml(self, path: str, at: Placed) -> Placed | None:
        """Returns a file's first document, or None if it is empty."""
        text = self.read_text(path, at)
        document = first_document(text)
        if error := document.error:
            raise NotFollowedError(f"reads {path}:{error.line}, which is not YAML: {error.message}", at, fatal=True)
        return document.root and Placed(node=document.root, path=path, text=text, read=self.workspace.text)

    def missing(self, reason: str, at: Placed, note: str = "") -> NotFollowedError:
        """A copy that only stands in for the revision may lack what the revision has, which is then no fault."""
        notes = "; ".join(filter(None, (note, self.copy.remark)))
        return NotFollowedError(reason, at, fatal=not self.copy.remark, note=notes)


def open_copy(copy: Copy, walk: Walk) -> SourceRepository:
    return SourceRepository(copy=copy, workspace=walk.remotes.confine(copy.root))


def find_repository(source: Placed, revision: str, walk: Walk, wanted_folder: str = "") -> SourceRepository:
    """Finds the git repository at a source's or a generator's `repoURL`, or raises UnavailableError.

    If this repository has `wanted_folder` too, it may be a fork or a copy of that one, and the error says so.
    """
    url = read_url(source, revision)
    try:
        return open_copy(walk.remotes.find_repository(url, revision, source.string("tagPrefix")), walk)
    except UnavailableError as error:
        folder = wanted_folder.strip("./")
        if error.download and folder and walk.request.workspace.is_folder(os.path.join(walk.root, folder)):
            step = f"{error.step}; if it is this repository, say so under `sources` in the config"
            raise UnavailableError(error.reason, download=error.download, step=step) from None
        raise


def also_reading(deployment: Deployment, files: Sequence[Placed]) -> Deployment:
    """Adds files that went into the deploying object itself. A finding may be traced there, and suppressed there."""
    texts = {each.path: each.text for each in files}
    comments = tuple(comment for path, text in texts.items() for comment in read_comments(text, path))

    def add_comments(applied: Applied) -> Applied:
        def trace() -> Trace:
            own = applied.part.trace() if applied.part.trace else Trace(move=lambda span: span)
            return own._replace(comments=own.comments + comments)

        return applied._replace(part=applied.part._replace(trace=trace)) if comments else applied

    return deployment._replace(inputs=[*deployment.inputs, *texts]).then(add_comments)


def read_url(source: Placed, revision: str) -> str:
    url = source.string("repoURL").strip()
    if not url:
        raise NotFollowedError("names no repoURL, so it may be a patch", step=STEP_FOR_A_PATCH)
    if has_placeholder(url + revision + source.string("path") + source.string("chart")):
        raise NotFollowedError("has a placeholder in the address, path or revision of its source")
    return url
