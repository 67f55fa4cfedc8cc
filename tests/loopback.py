"""Certificates, a web server and proxies for the tests of connections. All of them listen on loopback."""

import json
import selectors
import socket
import ssl
import threading
from base64 import b64encode
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address
from pathlib import Path
from socketserver import StreamRequestHandler

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

HOST = "127.0.0.1"
NAME = "api.cluster.test"  # the server's other name, which only the proxies and `resolve_to_loopback` know


class Authority:
    """A CA like those of older EKS and GKE clusters: its certificates have no key identifiers."""

    def __init__(self, name):
        self._name, self._key = name, ec.generate_private_key(ec.SECP256R1())
        self.path = Path(f"{name}.crt").resolve()
        self.path.write_bytes(self._sign(name, self._key, x509.BasicConstraints(ca=True, path_length=None)))

    def issue(self, name):
        """Writes a certificate for this name and for HOST, and its key, and returns the two paths."""
        key, pem = ec.generate_private_key(ec.SECP256R1()), serialization.Encoding.PEM
        names = x509.SubjectAlternativeName([x509.DNSName(name), x509.IPAddress(ip_address(HOST))])
        certificate, key_file = (self.path.with_name(f"{name}.{self._name}.{ending}") for ending in ("crt", "key"))
        certificate.write_bytes(self._sign(name, key, names))
        key_file.write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
        return certificate, key_file

    def server_context(self, name=NAME):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*self.issue(name))
        context.load_verify_locations(self.path)
        context.verify_mode = ssl.CERT_OPTIONAL
        return context

    def _sign(self, name, key, extension):
        issuer, subject = (x509.Name.from_rfc4514_string(f"CN={each}") for each in (self._name, name))
        now, day = datetime.now(UTC), timedelta(days=1)
        builder = x509.CertificateBuilder(issuer, subject, key.public_key(), 1, now - day, now + day)
        certificate = builder.add_extension(extension, critical=False).sign(self._key, hashes.SHA256())
        return certificate.public_bytes(serialization.Encoding.PEM)


def resolve_to_loopback(monkeypatch):
    """Makes every host name stand for loopback in this process, so that no test asks DNS or leaves the machine."""
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *rest, **options: resolve(HOST, *rest, **options))


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer()

    def reply(self, status, body, headers=()):
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), "Content-Type": "application/json", **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass


class _Server(ThreadingHTTPServer):
    def handle_error(self, request, client_address):
        pass  # the tests hang up on it


@contextmanager
def serve(handler, tls=None, **attributes):
    """Yields the server. Its handlers add to `seen`, and may wait for `ended`."""
    with _Server((HOST, 0), handler) as server:
        vars(server).update(attributes, seen=[], ended=threading.Event())
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.ended.set()
            server.shutdown()


class HttpProxy(Handler):
    """Serves CONNECT. With `login=(user, password)` on its server, it demands those."""

    def do_CONNECT(self):
        login = self.server.login
        if login and self.headers["Proxy-Authorization"] != f"Basic {b64encode(':'.join(login).encode()).decode()}":
            self.reply(407, "")
            return
        host, _, port = self.path.rpartition(":")
        self.server.seen.append(host)
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        _relay(self.connection, int(port))


class SocksProxy(StreamRequestHandler):
    """Serves SOCKS5 (RFC 1928), and with `login` demands a password (RFC 1929)."""

    def handle(self):
        read, write, login = self.rfile.read, self.wfile.write, self.server.login
        read(read(2)[1])
        write(b"\5\2" if login else b"\5\0")
        if login:
            given = read(read(2)[1]).decode(), read(read(1)[0]).decode()
            write(b"\1\0" if given == login else b"\1\1")
            if given != login:
                return
        is_name = read(4)[3] == 3
        self.server.seen.append(read(read(1)[0]).decode() if is_name else socket.inet_ntoa(read(4)))
        port = int.from_bytes(read(2))
        write(b"\5\0\0\1" + bytes(6))
        _relay(self.connection, port)


def _relay(client, port):
    """Whatever host was asked for, the other end is on loopback."""
    with socket.create_connection((HOST, port)) as upstream, selectors.DefaultSelector() as selector, suppress(OSError):
        selector.register(client, selectors.EVENT_READ, upstream)
        selector.register(upstream, selectors.EVENT_READ, client)
        while True:
            for key, _ in selector.select():
                if not (data := key.fileobj.recv(65536)):
                    return
                key.data.sendall(data)
