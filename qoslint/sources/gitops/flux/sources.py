"""Finds the files behind a `sourceRef`: in this repository, in a configured folder, or in a download."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import partial

from qoslint.model.spelling import excerpted, listed_briefly
from qoslint.sources.gitops.deployments import Walk
from qoslint.sources.gitops.flux.artifacts import Artifact, within_limit
from qoslint.sources.gitops.flux.entry_points import BOOTSTRAP_NAME
from qoslint.sources.gitops.flux.generators import CopyStep, copy_files, find_steps
from qoslint.sources.gitops.flux.ignoring import IgnoreRules
from qoslint.sources.gitops.flux.unknown_variables import require_known
from qoslint.sources.gitops.objects import FoundObject, ObjectKey, key_of
from qoslint.sources.placed import Placed
from qoslint.sources.remote.copies import Copy
from qoslint.sources.remote.urls import UnavailableError, identity
from qoslint.system.files import shown

MAX_NESTED_SOURCES = 5
_GIT_REFERENCES = ("commit", "name", "semver", "tag", "branch")  # the first that is set wins


def find_declared(key: ObjectKey, walk: Walk) -> FoundObject:
    kind, namespace, name = key
    source = walk.find(kind, namespace, name)
    if source is None:
        require_known("the name of its source", namespace, name)
        files = sorted({each.body.path for each in walk.find_in_files(key)})
        why = (
            f"is not deployed with it, and differs in {listed_briefly(files)}" if files else "is not in the repository"
        )
        raise UnavailableError(f"needs {kind} {namespace}/{name}, which {why}")
    return source


def find_artifact(key: ObjectKey, walk: Walk) -> Artifact:
    """Finds the files that a source gives. Raises UnavailableError."""
    return _ArtifactFinder(walk).find(key, depth=0)


class _ArtifactFinder:
    """Looks sources up each time, so that the walk knows what was used. Their files are listed once in a run."""

    def __init__(self, walk: Walk) -> None:
        self._walk = walk
        self._found: dict[ObjectKey, Artifact] = {}

    def find(self, key: ObjectKey, depth: int) -> Artifact:
        if depth > MAX_NESTED_SOURCES:
            cause = f"they form a cycle, or are nested deeper than qoslint's limit of {MAX_NESTED_SOURCES}"
            raise UnavailableError("needs sources that copy from each other", cause)
        if key not in self._found:
            find = self._find_generated if key[0] == "ExternalArtifact" else self._find_repository
            self._found[key] = find(key, depth + 1)
        return self._found[key]

    def _find_repository(self, key: ObjectKey, depth: int) -> Artifact:
        walk, source = self._walk, self._walk.find(*key)
        copy, spec = _find_copy(key, walk), source.body.at("spec") if source else None
        ignore = spec.string("ignore") if spec else ""
        sparse = spec.strings("sparseCheckout") if spec else ()
        entries = spec.items("include") if spec else ()
        names = [each.string("repository", "name") for each in entries]
        sources = tuple(self.find(("GitRepository", key[1], name), depth) for name in names)
        paths = tuple(
            (_normal(each.string("fromPath")), _normal(each.string("toPath") or name))
            for each, name in zip(entries, names, strict=True)
        )

        def make() -> Artifact:
            rules = IgnoreRules(walk.remotes.confine(copy.root), copy.path, ignore, sparse)
            return Artifact(copy, walk, rules, within_limit(_list_included(sources, paths)), sources)

        return walk.request.memo.once((Artifact, walk.request.workspace, copy, ignore, sparse, sources, paths), make)

    def _find_generated(self, key: ObjectKey, depth: int) -> Artifact:
        _, namespace, name = key
        for generator in self._walk.find_all("ArtifactGenerator", namespace):
            steps = find_steps(generator, name, partial(self._find_alias, generator, depth=depth))
            if steps is not None:
                return self._generate(generator, name, steps, depth)
        raise UnavailableError(
            f"needs ExternalArtifact {namespace}/{name}, which no ArtifactGenerator in the repository makes"
        )

    def _find_alias(self, generator: FoundObject, alias: str, depth: int) -> Artifact:
        for each in generator.body.items("spec", "sources"):
            if each.string("alias") == alias:
                return self.find(key_of(each, generator.namespace), depth)
        cause = f"none of its sources has the alias {excerpted(alias)}"
        raise UnavailableError(f"needs an artifact that {generator.ref} cannot make", cause)

    def _generate(self, generator: FoundObject, name: str, steps: tuple[CopyStep, ...], depth: int) -> Artifact:
        walk = self._walk
        require_known(f"a path of {generator.ref}", *(each.pattern + each.destination for each in steps))
        sources = {each.alias: self._find_alias(generator, each.alias, depth) for each in steps}
        # The folder exists only in the artifact's workspace. Its name is shown if a build fails.
        folder = shown(os.path.join(walk.root, "(ExternalArtifact {})".format(re.sub(r"[^\w.-]", "_", name))))
        remark = "; ".join(dict.fromkeys(filter(None, (each.copy.remark for each in sources.values()))))

        def make() -> Artifact:
            copy = Copy(path=folder, root=folder, remark=remark)
            return Artifact(copy, walk, None, copy_files(steps, sources, generator), tuple(sources.values()))

        return walk.request.memo.once((Artifact, walk.request.workspace, folder, steps, *sources.values()), make)


def _find_copy(key: ObjectKey, walk: Walk) -> Copy:
    kind, _, name = key
    if key == walk.own_source or (walk.find(*key) is None and (kind, name) == ("GitRepository", BOOTSTRAP_NAME)):
        return Copy(path=walk.root, root=walk.root)
    if walk.published and (kind, name) == ("OCIRepository", BOOTSTRAP_NAME) and walk.find(*key) is None:
        remark = f"OCIRepository {name} is not declared, and was taken to hold the files of {walk.published}/"
        return Copy(path=walk.published, root=walk.published, remark=remark)
    spec = find_declared(key, walk).body
    url = spec.string("spec", "url")
    if kind == "GitRepository":
        revision = _revision_of(spec)
        if _is_own_source_again(url, revision, walk):
            return Copy(path=walk.root, root=walk.root)
        require_known("the address of its source", url)
        return walk.remotes.find_repository(url, revision)
    if kind == "OCIRepository" and walk.remotes.is_configured(url):
        return walk.remotes.find_repository(url)
    if kind == "OCIRepository":
        raise UnavailableError(f"needs the files in {url}", step="`sources` in the config can say where they are")
    raise UnavailableError(f"needs the files in {kind} {name}, which qoslint cannot read")


def _list_included(
    sources: Sequence[Artifact], paths: Sequence[tuple[str, str]]
) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Mirrors reconcileInclude. Each of `paths` is a `fromPath` with its `toPath`."""
    for source, (start, destination) in zip(sources, paths, strict=True):
        names = [name for name in source.files if not start or f"{name}/".startswith(f"{start}/")]
        if not names:
            raise UnavailableError("needs a source whose `include` fails", f"{excerpted(start, 200)} has no file")
        for name in names:
            yield _normal(f"{destination}/{name.removeprefix(start)}"), source.files[name]


def _normal(path: str) -> str:
    return posixpath.normpath(f"/{path}").lstrip("/").replace("\0", "?")


def _is_own_source_again(url: str, revision: str, walk: Walk) -> bool:
    """Whether another GitRepository names what the entry point's does. A fork or a mirror has no such git remote."""
    own = walk.find(*walk.own_source) if walk.own_source else None
    if own is None or identity(own.body.string("spec", "url")) != identity(url):
        return False
    return _revision_of(own.body) == revision


def _revision_of(source: Placed) -> str:
    return next(filter(None, (source.string("spec", "ref", field) for field in _GIT_REFERENCES)), "")
