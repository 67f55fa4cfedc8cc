"""Compares what two builds of qoslint print for the same folders, and how often they call helm and kustomize.

python tools/compare_builds.py OLD NEW FOLDER... [--recordings FOLDER] [--only COMMAND]...

OLD and NEW are qoslint programs, such as .venv/bin/qoslint. Each folder is copied into a temporary git repository and
edited there, always in the same way, so that the hook, the gate and the fixes have something to say.
The exit code is 1 if any output or exit code differs, or if the new build calls a program more often.
"""

import argparse
import difflib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

COMMANDS = {
    "check": "check --verbose",
    "check-json": "check --format json",
    "explain": "explain",
    "hook": "hook",
    "since": "check --since HEAD",
    "since-json": "check --since HEAD --format json",
    "diff": "check --diff --unsafe-fixes",
    "since-diff": "check --since HEAD --diff",
}
COUNTED_PROGRAMS = ("helm", "kustomize", "kubectl")

# With a fixed author and date, the commit has the same id in every copy.
GIT_ENVIRONMENT = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"} | {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in {"NAME": "test", "EMAIL": "test@example.com", "DATE": "2020-01-01T00:00:00Z"}.items()
}

_MEMORY = rb"(?m)^([^#\n]*\bmemory: *[\"']?\d+)[MG]i"
_MEMORY_LIMIT = rb"(?m)^([^#\n]*\blimits:[^#\n]*(?:\n *cpu:.*)?\s*memory: *[\"']?)(?=\d)"
_NO_RESOURCES = rb"(?m)^( *resources:) \{\}"
EDITS = (  # a pattern, and what replaces its first match
    (_MEMORY, rb"\1m"),
    (_MEMORY_LIMIT, rb"\g<1>1"),
    (_NO_RESOURCES, rb"\1 {limits: {cpu: 500m, memory: 256mb}}"),
    (_NO_RESOURCES, rb"\1 {requests: {cpu: 100m, memory: 64Mi}}"),
)


class Recording(NamedTuple):
    exit_code: int
    stdout: str
    stderr: str
    calls: dict[str, int]


def git(folder: Path, *arguments: str) -> None:
    subprocess.run(["git", *arguments], cwd=folder, env=clean_environment(), check=True, capture_output=True)


def clean_environment() -> dict[str, str]:
    """Returns this process's environment without the variables that change what git or qoslint prints."""
    prefixes = ("GIT_", "GITHUB_", "PRE_COMMIT", "NO_COLOR", "FORCE_COLOR", "COLUMNS")
    return {name: value for name, value in os.environ.items() if not name.startswith(prefixes)} | GIT_ENVIRONMENT


def make_edited_copy(folder: Path, copy: Path) -> None:
    """Commits a copy of the folder, and stages the edits on top of that commit."""
    shutil.copytree(folder, copy, symlinks=True, ignore=shutil.ignore_patterns(".git"), copy_function=shutil.copyfile)
    for directory, _, _ in os.walk(copy):
        os.chmod(directory, 0o755)  # the original may be read-only
    git(copy, "init", "--initial-branch=main")
    git(copy, "add", "--all", "--force")
    git(copy, "commit", "--allow-empty", "--message=Before the edits")
    edit_files(copy)
    git(copy, "add", "--update")


def edit_files(copy: Path) -> None:
    """Makes each edit in one values file, one patch and one manifest, and deletes one manifest."""
    groups: dict[str, dict[Path, bytes]] = {"values": {}, "patch": {}, "manifest": {}, "template": {}}
    for path in sorted(copy.rglob("*.y*ml")):
        if path.is_file() and not path.is_symlink():
            groups[kind_of_file(path.relative_to(copy), copy)][path] = path.read_bytes()
    for kind in ("values", "patch", "manifest"):
        for pattern, replacement in EDITS:
            if path := take_middle_match(groups[kind], pattern):
                path.write_bytes(re.sub(pattern, replacement, path.read_bytes(), count=1))
    workload = rb"(?m)^kind: (Deployment|StatefulSet|DaemonSet)"
    if path := take_middle_match(groups["manifest"], workload) or take_middle_match(groups["template"], workload):
        path.unlink()


def kind_of_file(path: Path, copy: Path) -> str:
    if "templates" in path.parts:
        return "template"
    if path.name.startswith("values"):
        return "values"
    kustomization = copy / path.parent / "kustomization.yaml"
    if kustomization.is_file() and path.name.encode() in kustomization.read_bytes().partition(b"\npatches")[2]:
        return "patch"
    return "manifest"


