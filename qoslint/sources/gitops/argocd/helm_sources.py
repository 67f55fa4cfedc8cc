"""Turns a Helm source of an Application into a release."""

import posixpath
import re
from collections.abc import Iterator

from qoslint.model.secrets import without_url_credentials
from qoslint.model.spelling import excerpted
from qoslint.sources import globs
from qoslint.sources.charts.errors import ChartError
from qoslint.sources.charts.folders import File
from qoslint.sources.gitops.argocd.repositories import SourceRepository, find_repository
from qoslint.sources.gitops.argocd.sources import ApplicationSource, list_sources
from qoslint.sources.gitops.deployments import Deployment
from qoslint.sources.gitops.errors import NotFollowedError
from qoslint.sources.gitops.release_charts import load_chart
from qoslint.sources.gitops.release_values import SetFlag
from qoslint.sources.gitops.releases import DeployedRelease
from qoslint.sources.placed import Placed
from qoslint.sources.remote import urls
from qoslint.system.cache import is_cached


def deploy_chart(source: ApplicationSource) -> Deployment:
    helm, files = source.spec.at("helm"), _FileReader(source)
    settings = helm or source.spec._replace(node=source.spec.node._replace(value={}))
    value_files = _read_value_files(settings, files)
    inline = settings.at("valuesObject") or settings.at("values")  # Argo CD never merges the two
    parameters = [*_read_parameters(settings, source), *_read_file_parameters(settings, files)]
    release = DeployedRelease(
        chart=source.repository.copy._replace(path=source.folder),
        owner=source.application,
        walk=source.walk,
        name=settings.string("releaseName") or source.application.name,
        namespace=settings.string("namespace") or source.namespace,
        default_namespace=source.namespace,
        values=(*value_files, *filter(None, [inline])),
        parameters=tuple({each.name: each for each in parameters}.values()),
        kube_version=settings.string("kubeVersion"),
        api_versions=settings.strings("apiVersions"),
        checks_schema=not settings.is_true("skipSchemaValidation"),
        other_inputs=tuple(files.looked_for),
        unread_values=tuple(files.unread),
    )
    return release.deployment().with_remarks(*files.remarks)


def _read_value_files(helm: Placed, reader: "_FileReader") -> list[File]:
    """Mirrors getResolvedValueFiles: each file is passed once, and one that is named keeps its own place."""
    may_be_missing = helm.is_true("ignoreMissingValueFiles")
    found = [
        (file, globs.is_pattern(entry.string()))
        for entry in helm.items("valueFiles")
        for file in reader.read(entry, may_be_missing)
    ]
    named = {file for file, is_matched in found if not is_matched}
    return list(dict.fromkeys(file for file, is_matched in found if not (is_matched and file in named)))


def _read_parameters(helm: Placed, source: ApplicationSource) -> Iterator[SetFlag]:
    """Helm applies --set-string after --set, whatever their order."""
    for entry in sorted(helm.items("parameters"), key=lambda each: each.is_true("forceString")):
        text = source.expand(entry.string("value"))
        is_list = text.startswith("{") and text.endswith("}")
        yield SetFlag(
            name=entry.string("name"),
            text=text if is_list else re.sub(r"(?<!\\),", r"\\,", text),
            at=entry.at("value") or entry,
            is_string=entry.is_true("forceString"),
        )


def _read_file_parameters(helm: Placed, files: "_FileReader") -> Iterator[SetFlag]:
    for entry in helm.items("fileParameters"):
        for file in files.read(entry.at("path") or entry, may_be_missing=False):
            text = file.data.decode(errors="replace")
            at = entry if file.packaged else Placed.whole_file(file.path, text)
            yield SetFlag.literal(entry.string("name"), text, at)


class _FileReader:
    """Reads the files that a Helm source names: beside its chart, at the repository's root, or in another source."""

    def __init__(self, source: ApplicationSource) -> None:
        self._source = source
        self.looked_for: list[str] = []
        self.unread: list[str] = []
        self.remarks: list[str] = []

    def read(self, entry: Placed, may_be_missing: bool) -> list[File]:
        if urls.scheme(entry.string()):
            shown = excerpted(without_url_credentials(entry.string()), 200)
            self.unread.append(f"{shown} is fetched or decrypted by Argo CD")
            return []
        repository, path = self._resolve(entry)
        is_archive = repository.workspace.is_file(repository.copy.path)
        files = self._read_packaged(path) if is_archive else self._read_from_folder(repository, path, entry)
        if not files and not may_be_missing:
            reason = f"names {excerpted(entry.string(), 200)}, which is no file"
            where = f"a relative path starts at the source's `path`, so Argo CD looks for {excerpted(path, 200)}"
            raise repository.missing(reason, entry, "" if entry.string().endswith(path) else where)
        return files

    def _resolve(self, entry: Placed) -> tuple[SourceRepository, str]:
        """Returns the repository, and the path from its root."""
        source, (first, _, rest) = self._source, entry.string().partition("/")
        for other in list_sources(source.application):
            if other.string("ref") and first == f"${other.string('ref')}":
                repository = find_repository(other, other.string("targetRevision"), source.walk)
                self.remarks.append(repository.copy.remark)
                return repository, posixpath.normpath(source.expand(rest).lstrip("/"))
        if first.startswith("$") and rest and not source.expand(first):
            raise NotFollowedError(f"has no source with the ref {excerpted(first[1:])}", entry, fatal=True)
        return source.repository, posixpath.normpath(
            posixpath.join(source.path, source.expand(entry.string())).lstrip("/")
        )

    def _read_packaged(self, path: str) -> list[File]:
        try:
            files = load_chart(self._source.repository.copy, self._source.walk).files
        except ChartError as error:
            raise urls.UnavailableError("did not render", str(error)) from None
        return [files[name] for name in sorted(files) if globs.matches_doublestar(path, name)]

    def _read_from_folder(self, repository: SourceRepository, path: str, entry: Placed) -> list[File]:
        names = [path]
        if globs.is_pattern(path):
            start = globs.fixed_folder(path)
            below = (posixpath.join(start, name) for name in repository.list_files(start))
            names = [name for name in below if globs.matches_doublestar(path, name)]
        workspace, paths = repository.workspace, list(map(repository.join, names))
        self.looked_for += filter(workspace.allows, paths)
        # Reading refuses a path outside the repository, whether or not something is there.
        present = (each for each in paths if not workspace.allows(each) or workspace.is_file(each))
        return [File(data=repository.read(each, entry), path=each, packaged=is_cached(each)) for each in present]
