"""Finding and copying the base, in the states that real clones are in."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.gate.repositories import (
    BARE,
    BURSTABLE,
    assert_quiet,
    changes,
    commit,
    deployment,
    git,
    limit_range,
    remarks,
    since,
)
from tests.support import qoslint, write

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("repository")]
FELL = (1, ["qos-regression"])


def verdict(ran):
    return ran.code, ran.rules


def run_advice(ran):
    assert (ran.code, ran.out) == (2, "")
    git(*shlex.split(ran.err.partition("fetch it with:\n")[2])[1:])


@pytest.fixture
def branched():
    """The branch makes `web` worse. Meanwhile main made `api` better, which the branch must not be blamed for."""
    write("web.yaml", deployment())
    write("api.yaml", deployment("api", BARE))
    base = commit()
    git("tag", "--annotate", "--message", "First", "v1.0")
    write("api.yaml", deployment("api"))
    commit()
    git("switch", "--quiet", "--create", "feature", base)
    write("web.yaml", deployment(resources=BURSTABLE))
    commit()
    return base


def test_it_compares_with_the_merge_base(branched):
    ran = since(revision="main")
    assert (ran.json["comparison"]["base"], changes(ran)) == (branched, [("web", "Guaranteed", "Burstable")])
    git("merge", "--no-commit", "--no-ff", "main")
    assert changes(since(revision="main")) == [("web", "Guaranteed", "Burstable")]


@pytest.mark.parametrize("revision", ["origin/main", "main", "HEAD^1", "v1.0", "{base}", "{base:.8}"])
def test_a_depth_1_clone_is_told_a_command_that_works(branched, repository, monkeypatch, revision):
    git("clone", "--quiet", "--depth", "1", repository.as_uri(), "../clone")
    monkeypatch.chdir("../clone")
    revision = revision.format(base=branched)
    run_advice(since(revision=revision))
    assert verdict(since(revision=revision)) == FELL


def test_a_partial_clone_fetches_the_files_that_it_lacks(branched, repository, monkeypatch):
    git("config", "uploadpack.allowFilter", "true")
    git("clone", "--quiet", "--filter=blob:none", repository.as_uri(), "../clone")
    monkeypatch.chdir("../clone")
    monkeypatch.setenv("GIT_NO_LAZY_FETCH", "0")
    assert verdict(since(revision="origin/main")) == FELL


def test_two_shallow_tips_have_no_merge_base(branched, repository, monkeypatch):
    git("clone", "--quiet", "--depth", "1", "--no-single-branch", repository.as_uri(), "../clone")
    monkeypatch.chdir("../clone")
    assert "did you mean origin/main?" in since(revision="main").err
    run_advice(since(revision="origin/main"))
    assert verdict(since(revision="origin/main")) == FELL


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--since", "nothing"], "does not have that revision"),
        (["--since=--output=made"], "does not have that revision"),
        (["--since", "HEAD:web.yaml"], "does not have that revision"),
        (["--since", ""], "needs a revision"),
        (["--since", "HEAD", "-"], "standard input has no earlier version"),
        (["--since", "HEAD", ".."], "outside this repository"),
    ],
)
def test_what_cannot_be_compared_is_exit_2(branched, arguments, message):
    ran = qoslint("check", *arguments, stdin=deployment())
    assert (ran.code, message in ran.err, git("status", "--short")) == (2, True, "")


def test_outside_a_repository_and_without_a_common_commit(branched, tmp_path, monkeypatch):
    git("switch", "--quiet", "--orphan", "apart")
    commit()
    assert "no commit in common" in since(revision="main").err
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    ran = since()
    assert (ran.code, "not a git repository" in ran.err) == (2, True)


def test_nothing_in_the_repository_is_written(branched, repository):
    def state():
        """Any git command that reads a split index freshens its shared part."""
        files = filter(Path.is_file, repository.rglob("*"))
        return {path: (path.read_bytes(), path.stem == "sharedindex" or path.stat().st_mtime_ns) for path in files}

    git("config", "core.splitIndex", "true")
    write("staged.yaml", deployment("staged"))
    git("add", "staged.yaml")
    write(".git/hooks/post-index-change", "#!/bin/sh\ntouch ran\n").chmod(0o755)
    os.rename("api.yaml", "untracked.yaml")
    os.utime("web.yaml", (1, 1))  # tempts git to refresh the index
    before = state()
    assert verdict(since(revision="main", env={"GIT_INDEX_FILE": ".git/index"})) == FELL
    assert (state(), Path.cwd()) == (before, repository)


def test_export_ignore_hides_nothing_and_filters_apply():
    git("config", "filter.secret.clean", "tr a-z n-za-m")
    git("config", "filter.secret.smudge", "tr a-z n-za-m")
    write(".gitattributes", "*.yaml export-ignore filter=secret\n")
    write("web.yaml", deployment())
    commit()
    assert "Deployment" not in git("show", "HEAD:web.yaml")
    write("web.yaml", deployment(resources=BURSTABLE))
    assert verdict(since()) == FELL


def test_a_sparse_checkout_has_deleted_nothing():
    write("apps/web.yaml", deployment(resources=BARE))
    write("policy/limits.yaml", limit_range())
    commit()
    git("sparse-checkout", "set", "apps")
    assert_quiet(since(), existing=1)


@pytest.mark.parametrize("where", [".", "deploy", "linked work tree"])
def test_from_any_folder_and_by_any_spelling_of_a_path(repository, monkeypatch, where):
    write("deploy/web.yaml", deployment())
    commit()
    if where == "linked work tree":
        git("worktree", "add", "--quiet", "--detach", "../linked")
        monkeypatch.chdir("../linked")
    folder = write("deploy/web.yaml", deployment(resources=BURSTABLE)).parent.resolve()
    os.symlink(folder, repository.parent / "shortcut")
    monkeypatch.chdir(where if os.path.isdir(where) else ".")
    for path in (os.path.relpath(folder), folder, folder / "web.yaml", repository.parent / "shortcut"):
        assert verdict(since(path)) == FELL, path


@pytest.mark.parametrize("path", ["new", "new/site.yaml", "."])
def test_a_named_path_is_followed_to_where_it_was(monkeypatch, path):
    write("old/api.yaml", deployment("api", BARE))
    write("old/web.yaml", deployment())
    commit()
    git("mv", "old", "new")
    git("mv", "new/web.yaml", "new/site.yaml")
    write("new/site.yaml", deployment(resources=BURSTABLE))
    if path == ".":
        monkeypatch.chdir("new")
    ran = since(path)
    assert (verdict(ran), len(changes(ran))) == (FELL, 1)


def test_a_path_that_the_base_lacks_is_all_new():
    write(".gitignore", "rendered/\n")
    commit()
    write("rendered/web.yaml", deployment(resources=BARE))
    ran = since("rendered")
    assert (ran.rules, "the base does not have rendered" in remarks(ran)) == (["best-effort"], True)


@pytest.mark.parametrize("is_absolute", [False, True])
def test_a_link_leads_to_the_base_s_own_file_or_out_of_the_repository(repository, is_absolute):
    target = write("common/web.txt", deployment())
    write("../outside/limits.yaml", limit_range("other"))
    write("deploy/other.yaml", deployment("other", BARE, namespace="other"))
    os.symlink(repository / target if is_absolute else "../common/web.txt", "deploy/web.yaml")
    os.symlink("../../outside", "deploy/policy")
    commit()
    write(target, deployment(resources=BURSTABLE))
    assert changes(since("deploy", "--allow-path", "../outside")) == [("web", "Guaranteed", "Burstable")]


@pytest.fixture
def with_submodule(repository, monkeypatch):
    """Its newer commit is checked out, and makes `web` worse."""
    git("init", "--quiet", "../apps")
    monkeypatch.chdir("../apps")
    write("web.yaml", deployment())
    write("bare.yaml", deployment("bare", BARE))
    first = commit()
    write("web.yaml", deployment(resources=BURSTABLE))
    second = commit()
    monkeypatch.chdir(repository)
    write("own.yaml", deployment("own"))
    git("submodule", "--quiet", "add", (repository.parent / "apps").as_uri(), "apps")
    for revision in (first, second):
        git("-C", "apps", "checkout", "--quiet", revision)
        commit()


def test_a_submodule_is_read_at_the_base_s_commit(with_submodule):
    assert verdict(since(revision="HEAD^")) == FELL
    git("submodule", "--quiet", "deinit", "apps")
    assert_quiet(since(revision="HEAD^"), existing=0)


def test_a_shallow_submodule_is_told_a_command_that_works(with_submodule, repository, monkeypatch):
    git("clone", "--quiet", "--recurse-submodules", "--shallow-submodules", repository.as_uri(), "../clone")
    monkeypatch.chdir("../clone")
    assert "without the submodule apps" in remarks(since("own.yaml", revision="HEAD^"))
    run_advice(since(revision="HEAD^"))
    assert verdict(since(revision="HEAD^")) == FELL


def test_a_tracked_cluster_file_is_part_of_the_change():
    write("web.yaml", deployment(resources=BARE))
    write("cluster.yaml", limit_range())
    commit()
    write("cluster.yaml", limit_range("other"))
    assert verdict(since("--cluster-file", "cluster.yaml")) == FELL


@pytest.mark.parametrize("path", ["cluster.yaml", "cluster", "../cluster.yaml", "../cluster", "-"])
def test_any_other_cluster_file_serves_both_sides(path):
    write("web.yaml", deployment(resources=BARE))
    commit()
    write(path if path.endswith(".yaml") else f"{path.strip('-') or '../unused'}/limits.yaml", limit_range())
    assert_quiet(since("--cluster-file", path, stdin=limit_range()), existing=1)


def test_a_base_that_cannot_be_resolved_is_said_and_excuses_nothing():
    write("web.yaml", deployment(resources=BARE))
    write("cluster.yaml", "apiVersion: v1\nkind: LimitRange\nspec: [\n")
    commit()
    write("cluster.yaml", limit_range("other"))
    ran = since("--cluster-file", "cluster.yaml")
    assert (ran.rules, changes(ran), "the base cannot be resolved" in remarks(ran)) == (["best-effort"], [], True)


def test_today_s_config_serves_both_sides():
    write("web.yaml", deployment(resources=BARE))
    write(".qoslint.yaml", "rules: {best-effort: off}\n")
    commit()
    write(".qoslint.yaml", "rules: {best-effort: error}\ntargets: [{name: prod, paths: [web.yaml]}]\n")
    ran = since()
    assert_quiet(ran, existing=1)
    assert ran.json["comparison"]["config"] == {"path": ".qoslint.yaml", "taken_out": []}


def test_as_a_real_git_hook():
    write("web.yaml", deployment())
    commit()
    write(".git/hooks/pre-commit", f"#!/bin/sh\n{shlex.quote(sys.executable)} -m qoslint hook --since HEAD").chmod(
        0o755
    )
    write("web.yaml", deployment(resources=BURSTABLE))
    blocked = subprocess.run(["git", "commit", "--all", "--message", "Worse"], capture_output=True, text=True)
    assert (blocked.returncode, "qos-regression" in blocked.stderr) == (1, True)
    assert git("status", "--short") == "M web.yaml"


@pytest.mark.parametrize("moves", [False, True])
def test_the_workloads_of_a_removed_submodule_are_removed(with_submodule, moves):
    if moves:
        git("mv", "apps", "vendor")
        commit()
    git("rm", "--quiet", "vendor" if moves else "apps")
    assert sorted(changes(since())) == [("bare", "BestEffort", None), ("web", "Burstable", None)]


def test_a_removed_submodule_that_a_clone_never_had_is_not_compared_until_it_is_fetched(
    with_submodule, repository, monkeypatch
):
    last = git("-C", "apps", "rev-parse", "HEAD")
    git("rm", "--quiet", "apps")
    commit()
    git("clone", "--quiet", repository.as_uri(), "../clone")
    monkeypatch.chdir("../clone")
    text = qoslint("check", "--since", "HEAD^").out
    assert "Changed and not compared: apps." in text
    assert f"git fetch URL {last}" in text
    git("fetch", "--quiet", (repository.parent / "apps").as_uri(), last)
    assert sorted(changes(since(revision="HEAD^"))) == [("bare", "BestEffort", None), ("web", "Burstable", None)]
