"""Accounts for every input file of a pass. A file is not checked unless something shows that it ends otherwise."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property

from qoslint.model.kinds import Outcome
from qoslint.model.record import Record
from qoslint.model.scope import Contents, Gap, GapKind, Part
from qoslint.pipeline.plan import Plan, left_out_by, list_files, plan_target
from qoslint.pipeline.run import Run
from qoslint.read import manifests, signs
from qoslint.read.inputs import CHART_FILE, KUSTOMIZATION_NAMES, FoundFiles, find_inputs, glance_at, input_name
from qoslint.sources.folder_inputs import find_folder_reader
from qoslint.system.files import UnreadableError, is_within, shown
from qoslint.workspace import Workspace

_NO_TARGET = "none of the config's targets covers it"
_ADD_TARGET = "a target with no `paths`, such as {name: rest}, checks the rest"
_CODE = "this code seems to make or size pods, and qoslint does not run it", "check what it deploys, or exclude it"
_TEST_VALUES = "no chart was rendered with these test values", "pass --ci-values, or exclude them"
_OBJECTS = "it seems to hold a workload or a policy, and nothing read it as one", "check its output, or exclude it"
_SIZES = "it seems to size pods, and no render read it", "give it to its chart or kustomization, or exclude it"


class FileAccount(Record):
    outcomes: dict[str, Outcome]
    gaps: list[Gap]  # for the files that no gap of the pass speaks for


def account_for_files(run: Run, plans: Sequence[Plan], parts: Sequence[Part], gaps: Sequence[Gap]) -> FileAccount:
    """`parts` are what the plans gave, and `gaps` what is listed so far."""
    active = [plan for plan in plans if plan.plain_scope not in run.skipped]
    listings = [plan.found for plan in active]
    targeted = {path for plan in plans for path in _paths_in(plan.found)}
    beyond = _list_beyond_targets(run)
    untargeted = [path for path in _paths_in(beyond) if path not in targeted]
    # To learn what a skipped target reads may cost renders, and matters only for files outside the targets.
    evidence = _Evidence(run, plans if untargeted else active, parts, gaps)
    outcomes = dict.fromkeys((path for found in (*listings, beyond) for path in found.excluded), Outcome.EXCLUDED)
    left = []
    is_skipped = _test_for_skipped_folders(run, active)
    for path in dict.fromkeys(
        (*(it for found in listings for it in _paths_in(found) if not is_skipped(it)), *untargeted)
    ):
        if outcome := evidence.outcome_of(path):
            outcomes[path] = outcome
        else:
            left.append(path)
    if run.settings.other_targets:
        left = _less_other_targets(run, plans, left)
    named = {file.path for found in listings for file in found.others if file.named}
    new = list(_list_leftovers(run, left, named, set(untargeted).intersection(path for path, _ in beyond.files)))
    linked = {gap.path for gap in new if evidence.used.has_by_link(gap.path)}
    new = [gap for gap in new if gap.path not in linked]
    listed = _paths_of(new)
    outcomes |= {path: Outcome.NOT_CHECKED if path in listed else Outcome.HARMLESS for path in left}
    return FileAccount(outcomes | dict.fromkeys(linked.intersection(left), Outcome.USED), new)


def may_list_any(plan: Plan, paths: Collection[str]) -> bool:
    """Whether the account may list any of these paths, though no source reads it. A program may import any file."""
    others, workspace = [file.path for file in plan.found.others], plan.units[-1].source.workspace
    changed = [path for path in others if path in paths]
    return bool(changed) and (
        any(map(signs.is_program, others)) or any(_find_reason(each, workspace) for each in changed)
    )


def _less_other_targets(run: Run, plans: Sequence[Plan], paths: Sequence[str]) -> list[str]:
    """Takes out the files that are there for the targets which --target leaves out, such as the base of an overlay."""
    others = [plan_target(run, target, list_files(run, target)) for target in run.settings.other_targets]
    theirs = _Evidence(run._replace(skipped=frozenset(plan.plain_scope for plan in others)), others, (), ())
    own = {path for plan in plans if plan.target.leaves_out is None for path in _paths_in(plan.found)}
    tests = [left_out_by(plan.target) for plan in plans]
    unread = (path for path in paths if theirs.outcome_of(path) is None)
    return [path for path in unread if path in own or not any(is_left_out(path) for is_left_out in tests)]


def _test_for_skipped_folders(run: Run, plans: Sequence[Plan]) -> Callable[[str], bool]:
    """Returns a test of whether a file lies in a chart or a root that is skipped, and in none that is not."""
    scopes = [unit.scope for plan in plans for unit in plan.units[:-1]]
    skipped, checked = (
        tuple(f"{scope.path}/" for scope in scopes if (scope in run.skipped) is is_skipped)
        for is_skipped in (True, False)
    )
    return lambda path: path.startswith(skipped) and not path.startswith(checked)


def _paths_of(gaps: Iterable[Gap]) -> set[str]:
    """A folder among a gap's inputs does not speak for the files in it, which may be for anything."""
    return {path for gap in gaps for path in (gap.path, *gap.inputs)}


