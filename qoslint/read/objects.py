"""Reads one object, and adds it to the contents of its file."""

from collections.abc import Iterator
from contextlib import suppress

from qoslint.kinds import SERVED
from qoslint.model.kinds import Category, Kind, Outcome
from qoslint.model.objects import Declaration, Fault, Refusal
from qoslint.model.scope import Contents, Gap, GapKind
from qoslint.read import volumes
from qoslint.read.fields import Fields
from qoslint.read.placeholders import UnrenderedError, has_placeholder, has_run_parameter, how_to_fill
from qoslint.read.reader import QUIET_OUTCOMES, ObjectReader, ParsedObject, ReadOptions
from qoslint.read.workloads import read_builtin
from qoslint.syntax.tree import Document

TEMPLATE = "an unrendered template"
_REST = "the rest was checked"


def read_object(source: ParsedObject, options: ReadOptions, contents: Contents) -> None:
    fields = Fields(source.start.path, source.document)
    kind = options.kinds.find(source.api_version, source.kind)
    try:
        outcome = _read(ObjectReader(source, kind, options, contents, fields))
    except UnrenderedError as error:
        outcome = Outcome.NOT_CHECKED
        lenient = Fields(fields.path, source.document, skips_placeholders=True)
        contents.others += _read_around_placeholders(source, kind, options, lenient)
        for line, text in (lenient.placeholders or {error.line: error.text}).items():
            contents.unchecked.append(_unfilled_gap(fields.path, line, text, options))
    else:
        for line, key in fields.unknown_names.items():
            # A namespace chooses the policies. In rendered output, other objects may refer to the name.
            if key == "namespace" or options.rendered or options.is_applied_as_is:
                missed = "its policies" if key == "namespace" else "what refers to it"
                reason = f"the {key} is a placeholder, so {missed} may be missed"
                contents.unchecked.append(_placeholder_gap(fields.path, line, reason, options).with_note(_REST))
        for line, key in fields.unknown_counts.items():
            reason = f"{key} is a placeholder, so totals and placement may be off"
            contents.unchecked.append(_placeholder_gap(fields.path, line, reason, options).with_note(_REST))
    for span, reason in dict.fromkeys(fields.unusable) if fields.unusable else ():
        contents.unchecked.append(Gap(span.path, reason, span.line, fatal=True))
    contents.outcomes[outcome, kind.full_name] += 1


def skip_object(document: Document, kind: Kind, path: str, options: ReadOptions, contents: Contents) -> None:
    """Accounts for a document that `Kinds.may_skip` let go unparsed."""
    contents.outcomes[QUIET_OUTCOMES[kind.category], kind.full_name] += 1
    if kind.key == ("", "ConfigMap"):
        contents.volume_sources.append(volumes.keep_unparsed(document, path, options.namespace))


def _unfilled_gap(path: str, line: int, text: str, options: ReadOptions) -> Gap:
    if has_run_parameter(text):
        cause = "a parameter that gets its value in each run decides the pod"
        return Gap(path, cause, line, kind=GapKind.PODS_ELSEWHERE, step=how_to_fill(text))
    cause = "a placeholder is left in the rendered output" if options.rendered else TEMPLATE
    return _placeholder_gap(path, line, cause, options)._replace(step=how_to_fill(text))


def _placeholder_gap(path: str, line: int, reason: str, options: ReadOptions) -> Gap:
    return Gap(path, reason, line, fatal=options.named, kind=GapKind.OTHER if options.rendered else GapKind.TEMPLATE)


def _read_around_placeholders(
    source: ParsedObject, kind: Kind, options: ReadOptions, fields: Fields
) -> Iterator[Declaration]:
    """Reads the quantities of an object whose pods cannot be known, since a mistake in one stands by itself."""
    read = Contents()
    with suppress(UnrenderedError):  # its very kind is a placeholder
        _read(ObjectReader(source, kind, options, read, fields))
    for declaration in read.declarations():
        yield declaration._replace(refusals=tuple(filter(is_surely_a_mistake, declaration.refusals)))


def is_surely_a_mistake(refusal: Refusal) -> bool:
    """Text that does not even start as a number may be a placeholder of a kind that qoslint does not know."""
    if refusal.fault is Fault.QUANTITY:
        return (refusal.written or "")[:1].isdigit()
    return refusal.fault is Fault.RESOURCES


def _read(reader: ObjectReader) -> Outcome:
    source, kind = reader.source, reader.kind
    if kind.category is Category.WORKLOAD:
        workload = read_builtin(reader.fields, reader.header(), source.tree, reader.options.kube_minor)
        if workload.missing or source.duplicates:
            from qoslint.read.incomplete import add_workloads

            return add_workloads(reader, [workload])
        reader.contents.manifests.append(workload.manifest)
        return Outcome.CHECKED
    if has_placeholder(kind.name) or (has_placeholder(source.api_version) and kind.name in SERVED):
        raise UnrenderedError(source.start.line)
    if kind.category is Category.TEMPLATE:
        _read_template(reader)
        return Outcome.CHECKED
    from qoslint.read.other_objects import add_other_object

    return add_other_object(reader)


def _read_template(reader: ObjectReader) -> None:
    from qoslint.read.openshift import template_objects

    # Whoever processes the template gives the parameters that have no default, so they do not fail the run.
    options = reader.options._replace(named=False)
    for each in template_objects(reader.source.tree, reader.fields.path):
        if each.api_version and each.kind:
            read_object(each, options, reader.contents)
        else:
            reason = "an object with no apiVersion or no kind"
            reader.contents.unchecked.append(Gap(each.start.path, reason, each.start.line))
