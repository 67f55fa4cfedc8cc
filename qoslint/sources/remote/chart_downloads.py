"""Has helm download a chart into the cache, with the user's own repositories and logins."""

import json
import os
import re
from pathlib import Path
from typing import NamedTuple

from qoslint.read.inputs import CHART_FILE
from qoslint.sources.charts.archives import MAX_BYTES, Allowance, unpack
from qoslint.sources.charts.catalog import parse_chart
from qoslint.sources.charts.constraints import is_constraint
from qoslint.sources.charts.errors import ChartError
from qoslint.sources.charts.program import run_helm
from qoslint.sources.remote import urls, versions
from qoslint.system import cache
from qoslint.system.files import UnreadableError, read_file
from qoslint.system.proxies import is_loopback


class Archive(NamedTuple):
    path: str
    version: str


def find_cached(url: str, name: str, version: str) -> Archive | None:
    """Returns what this version or range led to when it was last downloaded. A damaged file counts as none."""
    path = _entry_path(url, name, version)
    try:
        return Archive(path=path, version=_version_in(read_file(path, MAX_BYTES)[0]))
    except (UnreadableError, ChartError):
        return None


def download(url: str, name: str, version: str) -> Archive:
    """Downloads a version, or the highest one in a range. Raises ChartError or OSError."""
    if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)*", name):
        raise ChartError("that is not the name of a chart")
    with cache.staging_folder() as staging:
        folder = Path(staging)
        (folder / "pulled").mkdir()
        if urls.scheme(url) == "oci":
            _pull_from_registry(f"{url.rstrip('/')}/{name}", version, folder)
        else:
            _pull_from_repository(url, name, version, folder)
        try:
            data, _ = read_file(str(next((folder / "pulled").iterdir(), "")), MAX_BYTES)
        except UnreadableError as error:
            raise ChartError(f"what helm downloaded cannot be read: {error}") from None
    found = _version_in(data)
    # A tag or a digest may hold a chart of any version, so only a range says what that version is.
    for key in {version, found} if versions.is_range(version) else {version}:
        cache.store(data, _entry_path(url, name, key))
    return Archive(path=_entry_path(url, name, version), version=found)


def _entry_path(url: str, name: str, version: str) -> str:
    return cache.entry_path("charts", urls.cache_key(url), name, version) + ".tgz"


def _version_in(data: bytes) -> str:
    """Reads the whole archive, so that one that was cut short, or is a server's error page, is refused."""
    files = unpack(data, Allowance())
    if CHART_FILE not in files:
        raise ChartError(f"the archive has no {CHART_FILE}")
    return parse_chart(files[CHART_FILE]).version


def _pull_from_registry(reference: str, version: str, folder: Path) -> None:
    if version.startswith("sha256:"):
        arguments = ["--", f"{reference}@{version}"]
    elif is_constraint(version):
        arguments = [f"--version={version}", "--", reference]
    else:
        arguments = ["--", f"{reference}:{version}"]
    try:
        _pull(arguments, folder)
    except ChartError as error:
        # As with docker, only a registry on this machine may be reached without TLS.
        if not (is_loopback(urls.host(reference)) and "HTTP response to HTTPS client" in str(error)):
            raise
        _pull(["--plain-http", *arguments], folder)


def _pull_from_repository(url: str, name: str, version: str, folder: Path) -> None:
    """Helm uses the credentials of a repository only when it is given the name under which the user added it."""
    if alias := _added_name(url, folder):
        run_helm(["repo", "update", "--", alias], folder)
        _pull([f"--version={version}", "--", f"{alias}/{name}"], folder, with_plugins=True)
    elif urls.scheme(url) in ("http", "https"):
        _pull([f"--version={version}", f"--repo={url}", "--", name], folder)
    else:
        raise ChartError("it is not an http, https or oci address; add the repository with `helm repo add`")


def _added_name(url: str, folder: Path) -> str | None:
    try:
        added = json.loads(run_helm(["repo", "list", "--output=json"], folder) or "[]")
    except (ChartError, ValueError):  # helm 3 fails when there is none
        return None
    wanted = url.rstrip("/")
    names = (each["name"] for each in added or () if wanted in (each["url"].rstrip("/"), *_aliases(each["name"])))
    return next(names, None)


def _aliases(name: str) -> tuple[str, str]:
    return f"@{name}", f"alias:{name}"


def _pull(arguments: list[str], folder: Path, *, with_plugins: bool = False) -> None:
    """A plugin is a program that an address can start, so only the user's own repositories may use one."""
    environment = {} if with_plugins else {"HELM_PLUGINS": os.path.join(folder, "no-plugins")}
    run_helm(["pull", "--destination=pulled", *arguments], folder, environment=environment)
