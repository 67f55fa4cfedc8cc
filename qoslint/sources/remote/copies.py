"""Decides where the copy of a remote chart, repository or file comes from."""

import os
import re
from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

from qoslint.config.settings import LocalCopy
from qoslint.model.record import Record
from qoslint.model.secrets import without_url_credentials
from qoslint.sources.charts.errors import ChartError
from qoslint.sources.protocol import Request
from qoslint.sources.remote import file_downloads, git_downloads, urls, versions
from qoslint.sources.remote.git_downloads import Revision
from qoslint.sources.remote.urls import UnavailableError
from qoslint.system import cache
from qoslint.system.files import describe, shown
from qoslint.system.git import GitError, git
from qoslint.workspace.confined import Confined

T = TypeVar("T")

_DEFAULT_BRANCHES = ("HEAD", "main", "master")


class Copy(Record):
    path: str  # a folder, a file, or the archive of a chart
    root: str  # the repository or configured source that it is in
    remark: str = ""  # what the user should know, such as the version that a range was pinned to


class Remotes:
    """Its `find` methods raise UnavailableError. The git repositories that hold the checked paths count as this one."""

    def __init__(self, request: Request) -> None:
        self._workspace, self._memo = request.workspace, request.memo
        self._paths, self._configured = request.target.paths, request.target.sources
        self._allow_network, self._allowed = request.options.allow_network, request.options.allow_paths

    def confine(self, root: str) -> Confined:
        """Returns the files that something deployed from this repository may read."""
        return Confined(self._workspace, (root, *self._allowed, *(each.path for each in self._configured)))

    def is_configured(self, url: str) -> bool:
        return self._configured_folder(url) is not None

    def find_repository(self, url: str, revision: str = "", tag_prefix: str = "") -> Copy:
        """Finds a branch, a tag, a commit or a range of tags. No revision means the default branch."""
        if versions.is_range(revision):
            return self.find_revision(url, Revision(revision, is_range=True, tag_prefix=tag_prefix))
        return self.find_revision(url, Revision(tag_prefix + revision if versions.is_version(revision) else revision))

    def find_revision(self, url: str, revision: Revision) -> Copy:
        revision = revision._replace(name=revision.name.removeprefix("refs/heads/") or "HEAD")
        folder = self._configured_folder(url) or self._own_remotes.get(urls.identity(url))
        if folder is not None:
            self._require_inside_edge(url, folder)
        if folder is not None and not self._workspace.is_folder(folder):
            raise UnavailableError(f"needs {url}, but its path under `sources` is wrong", f"{folder} is no folder")
        if folder is None:
            return self._download_repository(url, revision)
        if revision.name in _DEFAULT_BRANCHES:
            return Copy(path=folder, root=folder)
        is_own_git = self._is_own_top(folder) and urls.scheme(url) != "oci"
        if is_own_git and (pinned := self._find_pinned(url, folder, revision)):
            return pinned
        remark = f"revision {revision} of {without_url_credentials(url)} was taken to be the files in {_name(folder)}"
        return Copy(path=folder, root=folder, remark=remark)

    def find_chart(self, url: str, name: str, version: str = "") -> Copy:
        """Finds a version, a range, or an OCI tag or digest. Without a name, the address ends in the chart's."""
        if not name:
            url, _, name = url.rstrip("/").rpartition("/")
        version = version.strip() or "*"
        if found := self.find_configured_chart(url, name, version):
            return found
        from qoslint.sources.remote import chart_downloads  # a repository with no chart needs nothing of Helm

        what = f"the chart {name} {version} from {url}"
        archive, note = self._cached_or_new(
            ("chart", urls.cache_key(url), name, version),
            what,
            f"{url.rstrip('/')}/{name}",
            lambda: chart_downloads.find_cached(url, name, version),
            lambda: chart_downloads.download(url, name, version),
            is_fixed=versions.is_exact(version),
        )
        is_pinned = not versions.is_exact(version) and archive.version != version
        remark = without_url_credentials(f"{what} was pinned to {archive.version}{note}") if is_pinned or note else ""
        return Copy(path=archive.path, root=archive.path, remark=remark)

    def find_file(self, url: str) -> Copy:
        """An entry of `sources` may give the file itself, or a folder for the start of its address."""
        if source := self._longest_configured(url):
            path = shown(source.path + urls.host_and_path(url)[len(urls.identity(source.url)) :].partition("?")[0])
            self._require_inside_edge(source.url, path)
            if self._workspace.is_file(path):
                return Copy(path=path, root=source.path)
        path, note = self._cached_or_new(
            ("file", url),
            f"the file {url}",
            url,
            lambda: file_downloads.find_cached(url),
            lambda: file_downloads.download(url),
            is_fixed=False,
        )
        return Copy(path=path, root=path, remark=note and without_url_credentials(f"{url} was pinned{note}"))

    def find_configured_chart(self, url: str, name: str, version: str) -> Copy | None:
        wanted = urls.identity(f"{url.rstrip('/')}/{name}")
        if (source := self._longest_configured(f"{url.rstrip('/')}/{name}")) is None:
            return None
        from qoslint.sources.remote.local_charts import find_local_chart

        self._require_inside_edge(source.url, source.path)
        is_the_chart = urls.identity(source.url) == wanted
        path, remark = self._memo.once(
            ("local chart", self._workspace, source.path, wanted, version),
            lambda: find_local_chart(self.confine(source.path), source.path, name, version, is_the_chart=is_the_chart),
        )
        top = self._workspace.repository_top(source.path)
        return Copy(path=path, root=shown(top) if top and self._is_own_top(top) else source.path, remark=remark)

    def _longest_configured(self, url: str) -> LocalCopy | None:
        """Returns the entry of `sources` that has most of the start of an address."""
        wanted = f"{urls.identity(url)}/"
        matching = (each for each in self._configured if wanted.startswith(f"{urls.identity(each.url)}/"))
        return max(matching, key=lambda each: len(urls.identity(each.url)), default=None)

    def _require_inside_edge(self, url: str, path: str) -> None:
        if reason := self._workspace.refusal(path):
            raise UnavailableError(f"needs {url}, but its path under `sources` is not read", f"{path}: {reason}")

    def _configured_folder(self, url: str) -> str | None:
        return next((each.path for each in self._configured if urls.identity(each.url) == urls.identity(url)), None)

    @cached_property
    def _own_tops(self) -> list[str]:
        tops = (self._workspace.repository_top("." if path == "-" else path) for path in self._paths or (".",))
        return [shown(top) for top in dict.fromkeys(tops) if top]

    def _is_own_top(self, folder: str) -> bool:
        return shown(folder) in self._own_tops

    @cached_property
    def _own_remotes(self) -> dict[str, str]:
        """Maps the identity of each git remote to its work tree, both as written and as `insteadOf` rewrites it."""
        found = {}
        for top in self._own_tops:
            written = self._ask_git(top, "config", "--get-regexp", r"^remote\..*\.url$")
            for line in f"{written}\n{self._ask_git(top, 'remote', '--verbose')}".splitlines():
                found.update({urls.identity(url): top for url in line.split()[1:2]})
        return found

    def _ask_git(self, top: str, *arguments: str) -> str:
        """Returns git's answer, or nothing if it has none."""

        def ask() -> str:
            try:
                return git(*arguments, cwd=top).decode(errors="replace").strip()
            except (GitError, ValueError):
                return ""

        return self._memo.once(("git", top, *arguments), ask)

    def _find_pinned(self, url: str, top: str, revision: Revision) -> Copy | None:
        """Finds a tag or a commit of this repository, which is not the working tree. Returns None for a branch."""
        tags, name = self._ask_git(top, "tag", "--list").split(), revision.name
        tag = revision.highest_among(tags) if revision.is_range else name.removeprefix("refs/tags/")
        is_pinned = git_downloads.is_commit(name) or revision.is_range or versions.is_version(tag)
        if not (tag in tags or is_pinned or name.startswith("refs/tags/")):
            return None
        name = f"refs/tags/{tag}" if tag in tags else name
        commit = self._ask_git(top, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
        if not commit:
            return self._download_repository(url, revision)
        try:
            folder = self._memo.once(("commit", commit), lambda: git_downloads.copy_local_commit(top, commit))
        except (GitError, OSError) as error:
            raise _failure(f"revision {revision} of {url}", error) from None
        remark = f"what is pinned to {revision} was checked as of {tag if tag in tags else commit}, not as it is today"
        return Copy(path=folder, root=folder, remark=remark)

    def _download_repository(self, url: str, revision: Revision) -> Copy:
        what = f"the repository {url}" if revision.name == "HEAD" else f"revision {revision} of {url}"
        is_fixed = git_downloads.is_commit(revision.name)
        checkout, note = self._cached_or_new(
            ("repository", urls.cache_key(url), revision),
            what,
            url,
            lambda: git_downloads.find_cached(url, revision),
            lambda: git_downloads.download(url, revision),
            is_fixed=is_fixed,
        )
        remark = "" if is_fixed else without_url_credentials(f"{what} was pinned to {checkout.revision}{note}")
        return Copy(path=checkout.folder, root=checkout.folder, remark=remark)

    def _cached_or_new(
        self,
        key: tuple[object, ...],
        what: str,
        address: str,
        cached: Callable[[], T | None],
        new: Callable[[], T],
        *,
        is_fixed: bool,
    ) -> tuple[T, str]:
        """Returns a download and a note on it. With the network, whatever may have moved is downloaded again."""

        def find() -> tuple[T, str]:
            self._memo.once(cache.remove_abandoned, cache.remove_abandoned)
            earlier = cached()
            if earlier is not None and (is_fixed or not self._allow_network):
                return earlier, "" if is_fixed else " by an earlier download"
            if not self._allow_network:
                raise UnavailableError(f"needs {what}", download=address, step="--allow-network downloads it")
            try:
                return new(), ""
            except (ChartError, file_downloads.DownloadError, GitError, OSError, ValueError) as error:
                # The user asked for what is there today, and an old copy may pass where that does not.
                advice = "" if earlier is None else "without --allow-network, the earlier download is checked"
                raise _failure(what, error, advice) from None

        return self._memo.once(key, find)  # so a range means the same on both sides of a comparison


def _failure(what: str, error: Exception, advice: str = "") -> UnavailableError:
    cause = describe(error) if isinstance(error, OSError) else re.sub(r"\s+", " ", str(error))
    return UnavailableError(f"needs {what}, which could not be fetched", cause, step=advice)


def _name(folder: str) -> str:
    return "the working tree" if folder == os.curdir else folder
