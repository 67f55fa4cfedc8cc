import json
from typing import Any

import pytest

from qoslint.syntax import limits
from qoslint.syntax.documents import documents, single
from qoslint.syntax.scalars import scalar
from qoslint.syntax.tree import Node

NESTERS = {
    "flow": lambda depth: "[" * depth + "]" * depth,
    "block": lambda depth: "".join(" " * level + "a:\n" for level in range(depth)),
    "dashes": lambda depth: "- " * depth,
    "json": lambda depth: '{"a":' * depth + "1" + "}" * depth,
    "aliases": lambda depth: "- &a []\n" + "- &b [*a]\n- &a [*b]\n" * (depth // 2 - 1) + "- [*a]\n" * (depth % 2),
}
ITEMS = [{"metadata": {"name": f"pod-{number}"}} for number in range(40)]
YAML_ITEMS = "".join(f"- metadata:\n    name: pod-{number}\n" for number in range(40))
LISTS = {
    "yaml": f"apiVersion: v1\nitems:\n{YAML_ITEMS}- a: 1\n  a: 2\nkind: PodList\n",
    "json": json.dumps({"apiVersion": "v1", "items": [*ITEMS, "?"], "kind": "PodList"}, indent=2).replace(
        '"?"', '{"a": 1, "a": 2}'
    ),
}


def refusal(text: str) -> str | None:
    error = list(documents(text))[-1].error
    return error.message if error else None


def contents(text: str) -> list[object]:
    """Each item with the List's other fields, and each duplicate with the item its route leads to."""
    found: list[object] = []
    for document in documents(text):
        assert document.root
        fields: Any = document.root.value
        others = {key: node for key, node in fields.items() if key != "items"}
        for index, item in enumerate(fields["items"].value):
            duplicates = [each.route[2:] for each in document.duplicates if each.route[:2] == ("items", index)]
            found.append((others, item, duplicates))
    return found


@pytest.mark.parametrize("style", NESTERS)
def test_depth(style: str) -> None:
    assert refusal(NESTERS[style](limits.MAX_DEPTH)) is None
    assert refusal(NESTERS[style](limits.MAX_DEPTH + 1)) == limits.TOO_DEEP


@pytest.mark.parametrize("text", ["[" * 100_000, '{"items":' + "[" * 600_000], ids=["yaml", "json"])
def test_nesting_that_would_overflow_a_stack(text: str) -> None:
    assert refusal(text) == limits.TOO_DEEP


@pytest.mark.parametrize("pattern", ["[*a{0}, *a{0}]", "{{<<: [*a{0}, *a{0}]}}"])
def test_aliases_count_in_full(pattern: str) -> None:
    text = "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {pattern.format(n)}\n" for n in range(40))
    assert refusal(text) == limits.TOO_MANY


@pytest.mark.parametrize(("start", "item", "end"), [("a:\n", "- 1\n", ""), ('{"a": [1', ",1", "]}")])
def test_size(start: str, item: str, end: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(limits, "MAX_NODES", 100)
    assert refusal(start + item * 90 + end) is None
    assert refusal(start + item * 100 + end) == limits.TOO_MANY


@pytest.mark.slow
def test_the_routes_of_duplicates_count_towards_the_size() -> None:
    assert refusal("[" * 190 + "{" + "a: 1, " * 10_000 + "}" + "]" * 190) == limits.TOO_MANY


def test_recursion() -> None:
    assert "would never end" in str(refusal("a: &x 1\nb: &x [*x]\n"))


def test_number_length() -> None:
    longest = "1".zfill(limits.MAX_NUMBER_CHARACTERS)
    assert scalar(Node(longest, 1, 1, True, 1, 1)) == 1
    assert scalar(Node("0" + longest, 1, 1, True, 1, 1)) == "0" + longest


def test_retries(monkeypatch: pytest.MonkeyPatch) -> None:
    item = '- "\\\'"\n'
    assert refusal(item * limits.MAX_RETRIES) is None
    assert "invalid escape" in str(refusal(item * (limits.MAX_RETRIES + 1)))
    monkeypatch.setattr(limits, "MAX_RETRIED_CHARACTERS", 5)
    assert "invalid escape" in str(refusal(item))


@pytest.mark.parametrize("style", LISTS)
def test_a_long_list_is_read_in_batches(style: str, monkeypatch: pytest.MonkeyPatch) -> None:
    whole = contents(LISTS[style])
    monkeypatch.setattr(limits, "BATCH_CHARACTERS", 200)
    monkeypatch.setattr(limits, "MAX_NODES", 100)
    assert contents(LISTS[style]) == whole


@pytest.mark.parametrize(
    "text",
    [
        f"items:\n- &a x\n{YAML_ITEMS}- *a\n- b: 1\n  b: 2\n",
        f"items:\n{YAML_ITEMS}- 'x\n{YAML_ITEMS}  '\n",
        f"items:\n{YAML_ITEMS}items: [1]\n",
        f"a: 'x\nitems:\n{YAML_ITEMS}'\nitems: [1]\n",
        f'{{"items": {json.dumps(ITEMS)}, "items": [1]}}',
    ],
    ids=["alias", "quoted items", "repeated key", "quoted key", "repeated JSON key"],
)
def test_a_list_that_cannot_be_cut_reads_the_same(text: str, monkeypatch: pytest.MonkeyPatch) -> None:
    whole = contents(text)
    monkeypatch.setattr(limits, "BATCH_CHARACTERS", 200)
    assert contents(text) == whole


@pytest.mark.parametrize(
    "text", [f"items:\n{YAML_ITEMS}- a: b: c\n", f'{{"items": {json.dumps(ITEMS)[:-1]} x]}}'], ids=["yaml", "json"]
)
def test_an_error_late_in_a_long_list_is_reported(text: str, monkeypatch: pytest.MonkeyPatch) -> None:
    whole = single(text).error
    monkeypatch.setattr(limits, "BATCH_CHARACTERS", 200)
    error = list(documents(text))[-1].error
    assert whole
    assert error
    assert error[1:] == whole[1:]
