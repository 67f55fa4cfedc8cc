"""TLS, proxies, credential plugins and slow servers. `.ci/run` repeats these on Python 3.13 with old libraries."""

import json
import os
import ssl
import subprocess
import sys
import urllib.request
from base64 import b64encode
from pathlib import Path

import pytest

from qoslint.cluster.live import client, plugins
from qoslint.model.result import RunError
from qoslint.system import web
from qoslint.system.proxies import proxy_from_environment
from tests.loopback import HOST, NAME, Authority, Handler, HttpProxy, SocksProxy, resolve_to_loopback, serve
from tests.support import tool, write

VERSION = {"gitVersion": "v1.34.3"}
LOGIN = ("me", "p@ss:wörd")
LOGIN_IN_URL = "me:p%40ss%3Aw%C3%B6rd@"
EXEC_VERSION = "client.authentication.k8s.io/v1"


class ApiServer(Handler):
    """Follows the server's `script` of functions, and after that answers with the version."""

    def answer(self):
        subject = (self.connection.getpeercert() or {}).get("subject")
        self.server.seen.append(subject[0][0][1] if subject else self.headers["Authorization"])
        self.server.script.pop(0)(self) if self.server.script else self.reply(200, VERSION)


@pytest.fixture(autouse=True)
def isolated(here, monkeypatch):
    resolve_to_loopback(monkeypatch)
    for name in list(os.environ):
        if name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)


@pytest.fixture
def authority(here):
    return Authority("cluster")


@pytest.fixture
def server(authority):
    with serve(ApiServer, authority.server_context(), script=[], authority=authority) as running:
        yield running


def kubeconfig(server, host=HOST, user=None, path="config", **cluster):
    cluster = {
        "server": f"https://{host}:{server.server_port}",
        "certificate-authority": str(server.authority.path),
    } | {key.replace("_", "-"): value for key, value in cluster.items()}
    config = {
        "current-context": "a",
        "clusters": [{"name": "a", "cluster": cluster}],
        "users": [{"name": "a", "user": user or {"token": "abc"}}],
        "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
    }
    return str(write(path, json.dumps(config)))


def version(config, times=1):
    with client.connect(config, None) as connected:
        return [connected.get("/version") for _ in range(times)][-1]


def failure(config):
    with pytest.raises(RunError) as raised:
        version(config)
    return str(raised.value)


def test_a_ca_without_key_identifiers_is_trusted_and_the_token_is_sent(server):
    assert version(kubeconfig(server)) == VERSION
    assert server.seen == ["Bearer abc"]


def test_that_ca_is_one_that_python_3_13_refuses_by_default(server):
    strict = ssl.create_default_context(cafile=server.authority.path)
    strict.verify_flags |= ssl.VERIFY_X509_STRICT
    with pytest.raises(OSError, match="Key Identifier"):
        urllib.request.urlopen(f"https://{HOST}:{server.server_port}", context=strict)


def test_the_chain_and_the_host_name_are_still_verified(server):
    assert "certificate verify failed" in failure(
        kubeconfig(server, certificate_authority=str(Authority("other").path))
    )
    assert "other.cluster.test" in failure(kubeconfig(server, "other.cluster.test")).partition(": ")[2]
    assert server.seen == []


def test_tls_server_name_stands_in_for_the_host(server):
    assert version(kubeconfig(server, "other.cluster.test", tls_server_name=NAME)) == VERSION


def test_a_client_certificate_is_presented(server, authority):
    certificate, key = (b64encode(path.read_bytes()).decode() for path in authority.issue("jane"))
    version(kubeconfig(server, user={"client-certificate-data": certificate, "client-key-data": key}))
    assert server.seen == ["jane"]


def test_a_ca_file_that_is_not_pem_is_named(server):
    config = kubeconfig(server, certificate_authority=str(write("ca.txt", "text")))
    assert failure(config) == "config: the certificate authority is not valid PEM"


@pytest.mark.parametrize("login", [None, LOGIN])
@pytest.mark.parametrize(("scheme", "handler"), [("http", HttpProxy), ("https", HttpProxy), ("socks5", SocksProxy)])
@pytest.mark.parametrize("asker", ["qoslint", "kubectl"])
def test_proxy_url_is_used_as_kubectl_uses_it(server, authority, monkeypatch, asker, scheme, handler, login):
    """It goes before NO_PROXY, and even for loopback."""
    monkeypatch.setenv("NO_PROXY", "*")
    with serve(handler, authority.server_context("proxy") if scheme == "https" else None, login=login) as proxy:
        config = kubeconfig(server, proxy_url=f"{scheme}://{LOGIN_IN_URL if login else ''}{HOST}:{proxy.server_port}")
        if asker == "kubectl":
            subprocess.run([tool("kubectl"), "--kubeconfig", config, "get", "--raw", "/version"], check=True)
        else:
            version(config)
    assert set(proxy.seen) == {HOST}
    assert set(server.seen) == {"Bearer abc"}


