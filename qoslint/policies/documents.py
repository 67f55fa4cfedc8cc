"""Reads objects again in full. A run keeps only what its rules need, and a policy may look at any field."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, lru_cache

from qoslint.cel import CannotEvaluateError
from qoslint.kinds.table import group_of
from qoslint.model.span import Span
from qoslint.policies.engine import Json
from qoslint.policies.trees import as_json
from qoslint.policies.values import get
from qoslint.read import lenient
from qoslint.read.fields import Fields
from qoslint.read.metadata import type_of
from qoslint.read.reader import ReadOptions
from qoslint.read.templates import parse_templated
from qoslint.read.written import as_written
from qoslint.syntax.documents import Skip, documents
from qoslint.syntax.tree import Node, node_at


class Files:
    """Finds objects in rendered outputs, or else in the plain files on disk."""

    def __init__(
        self,
        outputs: Mapping[str, str],
        read: Callable[[str], str],
        options: ReadOptions,
        paths_for: Callable[[str], Iterable[str]],
    ) -> None:
        """`paths_for` gives the paths to search for a kind."""
        self.outputs, self._read, self._options, self._paths_for = outputs, read, options, paths_for
        self._by_name = lru_cache(maxsize=2)(self._index)  # workloads come file by file
        self._of_kind = cache(self._index_kind)

    def find(self, group: str, kind: str, namespace: str, name: str | None = None) -> list[Json]:
        """Returns the objects of a kind that count in a namespace: all of them, or those with one name."""
        index = self._of_kind(group, kind)
        return [*index.get((namespace, name), ()), *index.get((None, name), ())]

    def object_at(self, name: Span) -> Node | None:
        """Returns the object whose name is written there."""
        return self._by_name(name.path).get((name.line, name.column)) if name.line else None

    def as_json(self, node: Node, path: str) -> Json:
        data: Json = as_json(node, is_template=path not in self.outputs)
        return data

    def _index(self, path: str) -> dict[tuple[int, int], Node]:
        objects = self._objects(path, self._options.kinds.may_skip)
        names = (
            (node_at(each, "metadata", "name") or node_at(each, "metadata", "generateName"), each) for each in objects
        )
        return {(name.line, name.column): each for name, each in names if name}

    def _index_kind(self, group: str, kind: str) -> dict[tuple[str | None, str | None], list[Json]]:
        """Indexes each object by its namespace and its name, and again with None for the name."""
        # A custom resource that names no namespace may be cluster-wide.
        default = self._options.namespace if kind in ("ConfigMap", "LimitRange", "ResourceQuota") else None
        index = defaultdict(list)
        for each in self._find_kind(group, kind):
            namespace = get(each, "metadata", "namespace")
            for name in (_name_of(each), None):
                index[str(namespace) if namespace else default, name].append(each)
        return index

    def _find_kind(self, group: str, kind: str) -> Iterator[Json]:
        for path in (path for path in self._paths_for(kind) if kind in self._text(path)):
            for node in self._objects(path, lambda other, _: other not in (kind, "List")):
                assert isinstance(node.value, dict)
                api_version, its_kind = type_of(node.value)
                is_wanted = (group_of(api_version), its_kind) == (group, kind)
                if is_wanted and lenient.mapping(node.value, "metadata"):
                    yield as_written(Fields(path), node)

    def _text(self, path: str) -> str:
        return self.outputs.get(path) or self._read(path)

    def _objects(self, path: str, skip: Skip) -> Iterator[Node]:
        for document in documents(self._text(path), skip):
            is_filled = path in self.outputs and not self._options.variables
            root = (document if is_filled else parse_templated(document, dict(self._options.variables)).document).root
            members = node_at(root, "items")
            for node in members.value if members and isinstance(members.value, list) else (root,):
                if node and isinstance(node.value, dict):
                    yield node


class ObjectsInReach:
    """The objects of a scope's own output, or else those of the plain files."""

    def __init__(self, own: Files, plain: Files) -> None:
        self._own, self._plain = own, plain
        self._found: dict[int, Json] = {}

    @property
    def found(self) -> Iterable[Json]:
        return self._found.values()

    def find(self, api_version: str, kind: str, namespace: str, name: str) -> Json:
        found = self._find(api_version, kind, namespace, name)
        if not found:
            raise CannotEvaluateError("is not in the input", f"the {kind} {name}")
        if any(each != found[0] for each in found):
            raise CannotEvaluateError("is defined in more than one way", f"the {kind} {name}")
        return found[0]

    def find_all(self, api_version: str, kind: str, namespace: str) -> list[Json]:
        return self._find(api_version, kind, namespace, None)

    def _find(self, api_version: str, kind: str, namespace: str, name: str | None) -> list[Json]:
        if kind == "Secret":
            raise CannotEvaluateError("reads a Secret", "it")
        own, plain = (files.find(group_of(api_version), kind, namespace, name) for files in (self._own, self._plain))
        names = set(map(_name_of, own))
        found = own + [each for each in plain if _name_of(each) not in names]
        self._found.update((id(each), each) for each in found)
        return found


def _name_of(found: Json) -> str:
    return str(get(found, "metadata", "name"))
