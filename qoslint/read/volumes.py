"""Reads what pods mount: sized emptyDirs, claims and ConfigMaps."""

from collections.abc import Iterator
from functools import partial

from qoslint.model.launch import ResourceReference, SourceText
from qoslint.model.objects import Block, BlockKind, Declaration, Fault, ObjectRef
from qoslint.model.span import Stated
from qoslint.model.volumes import Claim, ClaimObject, ConfigMap, EmptyDir, Unparsed
from qoslint.read import lenient
from qoslint.read.fields import Fields, Tree, is_set
from qoslint.read.launches import as_scalar
from qoslint.read.metadata import read_suppressions
from qoslint.read.placeholders import may_become_quantity
from qoslint.read.references import read_volume_references
from qoslint.syntax.documents import documents
from qoslint.syntax.nodes import entries_of
from qoslint.syntax.tree import Document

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


def read_mounted_claims(fields: Fields, spec: Tree) -> Iterator[Stated[str]]:
    """Yields the names of the claims that a pod's containers mount."""
    for volume in lenient.mappings(spec, "volumes"):
        name = lenient.stated(fields, lenient.mapping(volume, "persistentVolumeClaim"), "claimName")
        if name and _mounted_by(spec, volume):
            yield name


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
    has_no_class = is_set(spec, "storageClassName") and not lenient.text(spec, "storageClassName")
    return Claim(
        name=name or lenient.text(metadata, "name"),
        storage=storage,
        storage_class=annotated or lenient.text(spec, "storageClassName"),
        is_ephemeral=bool(name),
        access_modes=lenient.texts(spec, "accessModes"),
        is_provisioned=not (lenient.text(spec, "volumeName") or has_no_class),
    )


def read_volume_sizes(fields: Fields, spec: Tree) -> Iterator[Block]:
    """Reads the sizes of a pod's emptyDirs and ephemeral claims."""
    for volume in lenient.mappings(spec, "volumes"):
        name = lenient.text(volume, "name")
        if "emptyDir" in volume:
            yield from read_size(fields, lenient.mapping(volume, "emptyDir"), "sizeLimit", f"the emptyDir {name!r}")
        elif "ephemeral" in volume:
            yield from read_claim_size(fields, lenient.mapping(volume, "ephemeral", "volumeClaimTemplate"), name)


def read_claim_size(fields: Fields, tree: Tree, name: str = "") -> Iterator[Block]:
    name = name or lenient.text(lenient.mapping(tree, "metadata"), "name")
    requests = lenient.mapping(tree, "spec", "resources", "requests")
    return read_size(fields, requests, "requests.storage", f"the claim {name!r}")


def read_size(fields: Fields, parent: Tree, field: str, owner: str) -> Iterator[Block]:
    """Reads a volume's size from the last key of `field`. No class depends on it, so a placeholder is skipped."""
    key, side = field.rpartition(".")[2], "limit" if "Limit" in field else "request"
    if not is_set(parent, key) or may_become_quantity(lenient.text(parent, key)):
        return
    size = fields.quantity(parent[key], field)
    if size is not None and size.milli < 0:
        reason = f"{owner} has a negative storage {side} of {size}"
        fields.refuse(reason, size.labelled("negative"), "write a size above 0", field, Fault.QUANTITY)
    sizes = {} if size is None else {"storage": size}
    yield Block(sizes, {}, fields.key_span(parent[key], key), owner=owner, kind=BlockKind.VOLUME, sides=(side, ""))


def read_claim_object(path: str, tree: Tree, namespace: str) -> Iterator[ClaimObject]:
    fields, metadata = Fields(path), lenient.mapping(tree, "metadata")
    if (name := lenient.stated(fields, metadata, "name")) and (claim := read_claim(path, tree)):
        ref = ObjectRef("PersistentVolumeClaim", lenient.text(metadata, "namespace") or namespace, name.value)
        written = lenient.mapping(metadata, "annotations")
        annotations = {key: value for key in written if (value := lenient.stated(fields, written, key))}
        declaration = Declaration(ref=ref, span=name.span, suppressions=read_suppressions(annotations))
        yield ClaimObject(claim=claim, declaration=declaration)


def keep_unparsed(document: Document, path: str, namespace: str) -> Unparsed:
    """Keeps a skipped ConfigMap, or a list of them, in case a container asks for it."""
    source = SourceText(path=path, text=document.text, line=document.line)
    return Unparsed(source=source, parse=partial(_parse, source, namespace))


def _parse(source: SourceText, namespace: str) -> list[ConfigMap]:
    found: list[ConfigMap] = []
    for document in documents(source.text, first_line=source.line):
        root = entries_of(document.root)
        for tree in lenient.mappings(root, "items") if lenient.text(root, "kind").endswith("List") else (root,):
            found += read_config_map(source, tree, namespace)
    return found


def read_config_map(source: SourceText, tree: Tree, namespace: str) -> Iterator[ConfigMap]:
    metadata = lenient.mapping(tree, "metadata")
    if name := lenient.stated(Fields(source.path), metadata, "name"):
        ref = ObjectRef(kind="ConfigMap", namespace=lenient.text(metadata, "namespace") or namespace, name=name.value)
        data = {key: as_scalar(node) for key, node in lenient.mapping(tree, "data").items()}
        yield ConfigMap(ref=ref, source=source, data=data)
