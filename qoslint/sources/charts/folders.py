"""Reads a chart's folder as helm does: links are followed, and .helmignore leaves files out."""

from collections.abc import Iterator

from qoslint.model.record import Record
from qoslint.sources.charts.archives import Allowance
from qoslint.sources.charts.catalog import Catalog, joined
from qoslint.sources.charts.errors import ChartError
from qoslint.sources.globs import matches_segments
from qoslint.syntax.encoding import Undecodable, decode
from qoslint.system.files import UnreadableError, describe, shown
from qoslint.workspace import Workspace

_NEVER_READ = frozenset((".git", ".hg", ".svn"))
_HIDDEN_TEMPLATES = "templates/.?*"  # helm's own rule


class File(Record):
    data: bytes
    path: str  # as reports show it; the archive's, for a file in one
    packaged: bool = False

    @property
    def text(self) -> str:
        """Is empty for a file that cannot be decoded, of which helm will complain."""
        try:
            return decode(self.data)
        except Undecodable:
            return ""


class _Rule(Record):
    pattern: str
    anchored: bool
    folders_only: bool
    negated: bool

    def leaves_out(self, path: str, is_folder: bool) -> bool:
        """Mirrors helm's ignore.Rules, in which `!pattern` leaves out everything else."""
        matches = matches_segments(self.pattern, path if self.anchored else path.rpartition("/")[2])
        return (matches and (is_folder or not self.folders_only)) != self.negated


def list_folder(folder: str, catalog: Catalog, allowance: Allowance) -> dict[str, str]:
    """Returns the path of each file that helm would read, by its name below the folder."""
    ignore_file = joined(folder, ".helmignore")
    text = _read(ignore_file, catalog).decode("utf-8-sig", "replace") if catalog.workspace.is_file(ignore_file) else ""
    lines = (line.strip() for line in (*text.splitlines(), _HIDDEN_TEMPLATES))
    rules = [_rule(line) for line in lines if line and not line.startswith("#")]
    return dict(_walk(catalog.workspace, folder, "", rules, (catalog.workspace.real(folder),), allowance))


def list_links(folder: str, catalog: Catalog) -> dict[str, str]:
    """Returns the real path of each file that helm would reach through a link, by its path in the folder."""
    try:
        listed = list_folder(folder, catalog, Allowance()) if _has_links(catalog.workspace, folder) else {}
    except (ChartError, OSError):  # the render says what is wrong
        return {}
    paths = ((joined(folder, name), path) for name, path in listed.items())
    return {own: catalog.workspace.real(path) for own, path in paths if own != path}


def _has_links(workspace: Workspace, folder: str) -> bool:
    """This is much quicker than applying .helmignore, and few charts have a link."""
    pending = [folder]
    while pending:
        entries = workspace.entries(current := pending.pop()).values()
        if any(each.is_symlink() for each in entries):
            return True
        pending += (joined(current, each.name) for each in entries if each.name not in _NEVER_READ and each.is_dir())
    return False


def read_folder(folder: str, catalog: Catalog, allowance: Allowance) -> dict[str, File]:
    files = {}
    for name, path in list_folder(folder, catalog, allowance).items():
        listed = joined(folder, name)
        label = "" if path == listed else f"{listed} is a link to {path}"
        files[name] = File(data=_read(path, catalog, label), path=path)
        allowance.spend(len(files[name].data), files=0)
    return files


def _rule(line: str) -> _Rule:
    pattern = line.removeprefix("!")
    body = pattern.removesuffix("/")
    return _Rule(
        pattern=body.removeprefix("/"),
        anchored="/" in body,
        folders_only=pattern.endswith("/"),
        negated=line.startswith("!"),
    )


def _walk(
    workspace: Workspace, folder: str, prefix: str, rules: list[_Rule], linked: tuple[str, ...], allowance: Allowance
) -> Iterator[tuple[str, str]]:
    try:
        found = workspace.entries(folder).values()
        entries = sorted((entry.name, entry.is_dir(), entry.is_file(), entry.is_symlink()) for entry in found)
    except OSError as error:
        raise ChartError(f"{folder}: {describe(error)}") from None
    for name, is_folder, is_file, is_link in entries:
        if name in _NEVER_READ or any(rule.leaves_out(prefix + name, is_folder) for rule in rules):
            continue
        allowance.spend(0)
        path = joined(folder, name)
        target = workspace.real(path) if is_link else None
        if is_file:
            yield prefix + name, shown(target) if target else path
        elif not is_folder:
            raise ChartError(f"{path}: not a regular file")
        elif target is None:
            yield from _walk(workspace, path, f"{prefix}{name}/", rules, linked, allowance)
        elif target not in linked:
            yield from _walk(workspace, shown(target), f"{prefix}{name}/", rules, (*linked, target), allowance)


def _read(path: str, catalog: Catalog, label: str = "") -> bytes:
    try:
        return catalog.workspace.read(path)
    except UnreadableError as error:
        raise ChartError(f"{label or path}: {error}") from None
