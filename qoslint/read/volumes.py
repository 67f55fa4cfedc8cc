"""Reads what pods mount: sized emptyDirs, claims and ConfigMaps."""

from collections.abc import Iterator
from functools import partial

from qoslint.model.launch import ResourceReference, SourceText
from qoslint.model.objects import Declaration, ObjectRef
from qoslint.model.volumes import Claim, ClaimObject, ConfigMap, EmptyDir, Unparsed
from qoslint.read import lenient
from qoslint.read.fields import Fields, Tree
from qoslint.read.launches import as_scalar
from qoslint.read.metadata import read_suppressions
from qoslint.read.references import read_volume_references
from qoslint.syntax.documents import documents
from qoslint.syntax.tree import Document

KINDS = ("ConfigMap", "PersistentVolumeClaim")
_CLASS_ANNOTATION = "volume.beta.kubernetes.io/storage-class"


def read_volumes(
    fields: Fields, spec: Tree, references: list[ResourceReference]
) -> tuple[tuple[EmptyDir, ...], tuple[Claim, ...]]:
    """Returns a pod's sized emptyDirs and its ephemeral claims, and adds its volumes' references to `references`."""
    empty_dirs, claims = [], []
    for volume in lenient.mappings(spec, "volumes"):
        if "emptyDir" in volume and "sizeLimit" in lenient.mapping(volume, "emptyDir"):
            empty_dirs.append(_read_empty_dir(fields.path, spec, volume))
        elif "ephemeral" in volume:
            template = lenient.mapping(volume, "ephemeral", "volumeClaimTemplate")
            claims.append(read_claim(fields.path, template, lenient.text(volume, "name")))
        elif "downwardAPI" in volume or "projected" in volume:
            found = read_volume_references(fields, volume)
            references += [each._replace(is_used=bool(_mounted_by(spec, volume))) for each in found]
    return tuple(filter(None, empty_dirs)), tuple(filter(None, claims))


def _read_empty_dir(path: str, spec: Tree, volume: Tree) -> EmptyDir | None:
    empty_dir, name = lenient.mapping(volume, "emptyDir"), lenient.text(volume, "name")
    size, medium = lenient.quantity(path, empty_dir, "sizeLimit"), lenient.text(empty_dir, "medium")
    if size is None or medium not in ("", "Memory"):
        return None
    return EmptyDir(name=name, size=size, in_memory=bool(medium), containers=tuple(_mounted_by(spec, volume)))


def _mounted_by(spec: Tree, volume: Tree) -> list[str]:
    name = lenient.text(volume, "name")
    return [
        lenient.text(container, "name")
        for key in ("initContainers", "containers")
        for container in lenient.mappings(spec, key)
        if any(lenient.text(mount, "name") == name for mount in lenient.mappings(container, "volumeMounts"))
    ]


def read_claim(path: str, tree: Tree, name: str = "") -> Claim | None:
    """Reads a claim or a template for one. `name` is given for an ephemeral volume, whose template has none."""
    metadata, spec = lenient.mapping(tree, "metadata"), lenient.mapping(tree, "spec")
    storage = lenient.quantity(path, lenient.mapping(spec, "resources", "requests"), "storage")
    if storage is None or storage.milli <= 0:
        return None
    annotated = lenient.text(lenient.mapping(metadata, "annotations"), _CLASS_ANNOTATION)
    return Claim(
        name=name or lenient.text(metadata, "name"),
        storage=storage,
        storage_class=annotated or lenient.text(spec, "storageClassName"),
        is_ephemeral=bool(name),
    )


def keep_unparsed(document: Document, path: str, namespace: str) -> Iterator[Unparsed]:
    """Keeps a skipped document that may be a ConfigMap or a claim, in case a container or a policy asks for it."""
    if " ConfigMap" in document.text or " PersistentVolumeClaim" in document.text:
        source = SourceText(path=path, text=document.text, line=document.line)
        yield Unparsed(source=source, parse=partial(_parse, source, namespace))


def _parse(source: SourceText, namespace: str) -> list[ConfigMap | ClaimObject]:
    found: list[ConfigMap | ClaimObject] = []
    for document in documents(source.text, first_line=source.line):
        root = document.root.value if document.root and isinstance(document.root.value, dict) else {}
        kind = lenient.text(root, "kind")
        if lenient.text(root, "apiVersion") == "v1" and kind.removesuffix("List") in KINDS:
            for tree in lenient.mappings(root, "items") if kind.endswith("List") else (root,):
                found += read_volume_source(source, tree, kind.removesuffix("List"), namespace)
    return found


def read_volume_source(source: SourceText, tree: Tree, kind: str, namespace: str) -> Iterator[ConfigMap | ClaimObject]:
    fields, metadata = Fields(source.path), lenient.mapping(tree, "metadata")
    name = lenient.stated(fields, metadata, "name")
    if name is None:
        return
    ref = ObjectRef(kind=kind, namespace=lenient.text(metadata, "namespace") or namespace, name=name.value)
    if kind == "ConfigMap":
        data = {key: as_scalar(node) for key, node in lenient.mapping(tree, "data").items()}
        yield ConfigMap(ref=ref, source=source, data=data)
    elif claim := read_claim(source.path, tree):
        written = lenient.mapping(metadata, "annotations")
        annotations = {key: value for key in written if (value := lenient.stated(fields, written, key))}
        declaration = Declaration(ref=ref, span=name.span, suppressions=read_suppressions(annotations))
        yield ClaimObject(claim=claim, declaration=declaration)
