"""A Helm repository, an OCI registry and a git server. All of them listen on loopback."""

import os
import socket
import subprocess
import time
from base64 import b64encode
from contextlib import chdir, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from tests.argocd.repositories import write_chart
from tests.gate.repositories import commit, git
from tests.loopback import HOST, Handler, serve
from tests.support import tool, write


def helm(*arguments):
    done = subprocess.run(["helm", *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def package(folder, version, replicas, **options):
    """Returns the archive of the chart `web`, whose versions are told apart by their replicas."""
    source = folder.with_name("source") / "web"
    write_chart(source, version=version, replicas=replicas, **options)
    write(source / "values-large.yaml", "replicas: 50")
    helm("package", source, "--destination", folder)
    return folder / f"web-{version}.tgz"


class _Files(Handler):
    def answer(self):
        self.server.seen.append(self.path)
        login, path = self.server.login, self.server.folder / self.path.lstrip("/")
        if login and self.headers["Authorization"] != f"Basic {b64encode(login.encode()).decode()}":
            self.reply(401, "")
        elif path.is_file():
            self.send_response(200)
            self.end_headers()
            self.wfile.write(path.read_bytes())
        else:
            self.reply(404, "")


@contextmanager
def helm_repository(folder):
    """Yields the server, which has `url`, and `publish` to add a version."""

    def publish(version, replicas, **options):
        archive = package(folder, version, replicas, **options)
        helm("repo", "index", folder)
        return archive

    with serve(_Files, folder=folder, login=None, publish=publish) as server:
        server.url = f"http://{HOST}:{server.server_port}"
        yield server


@contextmanager
def registry(folder):
    """Yields the host and port of a docker-registry."""
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    settings = f"version: 0.1\nstorage: {{filesystem: {{rootdirectory: {folder}}}}}\nhttp: {{addr: '{HOST}:{port}'}}\n"
    command = [tool("docker-registry", "registry"), "serve", write(folder / "config.yaml", settings)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while not _is_listening(port):
                assert process.poll() is None, "the registry did not start"
                time.sleep(0.05)
            yield f"{HOST}:{port}"
        finally:
            process.kill()


def _is_listening(port):
    with socket.socket() as client:
        return client.connect_ex((HOST, port)) == 0


class _Git(Handler):
    """Hands each request to `git http-backend`, as a web server would."""

    def do_POST(self):  # noqa: N802
        self.answer()

    def answer(self):
        self.server.seen.append(self.path)
        url = urlsplit(self.path)
        variables = {
            "GIT_PROJECT_ROOT": str(self.server.folder.parent),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "REQUEST_METHOD": self.command,
            "PATH_INFO": url.path,
            "QUERY_STRING": url.query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        done = subprocess.run(["git", "http-backend"], input=body, env=os.environ | variables, capture_output=True)
        status = b"404 Not Found" if done.stdout.startswith(b"Status: 404") else b"200 OK"
        self.wfile.write(b"HTTP/1.0 " + status + b"\r\n" + done.stdout)


@contextmanager
def git_server(folder):
    """Yields the server, which has `url`, and `publish` to commit the chart `web` and some files."""

    def publish(replicas, tag=None, files=()):
        with chdir(folder):
            write_chart("web", replicas=replicas)
            for path, text in dict(files).items():
                write(path, text)
            revision = commit()
            if tag:
                git("tag", tag)
            return revision

    git("init", "--initial-branch=main", Path(folder))
    with serve(_Git, folder=folder, publish=publish) as server:
        server.url = f"http://{HOST}:{server.server_port}/{folder.name}"
        yield server
