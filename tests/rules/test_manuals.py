"""Every manual's examples are run, and docs/rules.md is what the manuals say."""

import json
import re
import shlex

import pytest

from qoslint.check.catalogue import all_rules
from tests.support import CASES, ROOT, qoslint, tool, write

RULES = all_rules()
SECTIONS = ["Why it matters", "Fails", "Passes", "When to ignore it"]
SAMPLES = json.loads((CASES / "manifests.json").read_text())


def sections(rule):
    parts = re.split(r"^## (.*)\n", rule.manual, flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def write_examples(section):
    """A block that starts with `# path` is that file. The paths, in order."""
    paths = []
    for block in re.findall(r"^```yaml\n(.*?)^```", section, flags=re.MULTILINE | re.DOTALL):
        named = re.match(r"# (\S+\.yaml)\n", block)
        paths.append(write(named[1] if named else "example.yaml", block))
    return paths


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_a_manual_has_its_sections(rule):
    assert list(sections(rule)) == SECTIONS
    assert rule.summary.endswith(".")


@pytest.mark.usefixtures("here")
@pytest.mark.parametrize("rule", [rule for rule in RULES.values() if not rule.hook("change")], ids=lambda rule: rule.id)
def test_one_example_fails_and_the_other_passes(rule):
    manual = sections(rule)
    flags = re.match(r"With `(.*)`", manual["Fails"])
    command = ("check", "--format", "json", "--extend-select", rule.id, *shlex.split(flags[1] if flags else ""))
    if any(path.name == "Chart.yaml" for path in write_examples(manual["Fails"])):
        tool("helm")
    assert rule.id in {finding["rule"] for finding in qoslint(*command).json["findings"]}
    write_examples(manual["Passes"])
    passing = qoslint(*command)
    assert rule.id not in {finding["rule"] for finding in passing.json["findings"]}
    assert (passing.code, passing.json["unchecked"]) == (0, [])


def test_the_reference_is_current():
    expected = qoslint("rules", "--format", "markdown").out
    assert (ROOT / "docs" / "rules.md").read_text() == expected, "run: qoslint rules --format markdown > docs/rules.md"


def test_the_config_schema_knows_each_rule_and_its_options():
    known = json.loads((ROOT / "qoslint/config/schema.json").read_text())["properties"]["rules"]["properties"]
    options = {name: set(each.get("then", {}).get("properties", ())) - {"severity"} for name, each in known.items()}
    assert options == {rule.id: set(rule.options) for rule in RULES.values()}


@pytest.mark.parametrize("name", SAMPLES)
def test_reported_mistakes_and_near_misses(name, monkeypatch):
    monkeypatch.chdir(CASES / "manifests")
    ran = qoslint("check", name, "--format", "json")
    assert (sorted(set(ran.rules)), ran.code) == (SAMPLES[name]["rules"], SAMPLES[name]["exit"])
