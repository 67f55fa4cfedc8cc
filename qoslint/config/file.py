"""Turns .qoslint.yaml into a Config. Paths in it are relative to the file."""

import os
from typing import Any

from qoslint.config.document import ConfigDocument
from qoslint.config.extensions import read_injectors, read_kinds
from qoslint.config.nodes import sketch
from qoslint.config.settings import Config, Expectation, Ignore, Match, RuleSetting, Target
from qoslint.kube.versions import minor_of
from qoslint.model.finding import Severity
from qoslint.model.result import RunError
from qoslint.model.span import Span, Stated
from qoslint.model.workload import QoS
from qoslint.system.files import shown


def read_config(path: str) -> Config:
    document = ConfigDocument(path)
    data = document.data
    return Config(
        folder=os.path.dirname(path) or ".",
        path=path,
        base=_target(document, data),
        targets=_targets(document),
        exclude=_texts(data.get("exclude")),
        rules={
            rule: _rule(setting, document.span("rules", rule, key=True))
            for rule, setting in data.get("rules", {}).items()
        },
        expect=tuple(
            Expectation(_match(entry), Stated(QoS(entry["qos"]), document.span("expect", index, "qos")))
            for index, entry in enumerate(data.get("expect", ()))
        ),
        ignore=tuple(
            Ignore(
                Stated(entry["rule"], document.span("ignore", index, "rule")._replace(length=len(entry["rule"]))),
                _match(entry),
                entry.get("container", "*"),
                entry.get("path"),
            )
            for index, entry in enumerate(data.get("ignore", ()))
        ),
        fail_on=data.get("fail-on", "error"),
        strict=data.get("strict", False),
        inject=data.get("inject", True),
        injectors=read_injectors(document),
        kinds=read_kinds(document),
    )


def _targets(document: ConfigDocument) -> tuple[Target, ...]:
    targets: dict[str, Target] = {}
    for index, entry in enumerate(document.data.get("targets", ())):
        if entry["name"] in targets:
            raise RunError(f"{document.span('targets', index, 'name')}: a second target is named {entry['name']!r}")
        targets[entry["name"]] = _target(document, entry, "targets", index)
    return tuple(targets.values())


def _target(document: ConfigDocument, entry: dict[str, Any], *route: str | int) -> Target:
    def paths(key: str) -> tuple[str, ...]:
        return tuple(shown(os.path.join(os.path.dirname(document.path), path)) for path in _texts(entry.get(key)))

    try:
        kube_minor = minor_of(entry["kube-version"]) if "kube-version" in entry else None
    except ValueError as error:
        raise RunError(f"{document.span(*route, 'kube-version')}: {error}") from None
    return Target(
        name=entry.get("name", ""),
        paths=paths("paths"),
        namespace=entry.get("namespace"),
        kube_minor=kube_minor,
        cluster_files=paths("cluster-file"),
        nodes=tuple(
            sketch(fields, index, document.span(*route, "nodes", index))
            for index, fields in enumerate(entry.get("nodes", ()))
        ),
        values=paths("values"),
        sets=_texts(entry.get("set")),
        release_name=entry.get("release-name"),
        api_versions=_texts(entry.get("api-versions")),
    )


def _rule(setting: str | dict[str, Any], span: Span) -> RuleSetting:
    options: dict[str, Any] = {"severity": setting} if isinstance(setting, str) else dict(setting)
    level = options.pop("severity", None)
    return RuleSetting(span, level != "off", None if level in (None, "off") else Severity(level), options)


def _match(entry: dict[str, str]) -> Match:
    return Match._make(entry.get(field, "*") for field in Match._fields)


def _texts(value: str | list[str] | None) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value or ())
