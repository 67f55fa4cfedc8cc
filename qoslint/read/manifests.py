"""Reads the text of one file: splits it into objects, and accounts for everything that is not one."""

import re
import shlex

from qoslint.kinds import SERVED, missing_type
from qoslint.model.kinds import Kind, Outcome
from qoslint.model.launch import NO_SOURCE, SourceText
from qoslint.model.objects import Declaration, Fault, Refusal
from qoslint.model.scope import Contents, Gap, GapKind
from qoslint.model.span import Span
from qoslint.read.comments import read_comments
from qoslint.read.fields import Tree
from qoslint.read.inputs import is_manifest_name
from qoslint.read.metadata import type_of
from qoslint.read.objects import TEMPLATE, is_surely_a_mistake, read_object, skip_object
from qoslint.read.placeholders import RENDER_IT
from qoslint.read.reader import QUIET_OUTCOMES, ParsedObject, ReadOptions
from qoslint.read.signs import has_template_suffix, is_helmfile
from qoslint.read.templates import breaks_on_placeholder, fill_variables, parse_templated
from qoslint.syntax.documents import documents
from qoslint.syntax.encoding import Undecodable, decode
from qoslint.syntax.nodes import items_of, text_of
from qoslint.syntax.scalars import is_null
from qoslint.syntax.tree import Document, Duplicate, Node

_SYNTAX_REMEDY = "fix the syntax; nothing in this document was checked"
_CONTROL_FLOW = f"{TEMPLATE}, in which lines may come or go here"
_HELMFILE = "a helmfile can run programs, so it was not rendered"
_AT_MARGIN = r"""(?m)^{}: *["']?([^\s"']+)"""
_TYPE_KEYS = (r"(?<![\w.])apiVersion['\"]?\s*:", r"(?<![\w.])kind['\"]?\s*:")


def read_bytes(data: bytes, path: str, options: ReadOptions, contents: Contents) -> str:
    """Adds a file's objects to `contents`, and returns its text."""
    try:
        text = decode(data)
    except Undecodable as error:
        contents.files += 1
        if options.named or _looks_like_kubernetes(data.replace(b"\0", b"").decode(errors="replace")):
            contents.others.append(
                _declare_broken(error.message, Span(path, error.line, 1, 1), "save the file as UTF-8")
            )
        else:
            contents.foreign_files += 1
            contents.without_objects.append(path)
        return ""
    if not options.is_applied_as_is and is_helmfile(path, text):
        contents.unchecked.append(_list_helmfile(path, is_named=options.named))
    else:
        read_text(text, path, options, contents)
    return text


def read_text(text: str, path: str, options: ReadOptions, contents: Contents) -> None:
    contents.files += 1
    if options.rendered and options.keeps_output:
        contents.output, contents.output_path = text, path
    if options.rendered or options.is_applied_as_is:
        contents.outputs[path] = text
    reader = _FileReader(path, options, contents)
    if options.named or (("kind" in text or "apiVersion" in text) and not _is_snapshot(text)):
        for document in documents(text, options.kinds.may_skip):
            reader.read(document)
    if not reader.objects and not (reader.broken and (options.named or _looks_like_kubernetes(text))):
        contents.foreign_files += 1
        contents.without_objects.append(path)
        return
    contents.objects += reader.objects
    contents.with_objects.append(path)
    contents.unchecked += reader.non_objects
    for document in reader.broken:
        reader.report_broken(document)
    reader.report_control_flow()
    contents.comments += read_comments(text, path)