def take_middle_match(files: dict[Path, bytes], pattern: bytes) -> Path | None:
    """Picks a file that has the pattern, and removes it from `files` so that it is edited only once."""
    matches = [path for path, data in files.items() if re.search(pattern, data)]
    if not matches:
        return None
    path = matches[len(matches) // 2]
    del files[path]
    return path


def record(program: str, arguments: str, copy: Path) -> Recording:
    """Runs qoslint in the copy, with scripts first on PATH that count the calls of other programs."""
    with tempfile.TemporaryDirectory() as scripts:
        log = Path(scripts, "calls.log")
        log.touch()
        for name in COUNTED_PROGRAMS:
            if real := shutil.which(name):
                script = Path(scripts, name)
                run_real = shlex.quote(os.path.abspath(real))
                script.write_text(f'#!/bin/sh\necho {name} >> {shlex.quote(str(log))}\nexec {run_real} "$@"\n')
                script.chmod(0o755)
        environment = clean_environment() | {"PATH": scripts + os.pathsep + os.environ["PATH"]}
        command = [program, *arguments.split()]
        done = subprocess.run(command, cwd=copy, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
        calls = Counter(log.read_text().split())

    def as_text(output: bytes) -> str:
        return output.decode(errors="surrogateescape").replace(str(copy), "<folder>")

    return Recording(exit_code=done.returncode, stdout=as_text(done.stdout), stderr=as_text(done.stderr), calls=calls)


def load_or_record(file: Path, program: str, arguments: str, copy: Path) -> Recording:
    if file.exists():
        return Recording(**json.loads(file.read_text()))
    recording = record(program, arguments, copy)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(recording._asdict()))
    return recording


def differences(old: Recording, new: Recording) -> Iterator[str]:
    if old.exit_code != new.exit_code:
        yield f"the exit code was {old.exit_code} and is {new.exit_code}"
    for name, count in sorted(new.calls.items()):
        if count > old.calls.get(name, 0):
            yield f"{name} is called more often"
    for stream in ("stdout", "stderr"):
        before, after = getattr(old, stream).split("\n"), getattr(new, stream).split("\n")
        if before != after:
            yield from difflib.unified_diff(before, after, f"old {stream}", f"new {stream}", n=2, lineterm="")


def describe(old: Recording, new: Recording) -> str:
    names = sorted(old.calls.keys() | new.calls.keys())
    calls = [f"{name} calls {old.calls.get(name, 0)} -> {new.calls.get(name, 0)}" for name in names]
    lines = len((new.stdout + new.stderr).splitlines())
    return ", ".join([f"exit {new.exit_code}", f"{lines:,} lines", *calls])


def compare_folder(folder: Path, options: argparse.Namespace) -> int:
    """Prints the result of each command on this folder, and returns how many of them differ."""
    differing = 0
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch).resolve() / "repository"
        make_edited_copy(folder, copy)
        recordings = (options.recordings or Path(scratch, "recordings")) / folder.name
        for name in options.only or COMMANDS:
            old = load_or_record(recordings / f"{name}.json", options.old, COMMANDS[name], copy)
            new = record(options.new, COMMANDS[name], copy)
            lines = list(differences(old, new))
            print(f"{'DIFFERS' if lines else 'same':8}{folder.name}: {name} ({describe(old, new)})")
            for line in lines[: options.lines]:
                print(f"    {line}".encode(errors="backslashreplace").decode())
            if len(lines) > options.lines:
                print(f"    ... and {len(lines) - options.lines:,} more lines")
            sys.stdout.flush()
            differing += 1 if lines else 0
    return differing


def program_path(text: str) -> str:
    if path := shutil.which(text):
        return os.path.abspath(path)
    raise argparse.ArgumentTypeError(f"{text} is not a program")


def folder_path(text: str) -> Path:
    if os.path.isdir(text):
        return Path(text).resolve()
    raise argparse.ArgumentTypeError(f"{text} is not a folder")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("old", type=program_path)
    parser.add_argument("new", type=program_path)
    parser.add_argument("folders", type=folder_path, nargs="+")
    parser.add_argument(
        "--recordings",
        type=Path,
        metavar="FOLDER",
        help="keep the old build's output here, and reuse it; delete it when that build or a folder changes",
    )
    parser.add_argument("--only", action="append", choices=COMMANDS, help="run only this command; repeatable")
    parser.add_argument("--lines", type=int, default=40, help="how many lines of each difference to print")
    options = parser.parse_args()
    if options.recordings and len({folder.name for folder in options.folders}) < len(options.folders):
        parser.error("recordings are kept under each folder's name, so the names must differ")
    differing = sum(compare_folder(folder, options) for folder in options.folders)
    print(f"{differing} of {len(options.folders) * len(options.only or COMMANDS)} runs differ")
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main())