def test_a_socks_proxy_looks_up_the_name_itself(server):
    with serve(SocksProxy, login=None) as proxy:
        version(kubeconfig(server, NAME, proxy_url=f"socks5://{HOST}:{proxy.server_port}"))
    assert proxy.seen == [NAME]


@pytest.mark.parametrize(
    ("scheme", "handler", "cause"), [("http", HttpProxy, "407"), ("socks5", SocksProxy, "authentication failed")]
)
def test_a_wrong_proxy_password_is_reported_and_not_shown(server, scheme, handler, cause):
    with serve(handler, login=LOGIN) as proxy:
        message = failure(kubeconfig(server, proxy_url=f"{scheme}://me:hunter2@{HOST}:{proxy.server_port}"))
    assert cause in message
    assert f"through the proxy {scheme}://{HOST}:" in message
    assert "hunter2" not in message


@pytest.mark.parametrize("url", [f"ftp://me:hunter2@{HOST}", "me:hunter2", "http://[", f"http://{HOST}:port"])
def test_a_proxy_url_that_cannot_be_used_is_not_shown(server, url):
    assert failure(kubeconfig(server, proxy_url=url)).endswith("must be an http://, https:// or socks5:// address")


@pytest.mark.parametrize(
    ("host", "no_proxy", "proxied"), [(NAME, "", [NAME]), (NAME, "cluster.test", []), (HOST, "", [])]
)
def test_the_environments_proxy_is_used_except_for_no_proxy_and_loopback(server, monkeypatch, host, no_proxy, proxied):
    with serve(HttpProxy, login=LOGIN) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", f"{LOGIN_IN_URL}{HOST}:{proxy.server_port}")
        monkeypatch.setenv("NO_PROXY", no_proxy)
        assert version(kubeconfig(server, host)) == VERSION
    assert proxy.seen == proxied


@pytest.mark.parametrize(
    ("no_proxy", "host", "is_direct"),
    [
        ("", "localhost:6443", True),
        ("", "127.8.9.1", True),
        ("", "[::1]:6443", True),
        ("", "localhost.example.test", False),
        ("*", "example.test", True),
        ("other.test, EXAMPLE.test", "example.test", True),
        ("example.test", "api.example.test", True),
        ("example.test", "myexample.test", False),
        (".example.test", "example.test", False),
        (".example.test", "api.example.test", True),
        ("*.example.test", "example.test", False),
        ("*.example.test", "api.example.test", True),
        ("example.test:443", "example.test", True),
        ("example.test:443", "example.test:6443", False),
        ("192.0.2.0/24", "192.0.2.7:6443", True),
        ("192.0.2.0/24", "198.51.100.7", False),
        ("192.0.2.0/24", "example.test", False),
        ("192.0.2.7:6443", "192.0.2.7:6443", True),
        ("2.7", "192.0.2.7", False),
        ("2001:db8::1", "[2001:db8::1]:6443", True),
        ("[2001:db8::1]:6443", "[2001:db8::1]:6443", True),
        (",,", "example.test", False),
    ],
)
def test_no_proxy_is_matched_as_in_go(monkeypatch, no_proxy, host, is_direct):
    """Nothing connects here."""
    monkeypatch.setenv("https_proxy", "proxy.test:3128")
    monkeypatch.setenv("no_proxy", no_proxy)
    assert proxy_from_environment(f"https://{host}") == (None if is_direct else "http://proxy.test:3128")


