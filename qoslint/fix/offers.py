"""Takes back the fixes that cannot be made, so that no report promises one."""

import os
import re
from collections.abc import Sequence
from functools import cache, partial

from qoslint.config.settings import Target
from qoslint.fix import uses
from qoslint.fix.drafts import Place
from qoslint.fix.file_text import FileText, UnfixableError
from qoslint.model.finding import Edit, Finding
from qoslint.model.scope_id import ScopeId
from qoslint.model.span import Span
from qoslint.syntax.tree import Route
from qoslint.system.cache import is_cached
from qoslint.system.files import STDIN, UnreadableError, is_within
from qoslint.workspace import Workspace

# As SOPS writes it in YAML, JSON, dotenv and INI files.
_SOPS_MAC = r"""mac["']?\s*[:=]\s*["']?ENC\["""


def withdraw_impossible_fixes(
    findings: Sequence[Finding], workspace: Workspace, targets: Sequence[Target]
) -> list[Finding]:
    """Returns the findings, with the reason in place of each fix that cannot be made."""
    checker = _EditChecker(findings, workspace)
    # File by file, since each is held only until the next is needed.
    edits = sorted({edit for each in findings if each.fix for edit in each.fix.edits}, key=lambda edit: edit.span.path)
    obstacles = {edit: checker.obstacle(edit) for edit in edits}
    stand_ins = _find_stand_ins(findings, targets, workspace)

    def withdraw(finding: Finding) -> Finding:
        for edit in finding.fix.edits if finding.fix else ():
            if reason := obstacles[edit] or stand_ins[edit.span.path]:
                return finding._replace(fix=None, unfixable=reason)
        return finding

    return list(map(withdraw, findings))


def _find_stand_ins(findings: Sequence[Finding], targets: Sequence[Target], workspace: Workspace) -> dict[str, str]:
    """Says of each file to edit why it is only a copy. It is none if some scope has it as a file of its own."""
    by_name = {target.name: target for target in targets}
    edited = dict.fromkeys((edit.span.path, each.scope) for each in findings if each.fix for edit in each.fix.edits)
    reasons: dict[str, str] = {}
    for path, scope in edited:
        if reasons.get(path) != "":
            reasons[path] = _why_a_stand_in(path, scope, by_name[scope.target], workspace)
    return reasons


def _why_a_stand_in(path: str, scope: ScopeId, target: Target, workspace: Workspace) -> str:
    """A folder under `sources` stands for something remote, unless it holds the very thing that is checked."""
    checked = [workspace.real(each) for each in (*target.paths, scope.path) if workspace.exists(each)]
    for source in target.sources if scope.is_rendered else ():
        folder = workspace.real(source.path)
        if is_within(workspace.real(path), folder) and not any(is_within(each, folder) for each in checked):
            return f"{source.path} only stands in for a remote source, so the cluster would not get the change"
    return ""


class _File:
    def __init__(self, path: str, workspace: Workspace) -> None:
        self.path = path
        try:
            self.source = FileText(workspace.read(path))
        except UnreadableError as error:
            raise UnfixableError(f"the file cannot be read again: {error}") from None
        if "ENC[" in self.source.text and re.search(_SOPS_MAC, self.source.text):
            raise UnfixableError("SOPS could not decrypt the file after an edit; change it with `sops edit`")
        text = self.source.text.replace("\r\n", "\n").encode(errors="replace").decode()
        self.routes = uses.routes_by_place(text)
        self.neighbours = cache(partial(uses.neighbours, text))


class _EditChecker:
    def __init__(self, findings: Sequence[Finding], workspace: Workspace) -> None:
        self._workspace, self._real = workspace, workspace.real
        self._file: _File | None = None
        self._askers: dict[Place, list[Finding]] = {}
        self._texts: dict[Place, set[str]] = {}
        for finding in findings:
            for place, new in {(self._place(edit.span), edit.new) for edit in finding.fix.edits} if finding.fix else ():
                self._askers.setdefault(place, []).append(finding)
                self._texts.setdefault(place, set()).add(new)

    def obstacle(self, edit: Edit) -> str | None:
        if reason := _why_not_editable(edit.span, self._workspace):
            return reason
        if edit.source is not None and self._real(edit.source.path) != self._real(edit.span.path):
            return f"the limit is set in {edit.source.path}, and the request may be used without it"
        if len(texts := self._texts[self._place(edit.span)]) > 1:
            return f"its uses need different values: {' and '.join(sorted(texts))}"
        try:
            if self._file is None or self._file.path != edit.span.path:
                self._file = _File(edit.span.path, self._workspace)
            self._file.source.splice(edit)
        except UnfixableError as error:
            return str(error)
        # In rendered output the right key may come from a chart's defaults or a base, and then the two merge.
        if edit.is_key and edit.new in self._file.neighbours(edit.old).get(edit.span.place[1:], ()):
            return f"{edit.new!r} is there already"
        return self._shared(edit, self._file.routes.get((edit.span.line, edit.span.column, edit.is_key), []))

    def _shared(self, edit: Edit, routes: list[Route]) -> str | None:
        if len(routes) < 2:
            return None
        is_values = bool(edit.span.values_key)
        if _only_defines(routes[0], edit, is_values=is_values):
            routes = routes[1:]
        if is_values and edit.source is None:  # a part of the chart that is switched off has no findings to ask
            return uses.objection(edit, routes, None)
        return uses.objection(edit, routes, max(uses.asked(self._askers[self._place(edit.span)], edit).values()))

    def _place(self, span: Span) -> Place:
        return self._real(span.path), span.line, span.column


def _why_not_editable(span: Span, workspace: Workspace) -> str | None:
    if span.path == STDIN:
        return "standard input is never edited"
    if span.path.startswith("<cluster>"):
        return "a cluster's objects are never edited"
    if span.path.endswith((".tgz", ".tar.gz")):
        return "a packaged chart is never edited"
    if is_cached(span.path):
        return "a downloaded file is never edited"
    if not span.line or not span.is_exact:
        return "no line of a file is known for certain to hold the value"
    # /dev/stdin is a link to whatever file the shell opened.
    if not workspace.is_file(span.path) or os.path.abspath(span.path).startswith(("/dev/stdin", "/dev/fd/", "/proc/")):
        return "it was not read from a regular file"
    return None


def _only_defines(route: Route, edit: Edit, *, is_values: bool) -> bool:
    """Whether this first use is there just to hold the anchor."""
    if str(route[0]).startswith(("x-", ".", "_")):
        return True
    if not is_values or uses.role(route, is_key=edit.is_key) in ("resources", "cpu", "bytes"):
        return False
    return edit.is_key or uses.measure(route[-1]) is not None
