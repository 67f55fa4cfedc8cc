"""What the formats for CI platforms share."""

import os
from collections.abc import Iterable

from qoslint.model.finding import Finding
from qoslint.report.diagnostics import notes_of
from qoslint.report.terminal import printable
from qoslint.workspace import Workspace


class RepositoryPaths:
    """Rewrites paths to start at the top of the repository, which is what CI platforms expect."""

    def __init__(self) -> None:
        self._top = _top()

    def __call__(self, path: str) -> str:
        try:
            relative = os.path.relpath(path, self._top)
            if relative.startswith(os.pardir + os.sep):  # it may lead back in through a link
                relative = min(relative, os.path.relpath(os.path.realpath(path), self._top), key=len)
        except ValueError:  # on another drive
            return path
        return path if path.startswith(("<", "--")) else relative.replace(os.sep, "/")


def _top() -> str:
    # A runner without git checks out an archive.
    checkout = os.environ.get("GITHUB_WORKSPACE") or os.environ.get("CI_PROJECT_DIR") or "."
    return Workspace().repository_top() or os.path.realpath(checkout)


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    """Sorts findings by severity, so that a size limit cuts off the ones that matter least."""
    return sorted(findings, key=lambda finding: -finding.severity.rank)


def headline(finding: Finding) -> str:
    """Describes a finding in one line that makes sense without the source beside it."""
    subject = " in ".join(filter(None, (str(finding.object or ""), str(finding.scope))))
    return printable(f"{subject}: {finding.message}" if subject else finding.message)


def advice_lines(finding: Finding) -> list[str]:
    """Returns the notes and the help, which follow the headline."""
    first, *rest = finding.help.split("\n")
    notes = (f"note: {note}" for note in notes_of(finding))
    return [printable(line) for line in (*notes, f"help: {first}", *rest)]


def truncate(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 3] + "..."