def test_only_the_variable_of_the_servers_scheme_counts_and_upper_case_wins(monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", "upper.test")
    monkeypatch.setenv("http_proxy", "lower.test")
    monkeypatch.setenv("ALL_PROXY", "all.test")
    assert proxy_from_environment("https://example.test") is None
    assert proxy_from_environment("http://example.test") == "http://upper.test"


def busy(status, seconds):
    return lambda handler: handler.reply(status, {}, {"Retry-After": seconds})


def test_retry_after_is_obeyed(server, monkeypatch):
    pauses = []
    monkeypatch.setattr(web.time, "sleep", pauses.append)
    server.script += [busy(429, 7), busy(503, 2), busy(429, "soon")]
    assert version(kubeconfig(server)) == VERSION
    assert pauses == [7, 2, 1]


@pytest.mark.parametrize(("script", "asked"), [([busy(429, 3600)], 1), ([busy(429, 0)] * 20, 10)])
def test_a_server_that_stays_busy_is_given_up_on(server, script, asked):
    server.script += script
    assert "answered 429" in failure(kubeconfig(server))
    assert len(server.seen) == asked


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nSlow: ", b"HTTP/1.1 200 OK\r\n\r\n"])
def test_a_reply_that_trickles_is_given_up_on(server, monkeypatch, start):
    def trickle(handler):
        handler.wfile.write(start)
        while not server.ended.wait(0.01):
            handler.wfile.write(b" ")

    monkeypatch.setattr(client, "REPLY_SECONDS", 0.2)
    server.script.append(trickle)
    assert failure(kubeconfig(server)).endswith("the reply was not complete after 0.2 seconds")


def test_a_reply_without_end_is_given_up_on(server, monkeypatch):
    def flood(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        while not server.ended.is_set():
            handler.wfile.write(bytes(65536))

    monkeypatch.setattr(web, "MAX_REPLY_BYTES", 2**20)
    server.script.append(flood)
    assert failure(kubeconfig(server)).endswith("larger than the limit of 1 MiB")


def test_a_servers_message_stays_on_one_line(server):
    server.script.append(lambda handler: handler.reply(500, {"kind": "Status", "message": "down\n::error::x"}))
    assert failure(kubeconfig(server)).endswith("GET /version: down ::error::x")


def plugin(status, before="", **entry):
    """`status` is a Python expression, and `before` is code that runs first."""
    credential = f"dict(apiVersion={EXEC_VERSION!r}, kind='ExecCredential', status={status})"
    code = f"import json, os, sys, time\n{before}\nprint(json.dumps({credential}))"
    return {"exec": {"apiVersion": EXEC_VERSION, "command": sys.executable, "args": ["-c", code], **entry}}


def test_a_plugin_that_hangs_is_ended_and_what_it_said_is_shown(server, monkeypatch):
    monkeypatch.setattr(plugins, "PLUGIN_SECONDS", 2)
    waiting = "print(os.getpid(), file=sys.stderr, flush=True); time.sleep(600)"
    cause, _, pid = failure(kubeconfig(server, user=plugin({}, waiting))).rpartition(": ")
    assert cause == "config: the credential plugin failed: it did not finish within 2 seconds"
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid), 0)


@pytest.mark.parametrize(("expiry", "tokens"), [("2000-01-01T00:00:00Z", 2), ("2999-01-01T00:00:00Z", 1)])
def test_a_plugin_runs_again_only_when_its_token_has_run_out(server, expiry, tokens):
    version(kubeconfig(server, user=plugin(f"dict(token=str(os.getpid()), expirationTimestamp={expiry!r})")), times=2)
    assert len(set(server.seen)) == tokens


def test_a_plugin_may_give_a_certificate(server, authority):
    certificate, key = (path.read_text() for path in authority.issue("jane"))
    version(kubeconfig(server, user=plugin({"clientCertificateData": certificate, "clientKeyData": key})))
    assert server.seen == ["jane"]


def test_a_plugin_gets_its_variables_and_the_cluster(server):
    token = "os.environ['WHO'] + json.loads(os.environ['KUBERNETES_EXEC_INFO'])['spec']['cluster']['config']['at']"
    user = plugin(f"dict(token={token})", env=[{"name": "WHO", "value": "jane"}], provideClusterInfo=True)
    extension = {"name": "client.authentication.k8s.io/exec", "extension": {"at": "@prod"}}
    version(kubeconfig(server, user=user, extensions=[extension]))
    assert server.seen == ["Bearer jane@prod"]


def test_a_plugins_path_is_relative_to_the_kubeconfig(server):
    Path("kube").mkdir()
    Path("kube/login").symlink_to(sys.executable)
    version(kubeconfig(server, user=plugin({"token": "xyz"}, command="./login"), path="kube/config"))
    assert server.seen == ["Bearer xyz"]


def test_a_missing_plugin_shows_its_install_hint(server):
    message = failure(kubeconfig(server, user=plugin({}, command="./absent", installHint="Install it\nfirst.")))
    assert "./absent did not start" in message
    assert message.endswith("Install it first.")
