"""Asks the API server for raw JSON. It can send nothing but GET."""

import json
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urlencode

import urllib3
from kubernetes.client.rest import RESTClientObject

from qoslint import __version__
from qoslint.cluster.live.credentials import Access, find_access
from qoslint.model.result import RunError

Json = dict[str, Any]

PAGE_SIZE = 500  # as kubectl's
CONNECT_SECONDS = 10.0
READ_SECONDS = 30.0
_LIST_ATTEMPTS = 3
_METADATA_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"
# Only a 429, from a busy server, is tried again. A server that is silent or absent is not.
_RETRY = urllib3.Retry(
    connect=0,
    read=0,
    other=0,
    redirect=False,
    status=4,
    status_forcelist=(429,),
    backoff_factor=0.5,
    raise_on_status=False,
    respect_retry_after_header=False,
)


class ForbiddenError(RunError):
    """The credentials are valid, but may not read this."""


class NotServedError(RunError):
    """There is no such object or API."""


class _ExpiredError(RunError):
    """The list changed too much between two pages."""


@contextmanager
def connect(kubeconfig: str | None, context: str | None) -> Iterator["Client"]:
    client = Client(find_access(kubeconfig, context))
    try:
        yield client
    finally:
        client.close()


class Client:
    def __init__(self, access: Access) -> None:
        self.namespace = access.namespace
        self._configuration = access.configuration
        host = str(access.configuration.host)
        self._url = host if "://" in host else f"https://{host}"
        self.server = re.sub(r"//[^/]*@", "//", self._url)  # for messages, so without a password
        try:
            self._pool = RESTClientObject(access.configuration).pool_manager
        except (urllib3.exceptions.HTTPError, ImportError, ValueError):
            raise RunError(f"cannot reach the cluster at {self.server}: its proxy cannot be used") from None

    def close(self) -> None:
        """Drops the open connections. A later request makes a new one."""
        self._pool.clear()

    def get(self, path: str) -> Json:
        return self._get(path, "", "application/json")

    def items(self, path: str, *, metadata_only: bool = False) -> list[Json]:
        """Returns every item of a list such as /api/v1/nodes, as it stood at one moment."""
        accept = _METADATA_ONLY if metadata_only else "application/json"
        for _ in range(_LIST_ATTEMPTS - 1):
            with suppress(_ExpiredError):
                return list(self._read_pages(path, accept))
        return list(self._read_pages(path, accept))

    def _read_pages(self, path: str, accept: str) -> Iterator[Json]:
        query, seen = {"limit": str(PAGE_SIZE)}, set()
        while True:
            page = self._get(path, "?" + urlencode(query), accept)
            items, metadata = page.get("items", False), page.get("metadata") or {}
            if items is None:
                items = []
            if not (isinstance(items, list) and isinstance(metadata, dict) and all(map(_is_object, items))):
                raise self._not_kubernetes_error(path)
            for item in items:
                item["metadata"].pop("managedFields", None)  # often half of an object
                yield item
            token = str(metadata.get("continue") or "")
            if not token:
                return
            if token in seen:
                raise RunError(f"the cluster at {self.server} sends the same page of {path} again and again")
            seen.add(token)
            query["continue"] = token

    def _get(self, path: str, query: str, accept: str) -> Json:
        response = self._request(path + query, accept)
        try:
            body = json.loads(response.data)
        except (ValueError, RecursionError):
            body = None
        if response.status != 200:
            raise self._status_error(path, response.status, body if isinstance(body, dict) else {})
        if not isinstance(body, dict):
            raise self._not_kubernetes_error(path)
        return body

    def _request(self, target: str, accept: str) -> Any:
        headers = {"Accept": accept, "Accept-Encoding": "gzip", "User-Agent": f"qoslint/{__version__}"}
        # Asked for each time, since the library renews a token that has run out.
        for setting in self._configuration.auth_settings().values():
            if setting["value"]:
                headers[setting["key"]] = setting["value"].strip()
        timeout = urllib3.Timeout(connect=CONNECT_SECONDS, read=READ_SECONDS)
        try:
            with warnings.catch_warnings(action="ignore", category=urllib3.exceptions.InsecureRequestWarning):
                return self._pool.request("GET", self._url + target, headers=headers, timeout=timeout, retries=_RETRY)
        except (urllib3.exceptions.HTTPError, OSError, ValueError) as error:
            raise RunError(f"cannot reach the cluster at {self.server}: {_describe_cause(error)}") from None

    def _status_error(self, path: str, status: int, body: Json) -> RunError:
        message = str(body.get("message", ""))[:300] if body.get("kind") == "Status" else ""
        if status == 401:
            return RunError(f"the cluster at {self.server} does not accept the credentials (401); log in again")
        if status == 403 and '"system:anonymous"' in message:
            return RunError(f"the cluster at {self.server} needs credentials, and the context has none")
        kinds = {403: ForbiddenError, 404: NotServedError, 410: _ExpiredError}
        said = f": {message}" if message else ""
        return kinds.get(status, RunError)(f"the cluster at {self.server} answered {status} to GET {path}{said}")

    def _not_kubernetes_error(self, path: str) -> RunError:
        return RunError(f"{self.server} does not answer GET {path} as a Kubernetes API server does")


def _is_object(item: object) -> bool:
    return isinstance(item, dict) and isinstance(item.get("metadata"), dict)


def _describe_cause(error: BaseException) -> str:
    """Returns the innermost reason. A ValueError's text is left out: it quotes the header or address at fault."""
    if isinstance(error, urllib3.exceptions.MaxRetryError) and error.reason:
        return _describe_cause(error.reason)
    if isinstance(error, urllib3.exceptions.ReadTimeoutError):
        return f"no answer within {READ_SECONDS:g} seconds"
    if inner := next((each for each in (*error.args, error.__cause__) if isinstance(each, Exception)), None):
        return _describe_cause(inner)
    if isinstance(error, TimeoutError):
        return f"no connection within {CONNECT_SECONDS:g} seconds"
    if isinstance(error, ValueError) and not isinstance(error, OSError):
        return "its address or its token is malformed"
    return str(getattr(error, "strerror", None) or error)
