"""Runs kustomize: where the files are, or on a copy when some must differ or the build would write."""

import os
import shutil
from collections.abc import Mapping
from typing import NamedTuple

from qoslint.config.settings import Target
from qoslint.sources.kustomize.failures import reason_from
from qoslint.sources.kustomize.graph import BuildFile, Closure, Graph
from qoslint.syntax.encoding import Undecodable, decode
from qoslint.system import process
from qoslint.system.files import UnreadableError, describe
from qoslint.system.git import detached_environment
from qoslint.workspace.copies import below, on_disk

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
        """Returns the root's output. `replaced` holds contents to build from in place of the files', by real path."""
        closure = self.graph.closure(root)
        links = [each.path for each in (*closure.local_references, *closure.charts)]
        links += [each.path for each in closure.configs]
        homes = {self.graph.real(home.path) for home in closure.charts}  # helm pulls its charts into these
        try:
            with on_disk(self.graph.workspace.overlaid(replaced), closure.files, links, homes) as prefix:
                return self._run(below(prefix, root.folder), closure, prefix)
        except OSError as error:
            raise BuildError(f"no temporary copy could be made: {describe(error)}") from None
        except UnreadableError as error:
            raise BuildError(f"one of its files cannot be read: {error}") from None

    def _run(self, folder: str, closure: Closure, prefix: str) -> str:
        argv = [*self.command, ".", *(self._helm_flags() if closure.charts else ())]
        try:
            done = process.run(argv, timeout=TIME_LIMIT_SECONDS, cwd=folder, env=self._environment())
            if done.code:
                raise BuildError(reason_from(done.stderr, prefix) or f"it ended with exit code {done.code}")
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
