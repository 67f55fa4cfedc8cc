"""Gives the base the dependencies that its charts ask for. git tracks few of them, so the disk has only today's."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

from qoslint.compare.diff import Diff
from qoslint.model.scope import Gap
from qoslint.pipeline.plan import Plan
from qoslint.sources.protocol import Download, Unit, affected_units
from qoslint.system.files import relative_to
from qoslint.workspace.walk import walk


def match_downloads(today: Plan, earlier: Plan, diff: Diff) -> dict[str, bytes | None]:
    """Returns the edits after which the base has today's downloads only where it asks for the same. None deletes."""
    asked = {(each.folder, each.request) for unit in _changed(earlier, diff) for each in unit.source.downloads(unit)}
    top, back = diff.head.repository_top() or ".", diff.renames.reversed()
    edits: dict[str, bytes | None] = {}
    for download in {each for unit in _changed(today, diff) for each in unit.source.downloads(unit)}:
        folder = download.folder if (download.folder, download.request) in asked else back.path(download.folder)
        for file in (file for file in download.files if relative_to(top, file) not in diff.head.tracked(top)):
            if (folder, download.request) not in asked:
                edits[file] = None
            elif folder != download.folder:
                edits[os.path.join(folder, os.path.relpath(file, download.folder))] = diff.head.read_if_there(file)
    return edits


def share_stand_ins(today: Plan, earlier: Plan, diff: Diff) -> tuple[Plan, list[Gap]]:
    """A chart that pins a version gets the same stand-in on both sides, so that it is not blamed for its neighbour.

    Also returns a gap for each pin that has changed while something stands in for it.
    """
    units, gaps = {unit.scope: unit for unit in earlier.units}, []
    for unit in (unit for unit in _changed(today, diff) if unit.scope in units):
        pairs = list(_pair_downloads(units[unit.scope], unit))
        for then, now in pairs:
            if then.request != now.request and (stand_in := then.stand_in or now.stand_in):
                reason = f"the new version of {now.name} was not compared, since {stand_in} stands in for one side's"
                gaps.append(Gap(now.folder, reason, step="--allow-network fetches both", found_in=unit.scope))
        folders = [now.stand_in for then, now in pairs if now.stand_in and then.request == now.request]
        if edits := _as_today(folders, diff):
            units[unit.scope] = units[unit.scope].overlaid(edits)
    return earlier._replace(units=list(units.values())), gaps


def _changed(plan: Plan, diff: Diff) -> list[Unit[Any]]:
    return affected_units(plan.units[:-1], diff.paths or ())


def _pair_downloads(then: Unit[Any], now: Unit[Any]) -> Iterator[tuple[Download, Download]]:
    asked = {(each.folder, each.name): each for each in then.source.downloads(then)}
    return ((asked[key], each) for each in now.source.downloads(now) if (key := (each.folder, each.name)) in asked)


def _as_today(folders: Iterable[str], diff: Diff) -> dict[str, bytes | None]:
    """Returns the edits that make these folders of the base what they are today."""
    then, now = (
        {path: side.read_if_there(path) for each in folders for path in walk(side, each, lambda _: True).files}
        for side in (diff.base, diff.head)
    )
    return {path: now.get(path) for path in then.keys() | now.keys() if then.get(path) != now.get(path)}
