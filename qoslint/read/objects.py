"""Reads one object into the contents of its file."""

from typing import NamedTuple

from qoslint.kube import versions
from qoslint.model.extensions import CustomKind
from qoslint.model.objects import Block, Declaration, Fault, Refusal, Shadowed
from qoslint.model.scope import Contents, Defined, Gap, GapKind
from qoslint.model.span import Span
from qoslint.model.spelling import excerpted
from qoslint.read import partials
from qoslint.read.duplicates import shadowed
from qoslint.read.fields import Fields, Tree
from qoslint.read.kinds import SERVED, Kinds, Use, served_spelling
from qoslint.read.metadata import Header, read_header, read_suppressions
from qoslint.read.placeholders import UnrenderedError, has_placeholder
from qoslint.read.policies import READERS, blocks_of
from qoslint.read.rollouts import read_borrower
from qoslint.read.workloads import Reading, read_builtin, read_custom
from qoslint.syntax.tree import Duplicate

TEMPLATE = "an unrendered template; render it and check the output"


class ReadOptions(NamedTuple):
    """What reading needs to know besides the text."""

    kinds: Kinds
    namespace: str = "default"
    kube_minor: int = versions.DEFAULT
    named: bool = False  # the user asked for this very file, so a template or a patch cannot pass
    rendered: bool = False  # helm or kustomize made it, so it is neither a template nor a patch
    keeps_output: bool = False


class ParsedObject(NamedTuple):
    """One object's tree, taken out of its document."""

    tree: Tree
    api_version: str
    kind: str
    start: Span
    duplicates: list[Duplicate]


def read_object(source: ParsedObject, context: ReadOptions, contents: Contents) -> None:
    fields = Fields(source.start.path)
    try:
        _ObjectReader(source, context, contents, fields).read()
    except UnrenderedError as error:
        kind = GapKind.OTHER if context.rendered else GapKind.TEMPLATE
        reason = "a placeholder is left in the rendered output" if context.rendered else TEMPLATE
        contents.unchecked.append(Gap(fields.path, reason, error.line, fatal=context.named, kind=kind))
    for span, reason in dict.fromkeys(fields.unusable) if fields.unusable else ():
        contents.unchecked.append(Gap(span.path, reason, span.line, fatal=True))


class _ObjectReader(NamedTuple):
    source: ParsedObject
    context: ReadOptions
    contents: Contents
    fields: Fields

    def read(self) -> None:
        tree, api_version, kind, start, _ = self.source
        use = self.context.kinds.use_of(api_version, kind)
        if use is Use.WORKLOAD:
            self._add_workload(read_builtin(self.fields, self._header(), tree, self.context.kube_minor))
        elif use is Use.CUSTOM_WORKLOAD:
            self._add_custom(self.context.kinds.custom[api_version.rpartition("/")[0], kind])
        elif use is Use.POLICY:
            header = self._header()
            policy = READERS[kind](self.fields, header, tree)
            self.contents.policies.append(Defined(policy, self._declaration(header, tuple(blocks_of(policy)))))
        elif use is Use.REMOVED:
            self._not_checked(f"{kind} is no longer served by {api_version}; use {SERVED[kind][0]}")
        elif has_placeholder(kind) or (has_placeholder(api_version) and kind in SERVED):
            raise UnrenderedError(start.line)
        elif use is Use.MISNAMED:
            self._add_misnamed()
        elif (use is Use.NONE or not self._add_partial(use)) and (lost := self._shadowed(object_is_read=False)):
            self.contents.others.append(Declaration(None, start, shadowed=lost))

    def _header(self) -> Header:
        return read_header(self.fields, self.source.tree, self.source.kind, self.source.start, self.context.namespace)

    def _shadowed(self, *, object_is_read: bool = True) -> tuple[Shadowed, ...]:
        return tuple(shadowed(self.fields, self.source.duplicates, object_is_read=object_is_read))

    def _declaration(self, header: Header, blocks: tuple[Block, ...]) -> Declaration:
        suppressions = read_suppressions(header.annotations)
        return Declaration(header.ref, header.span, blocks, self.fields.found(), self._shadowed(), suppressions)

    def _not_checked(self, reason: str, *, fatal: bool = False, kind: GapKind = GapKind.OTHER) -> None:
        self.contents.unchecked.append(Gap(self.fields.path, reason, self.source.start.line, fatal=fatal, kind=kind))

    def _add_workload(self, reading: Reading) -> None:
        manifest, gaps = reading
        declaration = manifest.declaration
        if gaps and not self._explains_gaps(declaration):
            if not self.context.rendered:
                self._not_checked(f"a patch, not a whole workload: {gaps[0].what}", fatal=self.context.named)
                return
            remedy = "add it; if a patch made this container, check the name that the patch gives"
            refusals = tuple(
                Refusal(Fault.YAML, gap.what, gap.span.labelled("incomplete"), remedy, gap.container, "required")
                for gap in gaps
            )
            declaration = declaration._replace(refusals=declaration.refusals + refusals)
        if self.source.duplicates:
            declaration = declaration._replace(shadowed=self._shadowed())
        unchanged = declaration is manifest.declaration
        self.contents.manifests.append(manifest if unchanged else manifest._replace(declaration=declaration))

    def _explains_gaps(self, declaration: Declaration) -> bool:
        """A key that is misspelt or misplaced does, and is the thing to report. A patch's `$patch` is no such key."""
        if all(refusal.fault is Fault.QUANTITY for refusal in declaration.refusals):
            return False
        return self.context.rendered or not partials.has_merge_orders(self.source.tree)

    def _add_custom(self, kind: CustomKind) -> None:
        header, tree = self._header(), self.source.tree
        readings = list(read_custom(self.fields, header, tree, kind, self.context.kube_minor))
        for reading in readings:
            self._add_workload(reading)
        if not readings and (borrower := read_borrower(self.fields, header, tree, kind)):
            self.contents.borrowers.append(borrower)
        elif not readings:
            self._not_checked(f"{header.ref} has no pod template where its kind should have one")

    def _add_misnamed(self) -> None:
        tree, api_version, kind, start, _ = self.source
        spelling = served_spelling(kind) or kind
        key, right = ("kind", spelling) if spelling != kind else ("apiVersion", SERVED[kind][0])
        label = (self.fields.span(tree[key]) if key in tree else start).labelled(f"should be {right}")
        header = self._header()
        reason = f"no server has kind {excerpted(kind)} in apiVersion {excerpted(api_version)}"
        self.fields.refuse(reason, label, f"write `{key}: {right}`", key)
        self.contents.others.append(self._declaration(header, ()))

    def _add_partial(self, use: Use) -> bool:
        """Whether the object has to do with pods at all."""
        tree, kind = self.source.tree, self.source.kind
        blocks = partials.read_blocks(self.fields, tree)
        if use is Use.UNKNOWN and not blocks and not partials.has_containers(tree):
            return False
        # Its schema is not ours to judge: only the quantities are.
        header = read_header(Fields(self.fields.path), tree, kind, self.source.start, self.context.namespace)
        if use is Use.UNKNOWN:
            # In a policy engine's pattern, `memory: "?*"` is no mistake.
            self._not_checked(f"{header.ref} may create pods, but its kind is unknown; the config's `kinds` can add it")
            return True
        checked = "; its quantities were checked" if blocks else ""
        why = "leaves its pods to an operator, so their class is not known"
        why = "installs manifests that are kept elsewhere" if use is Use.RELEASE else why
        self._not_checked(f"{header.ref} {why}{checked}", kind=GapKind.PODS_ELSEWHERE)
        self.contents.others.append(self._declaration(header, blocks))
        return True