class _FileReader:
    def __init__(self, path: str, options: ReadOptions, contents: Contents) -> None:
        self.path, self.options, self.contents = path, options, contents
        self.objects = 0
        self._document = NO_SOURCE  # the one being read
        # Both matter only if the file turns out to be Kubernetes.
        self.broken: list[Document] = []
        self.non_objects: list[Gap] = []
        self._variables = dict(options.variables)
        self._may_be_template = not (options.rendered or options.is_applied_as_is)
        # Such a file is never applied as it is, and its placeholders may be of a kind that qoslint does not know.
        self._is_template = (
            self._may_be_template and not is_manifest_name(path) and (not options.named or has_template_suffix(path))
        )
        self._control_line: int | None = None  # the first
        self._bears_on_pods = False

    def read(self, document: Document) -> None:
        if self._may_be_template:
            document, control_line = parse_templated(document, self._variables)
            if control_line is not None:
                self._read_branches(document, control_line)
                return
        elif self._variables:
            document = fill_variables(document, self._variables)
        root, before = document.root, self.objects
        if document.error is not None:
            self.broken.append(document)
        elif isinstance(document.skipped, Kind):
            self.objects += 1
            skip_object(document, document.skipped, self.path, self.options, self.contents)
        elif root is not None and not is_null(root):
            self._document = SourceText(path=self.path, text=document.text, line=document.line)
            self._read_root(root, document)
        if document.ignored_line and (self.objects > before or _looks_like_kubernetes(document.text)):
            reason = "kubectl ignores the text from here to the next `---`"
            self.contents.unchecked.append(Gap(self.path, reason, document.ignored_line))

    def _read_branches(self, document: Document, control_line: int) -> None:
        """Checks the units in a document whose shape only the template's own tool can tell."""
        self._control_line = self._control_line or control_line
        # It may not parse, and each branch may have an object of its own.
        versions, names = (re.findall(_AT_MARGIN.format(key), document.text) for key in ("apiVersion", "kind"))
        kinds = list(map(self.options.kinds.find, versions, names))
        if not kinds:
            self._bears_on_pods |= bool(document.root or document.error)
            return
        self.objects += len(kinds)
        outcomes = [(QUIET_OUTCOMES.get(kind.category, Outcome.NOT_CHECKED), kind.full_name) for kind in kinds]
        self.contents.outcomes.update(outcomes)
        self._bears_on_pods |= any(kind.category not in QUIET_OUTCOMES for kind in kinds)
        self._add_sizes(document.root, "template", has_branches=True)

    def _add_sizes(self, root: Node | None, what: str, *, has_branches: bool = False) -> None:
        from qoslint.read.loose_sizes import declare_sizes

        self.contents.others += declare_sizes(root, self.path, what, self.options, has_branches=has_branches)

    def report_control_flow(self) -> None:
        if self._control_line is not None and self._bears_on_pods:
            self._list_as_template(_CONTROL_FLOW, self._control_line, note="only its units were checked")

    def _list_as_template(self, cause: str, line: int, note: str = "") -> None:
        gap = Gap(self.path, cause, line, fatal=self.options.named, kind=GapKind.TEMPLATE, note=note, step=RENDER_IT)
        self.contents.unchecked.append(gap)

    def report_broken(self, document: Document) -> None:
        error = document.error
        assert error is not None
        if self._is_template or (not self.options.rendered and breaks_on_placeholder(document)):
            if not self._is_listed_as_template():
                self._list_as_template(TEMPLATE, error.line)
        else:
            remedy = "split it, or exclude the file" if error.is_own_limit else _SYNTAX_REMEDY
            span, field = Span(self.path, error.line, error.column, 1), likely_object(document.text)
            self.contents.others.append(_declare_broken(error.message, span, remedy, field, error.is_own_limit))

    def _is_listed_as_template(self) -> bool:
        """Whether an earlier document has listed this file as a template. Once is enough."""
        return any(gap.path == self.path and gap.kind is GapKind.TEMPLATE for gap in self.contents.unchecked[-1:])

    def _read_root(self, root: Node, document: Document) -> None:
        duplicates = list(document.duplicates)
        if any(text_of(item, "kind") in SERVED for item in items_of(root)):
            self._refuse(root, "a bare list of objects", "put them under `items` of a List, or separate them with ---")
        elif not isinstance(root.value, dict):
            self.non_objects.append(
                Gap(self.path, "a document that is not an object, which kubectl refuses", root.line)
            )
        else:
            api_version, kind = type_of(root.value)
            items = root.value.get("items")
            if kind and items is not None and (isinstance(items.value, list) or is_null(items)):
                self._read_list(root.value, items, duplicates)
            else:
                self._read_object(root, api_version, kind, duplicates)

    def _read_list(self, tree: Tree, items: Node, duplicates: list[Duplicate]) -> None:
        """Reads each item as an object. To kubectl anything with `items` is a list, whatever its kind."""
        api_version, kind = type_of(tree)
        if not api_version:
            if kind.endswith("List"):
                self._refuse(tree["kind"], "the list has no apiVersion", "add `apiVersion: v1`")
            return
        if kind in SERVED:
            self.objects += 1
            reason = f"`items` makes kubectl read this {kind} as a list, and ignore the {kind} itself"
            self.contents.unchecked.append(Gap(self.path, reason, items.key_line))
        for index, item in enumerate(items_of(items)):
            if not isinstance(item.value, dict):
                continue
            item_version, item_kind = type_of(item.value)
            within = [each._replace(route=each.route[2:]) for each in duplicates if each.route[:2] == ("items", index)]
            if item_kind.endswith("List") and "items" in item.value:
                self._refuse(item, "a list inside a list", "move its items into the outer list")
            elif item_version or item_kind:
                self._read_object(item, item_version, item_kind, within)
            elif kind == "List":
                self._refuse(item, "an item has no apiVersion and no kind", "add both")
            else:
                self._read_object(item, api_version, kind.removesuffix("List"), within)

    def _read_object(self, node: Node, api_version: str, kind: str, duplicates: list[Duplicate]) -> None:
        assert isinstance(node.value, dict)
        tree = node.value
        if api_version and kind:
            self.objects += 1
            start = Span(self.path, node.line, node.column)
            self._bears_on_pods |= self.options.kinds.find(api_version, kind).category not in QUIET_OUTCOMES
            source = ParsedObject(tree, api_version, kind, start, duplicates, self._document)
            if self._is_template and (line := self._find_unknown_placeholder(source)):
                self._list_as_template(TEMPLATE, line)
                self.contents.outcomes[Outcome.NOT_CHECKED, self.options.kinds.find(api_version, kind).full_name] += 1
                self._add_sizes(node, kind)
            else:
                read_object(source, self.options, self.contents)
        elif "metadata" in tree and (fault := missing_type(api_version, kind)):
            self._refuse(node, *fault)
        elif tree.keys() != {"Pulled", "Digest"}:  # which helm prints when it pulls a chart from a registry
            self.non_objects.append(Gap(self.path, "a document with no apiVersion or no kind", node.line))

    def _find_unknown_placeholder(self, source: ParsedObject) -> int | None:
        """Returns the line of a value that Kubernetes would refuse, and that a tool may yet replace, as APP_NAME."""
        read = Contents()
        read_object(source, self.options, read)
        doubtful = (each for own in read.declarations() for each in own.refusals if not is_surely_a_mistake(each))
        return min((each.at.span.line for each in doubtful), default=None)

    def _refuse(self, node: Node, reason: str, remedy: str) -> None:
        self.objects += 1
        self.contents.others.append(_declare_broken(reason, Span(self.path, node.line, node.column), remedy))


