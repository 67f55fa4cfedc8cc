"""Plants faults in the templates of a chart repository, one at a time, and counts those that `--since` catches.

    python benchmarks/planted_faults.py REPOSITORY [--count 30] [--seed 1]

The repository is cloned, and left alone. The places are found by searching the text, so the audit has no say in them.
Exits with 1 if fewer than 28 in 30 are caught.
"""

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

TARGET = 28 / 30
# A `resources:` key, and the action that prints its value.
BLOCK = re.compile(r"(?m)^(?P<margin> +)resources:\s*\{\{[^\n]*\bn?indent (?P<depth>\d+)[^\n]*\n")
CONTAINERS = re.compile(r"(?m)^ +containers:\n(?=(?: *\{\{[^\n]*\n)*(?P<margin> +)- )")
SIDECAR = "{{- if ($.Values.logShipper).enabled }}\n@- name: log-shipper\n@  image: log-shipper\n{{- end }}\n"


def remove_block(text: str) -> Iterator[str]:
    for block in BLOCK.finditer(text):
        yield text[: block.start()] + text[block.end() :]


def indent_wrongly(text: str) -> Iterator[str]:
    for block in BLOCK.finditer(text):
        for depth in (len(block["margin"]), len(block["margin"]) - 2):
            yield f"{text[: block.start('depth')]}{depth}{text[block.end('depth') :]}"
        yield text[: block.start()] + text[block.start() + 2 :]  # the key itself


def add_sidecar(text: str) -> Iterator[str]:
    for key in CONTAINERS.finditer(text):
        yield text[: key.end()] + SIDECAR.replace("@", key["margin"]) + text[key.end() :]


def choose_faults(clone: Path, count: int, rng: random.Random) -> Iterator[tuple[str, Path, str]]:
    """Yields as many faults of each kind, with the template and its new text."""
    charts = sorted(path.parent for path in clone.rglob("Chart.yaml"))
    templates = (
        path
        for chart in charts
        for path in sorted(chart.glob("templates/**/*.*"))
        if path.is_file() and "tests" not in path.parts
    )
    texts = {path: text for path in templates if "containers:" in (text := path.read_text(encoding="utf-8"))}
    for plant in (remove_block, indent_wrongly, add_sidecar):
        faults = [(plant.__name__, path, faulty) for path, text in texts.items() for faulty in plant(text)]
        yield from rng.sample(faults, min(count // 3, len(faults)))


def complaints(clone: Path, template: Path) -> set[str]:
    """Returns the rules of the gate's new errors and warnings. A chart that has stopped rendering counts too."""
    chart = next(folder for folder in template.parents if (folder / "Chart.yaml").is_file())
    command = [sys.executable, "-m", "qoslint", "check", "--since=HEAD", "--format=json", str(chart)]
    report = json.loads(subprocess.run(command, cwd=clone, stdout=subprocess.PIPE).stdout)
    rules = {finding["rule"] for finding in report["findings"] if finding["severity"] != "note"}
    is_broken = any(gap["fatal"] and template.name in gap["reason"] for gap in report["unchecked"])
    return rules | {"does not render"} if is_broken else rules


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repository")
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        clone, caught = Path(folder), 0
        subprocess.run(["git", "clone", "--quiet", "--shared", "--", options.repository, folder], check=True)
        faults = list(choose_faults(clone, options.count, random.Random(options.seed)))
        for kind, template, faulty in faults:
            original = template.read_bytes()
            template.write_text(faulty, encoding="utf-8")
            found = complaints(clone, template)
            template.write_bytes(original)
            caught += bool(found)
            print(f"{kind:<15} {template.relative_to(clone)}: {', '.join(sorted(found)) or 'MISSED'}", flush=True)
    print(f"{caught} of {len(faults)} faults were caught")
    return int(not faults or caught < TARGET * len(faults))


if __name__ == "__main__":
    sys.exit(main())
