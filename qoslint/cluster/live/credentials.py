"""Finds the cluster and the credentials for it where kubectl does."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from kubernetes.client import Configuration
from kubernetes.config import ConfigException
from kubernetes.config.incluster_config import InClusterConfigLoader
from kubernetes.config.kube_config import KubeConfigLoader, KubeConfigMerger

from qoslint.kube.names import is_dns_label
from qoslint.model.result import RunError
from qoslint.model.spelling import did_you_mean, excerpted
from qoslint.system.files import describe

SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"


class Access(NamedTuple):
    configuration: Any  # the client library's
    namespace: str | None


def find_access(kubeconfig: str | None, context: str | None) -> Access:
    """Reads --kubeconfig, else $KUBECONFIG or ~/.kube/config, else the service account of the pod that this runs in."""
    if kubeconfig is not None and not os.path.exists(kubeconfig):
        raise RunError(f"--kubeconfig: {kubeconfig}: no such file")
    usual = os.environ.get("KUBECONFIG") or os.path.join("~", ".kube", "config")
    candidates = [kubeconfig] if kubeconfig else map(os.path.expanduser, usual.split(os.pathsep))
    if paths := [path for path in candidates if os.path.exists(path)]:
        access = _read_kubeconfig(paths, context)
    elif context is None and os.environ.get("KUBERNETES_SERVICE_HOST"):
        access = _read_service_account()
    else:
        raise RunError(f"no cluster to read: there is no kubeconfig at {usual}; name one with --kubeconfig")
    if access.namespace is not None and not (isinstance(access.namespace, str) and is_dns_label(access.namespace)):
        raise RunError(f"the context's namespace, {excerpted(str(access.namespace))}, is not a valid name")
    return access


def _read_kubeconfig(paths: list[str], context: str | None) -> Access:
    merger, where = KubeConfigMerger(""), os.pathsep.join(paths)
    for path in paths:
        with _hide_library_errors(path):
            if os.path.getsize(path) or not os.path.isfile(path):
                merger.load_config(path)
    with _hide_library_errors(where):
        # The library lets the last file choose the context. In kubectl the first does.
        current = (file.get("current-context") for file in merger.config_files.values())
        name = context or next(filter(None, current), None)
        names = [entry["name"] for entry in merger.config.value["contexts"]] if merger.config else []
        if name is None:
            raise RunError(f"{where}: no current context is set; choose one with --context")
        if name not in names:
            raise RunError(f"{where}: there is no context {excerpted(name)}{did_you_mean(name, names)}")
        loader = KubeConfigLoader(merger.config, name, config_base_path=None)
        # Left unset, the host would be localhost.
        configuration = Configuration(host="")
        with _raise_plugin_failures(where):
            loader.load_and_set(configuration)
        if not configuration.host:
            raise RunError(f"{where}: the cluster of context {excerpted(name)} has no server")
        return Access(configuration=configuration, namespace=loader.current_context["context"].get("namespace") or None)


@contextmanager
def _hide_library_errors(path: str) -> Iterator[None]:
    """Replaces the library's errors, which quote whole entries and lines of a kubeconfig, tokens included."""
    try:
        yield
    except RunError:
        raise
    except OSError as error:
        raise RunError(f"{error.filename or path}: {describe(error)}") from None
    except Exception as error:
        mark = getattr(error, "problem_mark", None)
        if mark is not None:
            raise RunError(f"{path}:{mark.line + 1}: the kubeconfig is not valid YAML") from None
        if absent := re.match(r"File does not exist: (.*)", str(error)):
            raise RunError(f"{path}: it names {absent[1]}, which does not exist") from None
        lacking = re.match(r"Invalid kube-config file\. Expected (?:key|object with name) (\S+) in ", str(error))
        detail = f": {excerpted(lacking[1])} is missing" if lacking else ""
        raise RunError(f"{path}: not a valid kubeconfig{detail}") from None


@contextmanager
def _raise_plugin_failures(path: str) -> Iterator[None]:
    """Raises if a credential plugin fails. The library only logs that, and would go on without credentials."""
    messages: list[str] = []

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.module == "kube_config":
                messages.append(record.getMessage())

    collector = Collector(logging.ERROR)
    logging.root.addHandler(collector)
    try:
        yield
    finally:
        logging.root.removeHandler(collector)
    if messages:
        cause = "its `exec` entry is not valid" if "kube-config" in messages[0] else " ".join(messages[0].split())
        raise RunError(f"{path}: the credential plugin failed: {cause.removeprefix('exec: ')}")


def _read_service_account() -> Access:
    token, authority, namespace = (os.path.join(SERVICE_ACCOUNT, name) for name in ("token", "ca.crt", "namespace"))
    configuration = Configuration(host="")
    try:
        InClusterConfigLoader(token, authority).load_and_set(configuration)
        name = Path(namespace).read_text(encoding="utf-8").strip() if os.path.isfile(namespace) else ""
        return Access(configuration=configuration, namespace=name or None)
    except (ConfigException, OSError, UnicodeError) as error:
        raise RunError(f"there is no kubeconfig, and the pod's service account cannot be used: {error}") from None
