"""Reports on fixes: which were made, which were dropped, and how many more there are."""

from collections.abc import Callable, Iterator
from typing import Any

from qoslint.model.mending import Mending
from qoslint.model.result import Result
from qoslint.model.span import Span
from qoslint.model.spelling import counted
from qoslint.report.terminal import Pen


def fix_lines(mending: Mending, pen: Pen) -> Iterator[str]:
    word = "fixed" if mending.patch is None else "would fix"
    for rule, edits in mending.applied:
        for edit in edits:
            yield f"{pen(word, 'green')}: {pen(f'{edit.span}: {edit.old} -> {edit.new} [{rule}]')}"
    for rule, span, reason in mending.dropped:
        yield f"{pen('not fixed', 'yellow')}: {pen(f'{span}: {reason} [{rule}]')}"


def fix_totals(result: Result) -> str:
    """Says how many findings were fixed, and how many more can be. Returns "" if there are none of either."""
    safe, unsafe = (
        sum(each.fix is not None and each.fix.safe is is_safe for each in result.findings) for is_safe in (True, False)
    )
    sentences = []
    if (mending := result.mending) is not None:
        files = counted(len({edit.span.path for each in mending.applied for edit in each.edits}), "file")
        made = f"{counted(len(mending.applied), 'finding')} in {files}" if mending.applied else "nothing"
        dropped = f"; dropped {counted(len(mending.dropped), 'fix', 'fixes')}" if mending.dropped else ""
        sentences.append(f"{'Fixed' if mending.patch is None else 'The patch fixes'} {made}{dropped}.")
        if mending.patch is not None:  # the findings that it fixes are all still there
            return sentences[0]
    if safe and unsafe:
        sentences.append(f"{safe:,} can be fixed with --fix, and {unsafe:,} more with --fix --unsafe-fixes.")
    elif safe or unsafe:
        sentences.append(f"{safe or unsafe:,} can be fixed with --fix{'' if safe else ' --unsafe-fixes'}.")
    return " ".join(sentences)


def fixes_document(mending: Mending, location: Callable[[Span], object]) -> dict[str, Any]:
    return {
        "applied": [
            {"rule": rule, "location": location(edit.span), "old": edit.old, "new": edit.new}
            for rule, edits in mending.applied
            for edit in edits
        ],
        "dropped": [{"rule": rule, "location": location(span), "reason": why} for rule, span, why in mending.dropped],
        "unwritten": [entry._asdict() for entry in mending.unwritten],
        "patch": mending.patch,
    }
