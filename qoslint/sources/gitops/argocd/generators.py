"""Works out the sets of parameters that the generators of an ApplicationSet give."""

import json
from collections.abc import Iterator, Sequence
from types import MappingProxyType
from typing import NamedTuple

from qoslint.model.spelling import excerpted, listed
from qoslint.sources.gitops import selectors
from qoslint.sources.gitops.argocd.cluster_generator import ClusterGenerator
from qoslint.sources.gitops.argocd.git_generator import GitGenerator
from qoslint.sources.gitops.argocd.templates import ApplicationTemplates, Parameters
from qoslint.sources.gitops.errors import FOLDER_BY_ITSELF, NotFollowedError
from qoslint.sources.mixed_trees import MalformedTextError, Mixed, as_string, flatten

MAX_APPLICATIONS = 5000
_DEEPEST = 2  # Argo CD lets a matrix or a merge hold one more, and no further


class Generators(NamedTuple):
    templates: ApplicationTemplates
    git: GitGenerator
    clusters: ClusterGenerator
    inherited: Parameters = MappingProxyType({})  # from the first generator of a matrix

    def generate(self, entry: Mixed, depth: int = 0) -> list[Parameters]:
        """Returns the sets of one item of `generators`."""
        kind, generator = kind_of(entry)
        if kind == "list":
            sets = list(self._list(generator))
        elif kind == "git":
            sets = self.git.generate(generator, self.inherited)
        elif kind == "clusters":
            sets = self.clusters.generate(generator, self.inherited)
        elif kind not in ("matrix", "merge"):
            reason = f"has a {excerpted(kind)} generator, which needs a running Argo CD or a service"
            step = "check the output of `argocd appset generate -o yaml`"
            raise NotFollowedError(reason, entry.source, note=FOLDER_BY_ITSELF, step=step)
        elif depth >= _DEEPEST:
            raise NotFollowedError("nests generators deeper than Argo CD allows", entry.source, fatal=True)
        else:
            sets = self._matrix(generator, depth + 1) if kind == "matrix" else self._merge(generator, depth + 1)
        check_count(len(sets))
        return [each for each in sets if _is_selected(each, entry.at("selector"))]

    def _list(self, generator: Mixed) -> Iterator[Parameters]:
        for element in generator.at("elements").items:
            if self.templates.is_go:
                yield element.entries
                continue
            values = {f"values.{key}": each for key, each in element.at("values").entries.items()}
            parameters = {key: each for key, each in element.entries.items() if key != "values"} | values
            if wrong := next((each for each in parameters.values() if not isinstance(each.data, str)), None):
                reason = "has a list element that is no string, which Argo CD takes only with `goTemplate: true`"
                raise NotFollowedError(reason, wrong.source, fatal=True)
            yield parameters
        text = generator.at("elementsYaml")
        try:
            elements = text.parse(f"{text.source.span} (elements)")
        except MalformedTextError as error:
            raise NotFollowedError(f"has an elementsYaml that is no YAML: {error}", text.source, fatal=True) from None
        yield from (Mixed.of(each).entries for each in (elements.items() if elements else ()))

    def _matrix(self, generator: Mixed, depth: int) -> list[Parameters]:
        children = generator.at("generators").items
        if len(children) != 2:
            raise NotFollowedError("has a matrix without exactly two generators", generator.source, fatal=True)
        firsts = self.generate(children[0], depth)
        # The second generator may use the first's parameters, except under `values`, which may also use its own.
        kind, inner = kind_of(children[1])
        seconds = self.templates.fill(
            children[1].with_entry(kind, inner.with_entry("values", inner.computes(""))), firsts
        )
        sets: list[Parameters] = []
        for first, second in zip(firsts, seconds, strict=True):
            entry = second.with_entry(kind, second.at(kind).with_entry("values", inner.at("values")))
            others = self._replace(inherited={**self.inherited, **first}).generate(entry, depth)
            check_count(len(sets) + len(others))
            sets += (self._combine(first, each, generator) for each in others)
        return sets

    def _combine(self, first: Parameters, second: Parameters, matrix: Mixed) -> Parameters:
        self.templates.allowance.spend(len(first) + len(second))
        clashes = [key for key in first if key in second and first[key].data != second[key].data]
        if clashes and not self.templates.is_go:
            reason = f"has a matrix whose generators both give {excerpted(listed(clashes))}, which Argo CD refuses"
            raise NotFollowedError(reason, matrix.source, fatal=True)
        return _override(second, first)

    def _merge(self, generator: Mixed, depth: int) -> list[Parameters]:
        keys, children = [each.text for each in generator.at("mergeKeys").items], generator.at("generators").items
        if not keys or len(children) < 2:
            raise NotFollowedError("has a merge without mergeKeys or two generators", generator.source, fatal=True)
        merged = _by_keys(self.generate(children[0], depth), keys, children[0])
        for child in children[1:]:
            later = _by_keys(self.generate(child, depth), keys, child)
            merged = {key: _override(each, later.get(key, {})) for key, each in merged.items()}
        return list(merged.values())


def kind_of(entry: Mixed) -> tuple[str, Mixed]:
    """Returns which generator an item of `generators` is, and its settings."""
    named = [(key, each) for key, each in entry.entries.items() if key != "selector" and not each.is_null]
    if len(named) != 1:
        raise NotFollowedError("has an item under `generators` that is not one generator", entry.source)
    return named[0]


def check_count(count: int) -> None:
    if count > MAX_APPLICATIONS:
        raise NotFollowedError(f"makes more than qoslint's limit of {MAX_APPLICATIONS:,} Applications", fatal=True)


def _override(weak: Parameters, strong: Parameters) -> Parameters:
    return {**weak, **{key: weak[key].merge(each) if key in weak else each for key, each in strong.items()}}


def _by_keys(sets: Sequence[Parameters], keys: Sequence[str], generator: Mixed) -> dict[str, Parameters]:
    found = {json.dumps([each[key].data if key in each else None for key in keys]): each for each in sets}
    if len(found) < len(sets):
        reason = "has a generator whose mergeKeys are not unique, which Argo CD refuses"
        raise NotFollowedError(reason, generator.source, fatal=True)
    return found


def _is_selected(parameters: Parameters, selector: Mixed) -> bool:
    if selectors.is_empty(selector):
        return True
    return selectors.selects(selector, {key: as_string(value).text for key, value in flatten(parameters)})