def _paths_in(found: FoundFiles) -> Iterator[str]:
    return (file.path for file in (*found.files, *found.others))


def _list_beyond_targets(run: Run) -> FoundFiles:
    """Lists the config's whole folder, if its targets choose the paths and none of them takes the rest."""
    targets = run.settings.targets
    has_rest = not any(target.name for target in targets) or any(each.leaves_out is not None for each in targets)
    is_wanted = not has_rest and not run.settings.options.targets  # --target leaves the rest out on purpose
    folder = own = run.settings.config.folder
    if is_wanted and not run.workspace.allows(own):  # a config may be outside the repository
        folder = shown(run.workspace.repository_top() or ".")
    return find_inputs(run.workspace, [folder] if is_wanted and is_within(folder, own) else (), run.settings)


class _Paths:
    """Files, and folders that stand for what is in them."""

    def __init__(
        self, workspace: Workspace, paths: Iterable[str], holds: Callable[[str, str], bool] = lambda _, __: True
    ) -> None:
        """`holds` says whether a path counts for a folder that it is in."""
        self._workspace, self._paths, self._holds = workspace, set(paths), holds

    def __contains__(self, path: str) -> bool:
        if path in self._paths:
            return True
        folder = path
        while self._paths and folder not in (".", "/") and not folder.endswith(".."):
            folder = os.path.dirname(folder) or "."
            if folder in self._paths and self._holds(path, folder):
                return True
        return False

    def has_by_link(self, path: str) -> bool:
        """Whether it is here under another name. That is slow to tell."""
        return self._workspace.real(path) in self._real_paths

    @cached_property
    def _real_paths(self) -> set[str]:
        return set(map(self._workspace.real, self._paths))


class _Evidence:
    """What the pass is known to have done with files."""

    def __init__(self, run: Run, plans: Sequence[Plan], parts: Sequence[Part], gaps: Sequence[Gap]) -> None:
        workspace, holds = run.workspace, find_folder_reader(run.workspace)
        broken = (
            each.span.path for part in parts for each in part.contents.others if each.ref is None and each.refusals
        )
        self._listed = {*(gap.path for gap in gaps), *broken}
        self._checked = {path for part in parts for path in part.contents.with_objects}
        used, offered = _find_used(run, plans, parts)
        self.used, self._offered = _Paths(workspace, used, holds), _Paths(workspace, offered, holds)
        settings = (path for plan in plans for path in (*plan.target.cluster_files, *plan.target.values))
        own = filter(None, (run.settings.config.path, run.settings.options.baseline, run.settings.options.usage))
        self._settings = _Paths(workspace, map(input_name, (*settings, *own)))
        self._hidden = _paths_of(gaps)

    def outcome_of(self, path: str) -> Outcome | None:
        if path in self._listed:
            return Outcome.NOT_CHECKED
        if path in self._checked:
            return Outcome.CHECKED
        if path in self.used or path in self._settings:
            return Outcome.USED
        if path in self._offered or path in self._hidden:
            return Outcome.NOT_CHECKED
        return None


