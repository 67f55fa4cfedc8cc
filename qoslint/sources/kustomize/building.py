"""Runs kustomize: where the files are, or on a copy when some must differ or the build would write."""

import os
import shutil
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from qoslint.sources.kustomize.failures import reason_from
from qoslint.sources.kustomize.graph import BuildFile, Closure, Graph
from qoslint.sources.protocol import Request
from qoslint.syntax.encoding import Undecodable, decode
from qoslint.system import process
from qoslint.system.files import UnreadableError, describe
from qoslint.system.git import detached_environment
from qoslint.system.memo import digest
from qoslint.workspace import Workspace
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
    request: Request
    restricted: bool = True  # whether kustomize's load restrictor is on

    def build(self, root: BuildFile, replaced: Mapping[str, bytes]) -> str:
        """Returns the root's output. `replaced` holds contents to build from in place of the files', by real path."""
        closure, workspace = self.graph.closure(root), self.graph.workspace.overlaid(replaced)
        build = partial(self._build, root, closure, workspace)
        if closure.charts:
            return build()
        # Two clusters often deploy the same folder, and most folders are the same on both sides of a comparison.
        contents = (each for path in closure.files for each in (path, workspace.read_if_there(path)))
        links = (self.graph.real(each.path) for each in closure.local_references)
        return self.request.memo.once((root.folder, self.restricted, digest(contents), digest(links)), build)

    def _build(self, root: BuildFile, closure: Closure, workspace: Workspace) -> str:
        links = [each.path for each in (*closure.local_references, *closure.charts)]
        links += [each.path for each in closure.configs]
        homes = {self.graph.real(home.path) for home in closure.charts}  # helm pulls its charts into these
        try:
            with on_disk(workspace, closure.files, links, homes) as prefix:
                return self._run(below(prefix, root.folder), closure, prefix)
        except OSError as error:
            raise BuildError(f"no temporary copy could be made: {describe(error)}") from None
        except UnreadableError as error:
            raise BuildError(f"one of its files cannot be read: {error}") from None

    def _run(self, folder: str, closure: Closure, prefix: str) -> str:
        argv = [*self.command, ".", *(self._helm_flags() if closure.charts else ())]
        argv += [] if self.restricted else ["--load-restrictor=LoadRestrictionsNone"]
        try:
            done = process.run(argv, timeout=TIME_LIMIT_SECONDS, cwd=folder, env=self._environment())
            if done.code:
                raise BuildError(reason_from(done.stderr, prefix) or f"it ended with exit code {done.code}")
            return decode(done.stdout)
        except (process.ToolError, Undecodable) as error:
            raise BuildError(str(error)) from None

    def _helm_flags(self) -> list[str]:
        minor = self.request.target.kube_minor
        flags = ["--enable-helm", *([f"--helm-kube-version=1.{minor}.0"] if minor else [])]
        return flags + [f"--helm-api-versions={version}" for version in self.request.target.api_versions]

    def _environment(self) -> dict[str, str]:
        # A kuberc can give kubectl default flags, those that enable plugins among them.
        env = detached_environment() | {"KUBERC": "off", "GIT_TERMINAL_PROMPT": "0"}
        env.setdefault("GOGC", "400")  # Go's default spends a third of a large build on collecting garbage
        return env if self.request.options.allow_network else env | {"GIT_ALLOW_PROTOCOL": "none"}
