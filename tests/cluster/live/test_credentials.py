import json
import os
import sys

import pytest

from qoslint.cluster.live.credentials import find_access
from qoslint.model.result import RunError
from tests.support import write

pytestmark = pytest.mark.usefixtures("here")
TOKEN = "s3cr3t-t0ken"


def kubeconfig(name, *, user=None, cluster=None, current=True, **context):
    config = {
        "clusters": [{"name": name, "cluster": cluster or {"server": f"https://127.0.0.1:1/{name}"}}],
        "users": [{"name": name, "user": user or {"token": TOKEN}}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name, **context}}],
        "current-context": name if current else "",
    }
    return str(write(name, json.dumps(config)))


def failure(path, context=None):
    with pytest.raises(RunError) as raised:
        find_access(path, context)
    assert TOKEN not in str(raised.value)
    return str(raised.value)


def plugin(code):
    version = "client.authentication.k8s.io/v1"
    return {"exec": {"apiVersion": version, "command": sys.executable, "args": ["-c", code]}}


def test_of_several_files_the_first_chooses_the_context(monkeypatch):
    paths = ["absent", str(write("empty", "")), kubeconfig("a", current=False), kubeconfig("b"), kubeconfig("c")]
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join(paths))
    assert find_access(None, None).server.endswith("/b")
    assert find_access(None, "c").server.endswith("/c")
    assert find_access(kubeconfig("d", namespace="shop"), None).namespace == "shop"


def test_a_missing_file_or_context_is_named():
    assert failure("absent") == "--kubeconfig: absent: no such file"
    assert "there is no kubeconfig at" in failure(None)
    assert failure(kubeconfig("staging"), "stagin") == "staging: there is no context 'stagin'; did you mean 'staging'?"
    assert "no current context" in failure(kubeconfig("a", current=False))
    assert "has no server" in failure(kubeconfig("a", cluster={"insecure-skip-tls-verify": True}))
    assert "is not a valid name" in failure(kubeconfig("a", namespace="../nodes"))
    assert "ca.crt, which does not exist" in failure(
        kubeconfig("a", cluster={"server": "https://127.0.0.1:1", "certificate-authority": "ca.crt"})
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"users:\n- user:\n    token: {TOKEN}: x\n", "config:3: the kubeconfig is not valid YAML"),
        (TOKEN, "config: not a valid kubeconfig"),
        (f"[{TOKEN}]", "config: not a valid kubeconfig"),
        (
            "current-context: a\ncontexts: [{name: a, context: {cluster: a, user: a}}]\n"
            f"users: [{{name: a, token: {TOKEN}}}]",
            "config: not a valid kubeconfig: 'user' is missing",
        ),
    ],
)
def test_a_broken_kubeconfig_is_never_quoted(text, message):
    assert failure(str(write("config", text))) == message


def test_a_credential_plugin_supplies_the_token():
    answer = {"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": TOKEN}}
    access = find_access(kubeconfig("a", user=plugin(f"print({json.dumps(answer)!r})")), None)
    assert access.authorization() == f"Bearer {TOKEN}"


@pytest.mark.parametrize(
    ("code", "cause"),
    [("raise SystemExit('the login has expired')", "the login has expired"), (f"print({TOKEN!r})", "decode")],
)
def test_a_plugin_that_fails_stops_the_run(code, cause):
    message = failure(kubeconfig("a", user=plugin(code)))
    assert "the credential plugin failed" in message
    assert cause in message
