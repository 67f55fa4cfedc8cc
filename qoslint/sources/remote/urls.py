"""Compares the addresses of repositories and registries."""

import re

from qoslint.model.secrets import without_url_credentials

_ADDRESS = re.compile(
    r"(?:(?P<scheme>[a-z][a-z0-9+.-]*)://)?(?:[^/]*@)?(?P<host>\[[^\]]*\]|[^/:]*)(?::(?P<port>[0-9]+)(?=/|$))?(?P<path>.*)",
    re.IGNORECASE | re.DOTALL,
)


class UnavailableError(Exception):
    """There is no copy of a chart or repository. `step` says what would get one."""

    def __init__(self, reason: str, failure: str = "", *, download: str = "", step: str = "") -> None:
        """`download` is the address, if --allow-network would fetch it."""
        super().__init__(without_url_credentials(f"{reason}: {failure}" if failure else reason))
        self.reason, self.step = without_url_credentials(reason), step
        self.failure, self.download = without_url_credentials(failure), without_url_credentials(download)

    @property
    def is_failure(self) -> bool:
        """Whether a copy was asked for and could not be had, so that the run cannot be trusted."""
        return bool(self.failure)


def _parse(url: str) -> re.Match[str]:
    match = _ADDRESS.fullmatch(url.strip())
    assert match is not None
    return match


def host_and_path(url: str) -> str:
    """These are the same however a repository is reached: https, ssh or `git@host:path`."""
    address = _parse(url)
    path = address["path"].lstrip(":/").rstrip("/").removesuffix(".git")
    return f"{address['host']}/{path}".rstrip("/")


def identity(url: str) -> str:
    return host_and_path(url).lower()


def cache_key(url: str) -> str:
    """Returns the identity with the port, since two servers on one host must not share downloads."""
    return f"{identity(url)} {_parse(url)['port'] or ''}"


def scheme(url: str) -> str:
    return (_parse(url)["scheme"] or "").lower()


def host(url: str) -> str:
    return _parse(url)["host"].strip("[]")
