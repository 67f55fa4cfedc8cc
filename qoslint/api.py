"""qoslint as a library. Together with the command line, this is all that is public.

Both functions return the document that `--format json` prints, as plain dicts and lists:

    from qoslint import api

    report = api.check(["manifests/"], namespace="shop")
    for finding in report["findings"]:
        print(finding["rule"], finding["location"])

They print nothing and change no file. Like the command line, they look for `.qoslint.yaml` from the working directory
upward, and give paths relative to it.
"""

import os
from collections.abc import Iterable, Mapping
from typing import Any, TypedDict, Unpack

from qoslint.commands.check import check as find_problems
from qoslint.commands.explain import explain as resolve_pods
from qoslint.config import settings_for
from qoslint.config.settings import Options, Settings
from qoslint.model.result import RunError
from qoslint.report.document import document

__all__ = ["RunError", "check", "explain"]

_Path = str | os.PathLike[str]
_Paths = _Path | Iterable[_Path]
_Texts = str | Iterable[str]


class _InputOptions(TypedDict, total=False):
    config: _Path | None
    targets: _Texts
    exclude: _Texts
    variables: Mapping[str, str] | _Texts
    namespace: str | None
    kube_version: str | None
    cluster_files: _Paths
    nodes: _Texts
    no_inject: bool
    live: bool
    running: bool
    kubeconfig: _Path | None
    context: str | None
    values: _Paths
    sets: _Texts
    release_name: str | None
    api_versions: _Texts
    ci_values: bool
    allow_network: bool
    no_cache: bool
    allow_paths: _Paths
    audit: bool | None


class _CheckOptions(_InputOptions, total=False):
    select: _Texts
    extend_select: _Texts
    ignore: _Texts
    fail_on: str | None
    strict: bool
    since: str | None
    against: _Paths
    baseline: _Path | None
    usage: _Path | None
    prometheus: str | None
    window: str | None
    prometheus_ca: _Path | None
    prometheus_selector: str | None
    prometheus_headers: _Texts


def check(paths: _Paths = (), **options: Unpack[_CheckOptions]) -> dict[str, Any]:
    """What is wrong. Raises RunError when the run cannot start, as with a bad option or config file.

    What could not be read is not raised: it is under "unchecked", and ["summary"]["exit_code"] accounts for it.
    """
    return document(find_problems(_settings(paths, options, _CheckOptions.__optional_keys__), located=True))


def explain(paths: _Paths = (), *, totals: bool = False, **options: Unpack[_InputOptions]) -> dict[str, Any]:
    """What each pod will be. The same document as from `check`, with no findings. `totals` adds "totals" to it."""
    return document(resolve_pods(_settings(paths, options, _InputOptions.__optional_keys__), totals=totals))


def _settings(paths: _Paths, options: Any, known: frozenset[str]) -> Settings:
    for name in options.keys() - known:
        raise TypeError(f"unexpected keyword argument {name!r}")
    given = {name: _as_option(name, value) for name, value in {"paths": paths, **options}.items() if value is not None}
    return settings_for(Options(**given, lists_everything=True))


def _as_option(name: str, value: Any) -> Any:
    if isinstance(value, Mapping):
        return tuple(f"{key}={each}" for key, each in value.items())
    if isinstance(Options._field_defaults[name], tuple):
        return tuple(map(os.fspath, [value] if isinstance(value, str | os.PathLike) else value))
    return value if isinstance(value, bool) or Options._field_defaults[name] is False else os.fspath(value)
