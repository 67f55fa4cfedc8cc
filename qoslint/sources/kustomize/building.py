"""Runs kustomize: where the files are, or on a copy when some must differ or the build would write."""

import os
import shutil
import tempfile
from collections.abc import Mapping
from typing import NamedTuple

from qoslint.config.settings import Target
from qoslint.sources.kustomize.failures import reason_from
from qoslint.sources.kustomize.graph import BuildFile, Closure, Graph
from qoslint.sources.kustomize.kustomization import ReferenceKind
from qoslint.syntax.encoding import Undecodable, decode
from qoslint.system import process
from qoslint.system.files import UnreadableError, describe
from qoslint.system.git import detached_environment

TIME_LIMIT_SECONDS = 120.0


class BuildError(Exception):
    """Its text is the reason, fit to be shown."""


def find_command() -> tuple[str, str] | None:
    if path := shutil.which("kustomize"):
        return os.path.abspath(path), "build"
    if path := shutil.which("kubectl"):
        return os.path.abspath(path), "kustomize"
    return None


class Kustomize(NamedTuple):
    command: tuple[str, ...]
    graph: Graph
    target: Target
    allow_network: bool

    def build(self, root: BuildFile, replaced: Mapping[str, bytes]) -> str:
        """`replaced` holds contents to build from in place of the files', by real path."""
        closure = self.graph.closure(root)
        # helm pulls its charts into the kustomization's folder.
        if not replaced and not closure.charts and closure.files.keys().isdisjoint(self.graph.pending):
            return self._run(root.folder, closure, None)
        try:
            with tempfile.TemporaryDirectory(prefix="qoslint-", ignore_cleanup_errors=True) as temporary:
                copy = _Copy(os.path.realpath(temporary))
                copy.fill(closure, self.graph, replaced)
                return self._run(copy.of(root.folder), closure, copy.folder)
        except OSError as error:
            raise BuildError(f"no temporary copy could be made: {describe(error)}") from None
        except UnreadableError as error:
            raise BuildError(f"one of its files cannot be read: {error}") from None

    def _run(self, folder: str, closure: Closure, copy: str | None) -> str:
        argv = [*self.command, ".", *(self._helm_flags() if closure.charts else ())]
        try:
            done = process.run(argv, timeout=TIME_LIMIT_SECONDS, cwd=folder, env=self._environment())
            if done.code:
                raise BuildError(reason_from(done.stderr, copy) or f"it ended with exit code {done.code}")
            return decode(done.stdout)
        except (process.ToolError, Undecodable) as error:
            raise BuildError(str(error)) from None

    def _helm_flags(self) -> list[str]:
        minor = self.target.kube_minor
        flags = ["--enable-helm", *([f"--helm-kube-version=1.{minor}.0"] if minor else [])]
        return flags + [f"--helm-api-versions={version}" for version in self.target.api_versions]

    def _environment(self) -> dict[str, str]:
        # A kuberc can give kubectl default flags, those that enable plugins among them.
        env = detached_environment() | {"KUBERC": "off", "GIT_TERMINAL_PROMPT": "0"}
        return env if self.allow_network else env | {"GIT_ALLOW_PROTOCOL": "none"}


class _Copy(NamedTuple):
    """Each file stands at its whole real path below the folder, so that every `..` stays inside."""

    folder: str

    def of(self, path: str) -> str:
        drive, rest = os.path.splitdrive(path)
        return os.path.join(self.folder, drive.strip(":\\/"), rest.lstrip(os.sep))

    def fill(self, closure: Closure, graph: Graph, replaced: Mapping[str, bytes]) -> None:
        for home in {graph.real(home.path) for home in closure.charts}:
            if os.path.isdir(home):
                shutil.copytree(home, self.of(home), ignore_dangling_symlinks=True, dirs_exist_ok=True)
        for path in closure.files:
            if path in replaced or os.path.isfile(path):
                os.makedirs(os.path.dirname(self.of(path)), exist_ok=True)
                with open(self.of(path), "wb") as file:
                    file.write(replaced[path] if path in replaced else graph.read(path))
        local = [
            each.path for each in closure.references if not each.is_remote and each.role is not ReferenceKind.CHART_HOME
        ]
        local += [config.path for config in closure.configs] + [home.path for home in closure.charts]
        # Links are kept as links, since kustomize goes by where they lead. A folder comes before what is in it.
        for path in sorted(local, key=len):
            if graph.real(path) != path and os.path.exists(path) and not os.path.lexists(self.of(path)):
                os.makedirs(os.path.dirname(self.of(path)), exist_ok=True)
                os.symlink(self.of(graph.real(path)), self.of(path), os.path.isdir(path))