def _list_helmfile(path: str, *, is_named: bool) -> Gap:
    choice = "" if path in ("helmfile.yaml", "helmfile.yaml.gotmpl") else f" -f {shlex.quote(path)}"
    step = f"use `helmfile{choice} template | qoslint check -`"
    return Gap(path, _HELMFILE, fatal=is_named, kind=GapKind.OTHER_TOOL, step=step)


def _is_snapshot(text: str) -> bool:
    if "ClusterSnapshot" not in text:
        return False
    from qoslint.read.snapshots import is_snapshot

    return is_snapshot(text)


def _looks_like_kubernetes(text: str) -> bool:
    return all(re.search(key, text) for key in _TYPE_KEYS)


def likely_object(text: str) -> str:
    """Guesses the kind and name in a document that does not parse. They identify its finding when the file moves."""
    kind = re.search(r"""(?m)^kind: *["']?(\w{1,63})""", text)
    metadata = re.search(r"(?m)^metadata:", text)
    name = metadata and re.compile(r"""[ {,]["']?name["']?: *["']?([\w.-]{1,253})""").search(text, metadata.end())
    return f"{kind[1]}/{name[1]}" if kind and name else ""


def _declare_broken(reason: str, span: Span, remedy: str, field: str = "", is_own_limit: bool = False) -> Declaration:
    refusal = Refusal(Fault.YAML, reason, span.labelled("here"), remedy, field=field, is_own_limit=is_own_limit)
    return Declaration(ref=None, span=span, refusals=(refusal,))
