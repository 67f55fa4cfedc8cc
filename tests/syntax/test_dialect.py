"""Trees against what kubectl 1.34 made of the same bytes."""

import base64
import json
from pathlib import Path
from typing import Any

import pytest

from qoslint.syntax.documents import documents
from qoslint.syntax.encoding import Undecodable, decode
from qoslint.syntax.scalars import number_text, to_data

CASES = Path(__file__).parents[1] / "cases" / "yaml-dialect.jsonl"
ROWS = [json.loads(line) for line in CASES.read_bytes().splitlines()]
SYNTAX_ERRORS = ("error parsing", "converting YAML to JSON")
PARSED = [row for row in ROWS if row["parsed"]]
REFUSED = [row for row in ROWS if not row["parsed"] and any(words in row["error"] for words in SYNTAX_ERRORS)]
OBJECTED = [row for row in ROWS if row not in PARSED and row not in REFUSED]


def read(row: dict[str, Any]) -> list[Any] | None:
    """The data of a row's documents, or None if any is refused."""
    try:
        found = list(documents(decode(base64.b64decode(row["base64"]) if "base64" in row else row["text"].encode())))
    except Undecodable:
        return None
    return None if any(each.error for each in found) else [to_data(each.root) for each in found if each.root]


def as_sent(data: object) -> object:
    """Numbers as their JSON text, since Python holds True, 1 and 1.0 equal."""
    return json.loads(
        json.dumps(data), parse_int=lambda text: (text,), parse_float=lambda text: (number_text(float(text)),)
    )


def flatten(data: dict[str, Any]) -> list[Any]:
    if "items" not in data:
        return [data]
    inherited = {"apiVersion": data.get("apiVersion"), "kind": data["kind"].removesuffix("List")}
    return [item if "kind" in item else inherited | item for item in data["items"]]


@pytest.mark.parametrize("row", PARSED, ids=lambda row: row["name"])
def test_reads_what_kubectl_read(row: dict[str, Any]) -> None:
    found = read(row)
    assert found is not None
    objects = [item for data in found for item in flatten(data)]
    assert as_sent(objects) == as_sent(row["parsed"])


@pytest.mark.parametrize("row", REFUSED, ids=lambda row: row["name"])
def test_refuses_the_syntax_kubectl_refused(row: dict[str, Any]) -> None:
    assert read(row) is None


@pytest.mark.parametrize("row", OBJECTED, ids=lambda row: row["name"])
def test_reads_what_kubectl_refused_only_for_its_meaning(row: dict[str, Any]) -> None:
    assert read(row) is not None
