"""Runs a kubeconfig's credential plugin (`exec`) as kubectl does, but with a time limit.

The client library would wait for ever, and would go on without credentials after a failure.
"""

import json
import os
import ssl
import subprocess
import sys
import tempfile
from base64 import b64encode
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from qoslint.model.result import RunError
from qoslint.system.files import describe
from qoslint.system.web import one_line

PLUGIN_SECONDS = 120.0
TERMINAL_SECONDS = 600.0  # there a person may have to log in first
_CLUSTER_KEYS = ("server", "tls-server-name", "insecure-skip-tls-verify", "proxy-url")


class CredentialPlugin:
    def __init__(self, entry: dict[str, Any], kubeconfig: str, cluster: dict[str, Any], authority: str | None) -> None:
        """Runs the plugin for the first time. `entry` is the user's `exec` in the file `kubeconfig`."""
        self._entry, self._kubeconfig = entry, kubeconfig
        self._cluster = _describe_cluster(cluster, authority) if entry.get("provideClusterInfo") else None
        self._renew()

    def authorization(self) -> str | None:
        """Returns the Authorization header, and first runs the plugin again if its token has run out."""
        if self._token and self._expiry and self._expiry <= datetime.now(UTC):
            self._renew()
        return f"Bearer {self._token}" if self._token else None

    def load_certificate(self, tls: ssl.SSLContext) -> None:
        if self._certificate:
            with tempfile.TemporaryDirectory(prefix="qoslint-") as folder:  # ssl reads a key only from a file
                path = Path(folder, "client.pem")
                path.write_text(self._certificate, encoding="utf-8")
                tls.load_cert_chain(path)

    def _renew(self) -> None:
        output = self._run()
        try:
            credential = json.loads(output)
            version, status = credential["apiVersion"], credential["status"]
            self._token = status.get("token")
            pair = [status.get("clientCertificateData"), status.get("clientKeyData")]
            self._certificate = "\n".join(pair) if any(pair) else None
            expiry = status.get("expirationTimestamp")
            self._expiry = datetime.fromisoformat(expiry).astimezone(UTC) if expiry else None
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError):
            raise self._error("its output cannot be decoded as an ExecCredential") from None
        if version != self._entry["apiVersion"]:
            raise self._error(f"it answered in {one_line(version)}, not in {self._entry['apiVersion']}")
        if not self._token and not self._certificate:
            raise self._error("it gave neither a token nor a certificate")

    def _run(self) -> bytes:
        entry, at_terminal = self._entry, sys.stderr.isatty()
        interactive = entry.get("interactiveMode") != "Never" and os.isatty(0)
        if entry.get("interactiveMode") == "Always" and not interactive:
            raise self._error("it needs a terminal, and standard input is not one")
        spec = {"interactive": interactive} | ({"cluster": self._cluster} if self._cluster else {})
        seconds = TERMINAL_SECONDS if at_terminal else PLUGIN_SECONDS
        try:
            command = entry["command"]
            if os.path.dirname(command):
                command = os.path.join(os.path.dirname(os.path.abspath(self._kubeconfig)), command)
            request = json.dumps({"apiVersion": entry["apiVersion"], "kind": "ExecCredential", "spec": spec})
            variables = {each["name"]: each["value"] for each in entry.get("env") or ()}
            # Not system.process.run, whose children have no terminal to ask for a password on.
            done = subprocess.run(
                [command, *(entry.get("args") or ())],
                env={**os.environ, **variables, "KUBERNETES_EXEC_INFO": request},
                stdin=None if interactive else subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=None if at_terminal else subprocess.PIPE,
                timeout=seconds,
            )
        except (KeyError, TypeError, ValueError):
            raise self._error("its `exec` entry is not valid") from None
        except OSError as error:
            hint = f". {one_line(entry['installHint'])}" if entry.get("installHint") else ""
            raise self._error(f"{entry['command']} did not start: {describe(error)}{hint}") from None
        except subprocess.TimeoutExpired as error:
            raise self._error(f"it did not finish within {seconds:g} seconds", error.stderr) from None
        if done.returncode != 0:
            raise self._error(f"its exit code is {done.returncode}", done.stderr)
        return done.stdout

    def _error(self, cause: str, stderr: bytes | None = None) -> RunError:
        said = f": {one_line(stderr.decode(errors='replace'))}" if stderr else ""
        return RunError(f"{self._kubeconfig}: the credential plugin failed: {cause}{said}")


def _describe_cluster(cluster: dict[str, Any], authority: str | None) -> dict[str, Any]:
    """Returns what a plugin with `provideClusterInfo` is told about the cluster."""
    facts = {key: cluster[key] for key in _CLUSTER_KEYS if key in cluster}
    if authority:
        facts["certificate-authority-data"] = b64encode(Path(authority).read_bytes()).decode()
    for extension in cluster.get("extensions") or ():
        if extension["name"] == "client.authentication.k8s.io/exec":
            facts["config"] = extension["extension"]
    return facts