def _find_used(run: Run, plans: Sequence[Plan], parts: Sequence[Part]) -> tuple[set[str], set[str]]:
    """Returns the inputs of the renders that gave objects or were skipped, and those of the renders that failed."""
    used = {path for part in parts for deployed in part.deployments.values() for path in deployed.inputs}
    offered: set[str] = set()
    has_failed = {part.id: bool(part.contents.unchecked and not part.contents.files) for part in parts}
    # A chart whose defaults do not render is given a values file of its own, which is then its variant.
    variants = [scope for scope, failed in has_failed.items() if scope.variant and not failed]
    used.update(shown(os.path.join(scope.path, scope.variant)) for scope in variants)
    has_failed = {scope._replace(variant=""): False for scope in variants} | has_failed
    for plan in plans:
        is_skipped = plan.plain_scope in run.skipped
        for unit in plan.units[:-1]:  # one that is in none of these is rendered only as a cluster deploys it
            if is_skipped or unit.scope in run.skipped or unit.scope in has_failed:
                (offered if has_failed.get(unit.scope) else used).update(unit.source.uses(unit))
        if gatherer := plan.find_gatherer():
            offered.update(gatherer.inputs(plan.units, run.skipped))
    return (used | offered, set()) if run.skipped else (used, offered)


def _list_leftovers(run: Run, paths: Sequence[str], named: set[str], untargeted: set[str]) -> Iterator[Gap]:
    """Lists the files that nothing read, unless they show no sign of pods. A target would read `untargeted`."""
    gaps = list(_list_untargeted(run, [path for path in paths if path in untargeted], paths)) if untargeted else []
    if programs := [path for path in paths if signs.is_program(path)]:
        from qoslint.read.programs import list_programs

        gaps += list_programs(programs, named, run.workspace)
    yield from gaps
    listed = _paths_of(gaps)
    for path in paths:
        if not (signs.is_program(path) or path in listed) and (reason := _find_reason(path, run.workspace)):
            yield Gap(path, reason[0], step=reason[1])


def _find_reason(path: str, workspace: Workspace) -> tuple[str, str] | None:
    """Returns why a file is listed, and what to do."""
    try:
        text = glance_at(path, workspace)
    except UnreadableError as error:
        return str(error), ""
    if not signs.may_decide_pods(path, text):
        return None
    if signs.is_code(path):
        return _CODE
    if signs.has_object(text):
        return _OBJECTS
    folder = os.path.dirname(path)
    is_test = os.path.basename(folder) == "ci" and workspace.is_file(os.path.join(os.path.dirname(folder), CHART_FILE))
    return _TEST_VALUES if is_test else _SIZES


def _list_untargeted(run: Run, paths: Sequence[str], all_left: Sequence[str]) -> Iterator[Gap]:
    """Lists each chart and kustomization once, with the files in its folder, and each other file that bears on pods."""
    names = (CHART_FILE, *KUSTOMIZATION_NAMES)
    charts = {os.path.dirname(path) for path in paths if os.path.basename(path) == CHART_FILE}
    markers = {os.path.dirname(path): path for path in paths if os.path.basename(path) in names}
    owned: dict[str, list[str]] = defaultdict(list)
    for path in all_left:
        steps = path.split("/")
        above = ("/".join(steps[:depth]) for depth in range(len(steps)))
        folder = next((each for each in above if each in charts), os.path.dirname(path))
        if folder in markers:
            owned[folder].append(path)
    for folder, files in owned.items():
        yield Gap(folder or markers[folder], _NO_TARGET, kind=GapKind.NO_TARGET, inputs=tuple(files), step=_ADD_TARGET)
    taken = {path for files in owned.values() for path in files}
    for path in paths:
        if path not in taken and _bears_on_pods(run, path):
            yield Gap(path, _NO_TARGET, kind=GapKind.NO_TARGET, step=_ADD_TARGET)


def _bears_on_pods(run: Run, path: str) -> bool:
    contents = Contents()
    manifests.read_bytes(run.workspace.read_if_there(path), path, run.read_options, contents)
    return any((contents.manifests, contents.borrowers, contents.policies, contents.others, contents.unchecked))
