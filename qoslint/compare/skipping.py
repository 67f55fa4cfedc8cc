"""Decides which scopes a comparison may skip. A scope is checked whole, or skipped whole, and on both sides alike."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from qoslint.compare.base import Side
from qoslint.model.policy import AdmissionPolicy, Quota
from qoslint.model.scope import Contents, Part
from qoslint.model.scope_id import ScopeId
from qoslint.model.span import without_spans
from qoslint.pipeline.account import may_list_any
from qoslint.pipeline.plan import Plan
from qoslint.pipeline.resolving import ResolvedPart
from qoslint.read.inputs import is_archive_name
from qoslint.resolve.reach import is_local
from qoslint.sources.protocol import affected_units
from qoslint.system.files import MAX_FILE_BYTES, with_folders_above
from qoslint.system.unzipping import unzipped
from qoslint.workspace.walk import walk

_QUOTA = rb"kind['\"]?\s*:\s*['\"]?ResourceQuota\b"
# Three searches that start with fixed text are quicker than one with three branches.
_ADMISSION_POLICIES = (rb"kyverno\.io/v[0-9]", rb"AdmissionPolicy\b", rb"mutations\.gatekeeper\.sh/")


def find_unreached(today: Sequence[Plan], earlier: Sequence[Plan], paths: Collection[str]) -> frozenset[ScopeId]:
    """Returns the scopes that both sides have, and that read none of the paths on either."""
    unreached: set[ScopeId] = set()
    changed_folders = with_folders_above(os.path.abspath(path) for path in paths if not _is_prose(path))
    twins = {plan.target.name: plan for plan in earlier}
    for plan in (plan for plan in today if plan.target.name in twins):
        sides = (plan, twins[plan.target.name])
        if not any(_reaches_all(side, paths) for side in sides):
            now, then = (side.scopes_reading(paths) for side in sides)
            own = {scope for scope in now.keys() & then.keys() if not (now[scope] or then[scope])}
            # An ApplicationSet makes other Applications when a folder comes or goes, though it reads no file in it.
            deploys, deployed = (side.deploying_objects() for side in sides)
            own = {scope for scope in own if deploys.get(scope) == deployed.get(scope)}
            # The account leaves out the folder of a skipped chart or root, so that must hold no changed file either.
            own -= {unit.scope for unit in plan.units[:-1] if os.path.abspath(unit.scope.path) in changed_folders}
            own -= {scope for side in sides for scope in _scopes_that_may_read(side, paths)}
            is_idle = own == now.keys() | then.keys() and not any(_lists_any(side, paths) for side in sides)
            unreached |= own if is_idle else own - {plan.plain_scope}  # every scope needs the plain files' policies
    return frozenset(unreached)


def _scopes_that_may_read(plan: Plan, paths: Collection[str]) -> Iterator[ScopeId]:
    places = with_folders_above(map(plan.units[-1].source.workspace.real, paths))
    return (unit.scope for unit in plan.units if unit.source.may_also_read(unit, places))


def _is_prose(path: str) -> bool:
    """The account never lists such a file."""
    return path.lower().endswith(".md")


def _reaches_all(plan: Plan, paths: Collection[str]) -> bool:
    workspace, given = plan.units[-1].source.workspace, plan.target.cluster_files
    files = (*given, *(file for each in given for file in walk(workspace, each, lambda _: True).files))
    return bool(files) and not set(map(workspace.real, files)).isdisjoint(map(workspace.real, paths))


def _lists_any(plan: Plan, paths: Collection[str]) -> bool:
    return any(gap.is_about_any(paths) for gap in plan.found.unchecked) or may_list_any(plan, paths)


def find_tied(base: Side, head: Side, paths: Collection[str]) -> frozenset[ScopeId]:
    """Returns the skipped scopes that are needed after all, since they share something with a checked one."""
    tied: set[ScopeId] = set()
    for plan in head.plans:
        skipped = {scope for scope in head.run.skipped if scope.target == plan.target.name}
        sides = [[each for each in side.resolved if each.part.id.target == plan.target.name] for side in (base, head)]
        if not (skipped and all(sides)):
            continue
        then, now = (plain.part.contents for plain, *_ in sides)
        # How far a policy without a namespace reaches depends on the folders in which other scopes have workloads.
        if (
            _shared_objects(then) != _shared_objects(now)
            or any(is_local(each.policy) for each in now.policies)
            or _may_take_params_from_any_file(now)
            or _may_change_a_doubt(plan, sides, skipped, paths)
        ):
            tied |= skipped
        elif _may_share_a_quota(plan, sides[1], skipped):
            tied |= {scope for scope in skipped if not scope.is_cluster}
    return frozenset(tied)


def _shared_objects(plain: Contents) -> Sequence[object]:
    """Returns what the plain files give to every other scope."""
    return without_spans((*(each.policy for each in plain.policies), *plain.volume_sources))


def _may_take_params_from_any_file(plain: Contents) -> bool:
    return any(isinstance(each.policy, AdmissionPolicy) and each.policy.has_params for each in plain.policies)


def _may_change_a_doubt(
    plan: Plan, sides: Sequence[Sequence[ResolvedPart]], skipped: Collection[ScopeId], paths: Collection[str]
) -> bool:
    """A render's admission policy may reach any pod outside a cluster, and all the scopes' workloads decide which."""
    plain = [each.declaration.span.path for (part, _), *_ in sides for each in part.contents.manifests]
    renders = [[part for part, _ in side[1:]] for side in sides]
    parts = [part for side in renders for part in side]
    has_changed_pods = any(each in paths for each in plain) or any(
        part.contents.manifests for part in parts if not part.id.is_cluster
    )
    has_other_pods = bool(plain) or not all(scope.is_cluster for scope in skipped)
    then, now = (list(map(_seen_by_other_scopes, side)) for side in renders)
    if not (has_changed_pods or (has_other_pods and then != now)):
        return False
    if has_admission_policy(parts):
        return True
    files = list(_files_matching(plan, skipped, *_ADMISSION_POLICIES))
    return bool(files) and any(reads for scope, reads in plan.scopes_reading(files).items() if scope in skipped)


def has_admission_policy(parts: Iterable[Part]) -> bool:
    return any(isinstance(each.policy, AdmissionPolicy) for part in parts for each in part.contents.policies)


def _seen_by_other_scopes(part: Part) -> object:
    policies = (each.policy for each in part.contents.policies)
    specs = [(each.ref, each.body.get("spec")) for each in policies if isinstance(each, AdmissionPolicy)]
    return part.id, specs, [each.ref for each in part.contents.manifests]


def _may_share_a_quota(plan: Plan, resolved: Sequence[ResolvedPart], skipped: Collection[ScopeId]) -> bool:
    """Charts, roots and plain files are added up against a quota that any of them has. A cluster stands alone."""
    scopes = [scope for _, scope in resolved if not scope.id.is_cluster]
    if any(Quota in scope.policy_kinds for scope in scopes):
        return True
    units = [unit for unit in plan.units if unit.scope in skipped]
    has_pods = any(scope.workloads for scope in scopes)
    return has_pods and bool(units) and bool(affected_units(units, list(_files_matching(plan, skipped, _QUOTA))))


def _files_matching(plan: Plan, skipped: Collection[ScopeId], *patterns: bytes) -> Iterator[str]:
    """A skipped chart or root may read a file of any name, and one outside the folders that are checked."""
    inputs = (path for unit in plan.units if unit.scope in skipped for path in unit.source.inputs(unit) or ())
    for path in {*(path for path, _ in plan.found.files), *inputs}:
        data = plan.units[-1].source.workspace.read_if_there(path)
        if is_archive_name(path):
            data = unzipped(data, MAX_FILE_BYTES) or data
        if any(re.search(pattern, data) for pattern in patterns):
            yield path
