"""Replays a repository's last commits through `qoslint check --since`, and prints what each would have been told.

python benchmarks/replay.py REPOSITORY [--commits 30] [--matching REGEX] [--touched]

The repository is cloned, and left alone. Whether what is printed is true is for a reader of the diffs to say.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path


def git(folder, *arguments):
    return subprocess.run(["git", "-C", folder, *arguments], check=True, capture_output=True, text=True).stdout


def touched_charts(clone):
    paths = git(clone, "diff", "--name-only", "HEAD^", "HEAD").splitlines()
    folders = {"/".join(path.split("/")[:2]) for path in paths}
    return sorted(folder for folder in folders if Path(clone, folder, "Chart.yaml").is_file())


def replay(clone, paths):
    command = [sys.executable, "-m", "qoslint", "check", "--since", "HEAD^", "--format", "json", "--", *paths]
    done = subprocess.run(command, cwd=clone, capture_output=True, text=True)
    if not done.stdout:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


def describe(report):
    for finding in report["findings"]:
        yield f"{finding['severity']}[{finding['rule']}] {finding['location']['path']}: {finding['message']}"
    for change in report["comparison"]["workloads"]:
        before, after = change["before"] or {}, change["after"] or {}
        facts = [f"{key} {before[key]} -> {value}" for key, value in after.items() if before.get(key, value) != value]
        yield f"{change['status']} {change['kind']} {change['name']} in {change['scope']}: {'; '.join(facts)}"
    yield from (f"not checked {each['path']}: {each['reason']}" for each in report["unchecked"] if each["fatal"])


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("repository")
    parser.add_argument("--commits", type=int, default=30)
    parser.add_argument(
        "--matching", help="only commits with such a line in a values.yaml's diff, and only their charts"
    )
    parser.add_argument("--touched", action="store_true", help="check only the charts that each commit touches")
    options = parser.parse_args()
    picks = [f"-G{options.matching}", "--", "*/values.yaml"] if options.matching else []
    with tempfile.TemporaryDirectory() as clone:
        git(".", "clone", "--quiet", "--shared", "--", options.repository, clone)
        commits = git(clone, "log", "--no-merges", f"-{options.commits}", "--format=%h %s", *picks).splitlines()
        spoken = 0
        for commit in commits:
            git(clone, "checkout", "--quiet", commit.split()[0])
            paths = touched_charts(clone) if options.matching or options.touched else ["."]
            if not paths:
                print(f"{commit[:100]}: touches no chart")
                continue
            report = replay(clone, paths)
            lines = list(describe(report))
            spoken += bool(lines)
            summary = report["summary"]
            print(f"{commit[:100]}: exit {summary['exit_code']}, {summary['existing']} from before", flush=True)
            print("".join(f"    {line}\n" for line in lines), end="", flush=True)
    print(f"{spoken} of {len(commits)} commits were told anything")


if __name__ == "__main__":
    main()
