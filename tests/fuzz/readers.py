"""Fuzz the YAML and JSON readers: `pip install atheris`, then `python tests/fuzz/readers.py -max_total_time=60`."""

import base64
import json
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["qoslint"]):
    from qoslint.syntax import full_reader, json_reader, limits, line_reader, long_lists, sniff  # noqa: F401 - lazy imports too
    from qoslint.syntax.documents import documents
    from qoslint.syntax.encoding import Undecodable, decode
    from qoslint.syntax.scalars import to_data
    from qoslint.syntax.tree import Document

CASES = Path(__file__).parents[1] / "cases" / "yaml-dialect.jsonl"
SEEDS = (
    b"a: [1, 'b''c', {d: \"e\\n\"}] # f\ng:\n- |\n  h\n- >-\n  i\n  j\n-\n  k: ~\n",
    b"items:\n- a: &x 1\n  kind: Secret\n- b: *x\n- c: !!int '2'\nkind: SecretList\n",
    b'{"items": [{"a": 1.5e3}, [], "\\ud83d", null], "kind": "List"}',
)


def check(data: bytes) -> None:
    try:
        text = decode(data)
    except Undecodable:
        return
    rows = text.split("\n")
    for document in documents(text):
        if document.error:
            assert 1 <= document.error.line <= len(rows)
            assert 1 <= document.error.column <= len(rows[document.error.line - 1]) + 1
            assert document.error.message.isprintable()
        else:
            assert document.root
            json.dumps(to_data(document.root), allow_nan=False, ensure_ascii=False).encode()
    if not text.startswith("---") and "\n---" not in text:
        check_shortcuts(text + "\n")


def check_shortcuts(text: str) -> None:
    full = full_reader.read(text, 1)
    assert line_reader.read(text, 1) in (None, full)
    if full.error:
        return
    if (kind := sniff.kind_of(text)) and isinstance(data := to_data(full.root), dict) and "kind" in data:
        assert str(data["kind"]).startswith(kind) or not isinstance(data["kind"], str)
    assert [item for batch in long_lists.read_in_batches(text, 1, full_reader.read) for item in items(batch)] == items(
        full
    )


def items(document: Document) -> list[object]:
    fields = document.root.value if document.root else None
    found = fields["items"].value if isinstance(fields, dict) and "items" in fields else None
    return list(found) if isinstance(found, list) else []


def main() -> None:
    limits.BATCH_CHARACTERS = 10
    rows = [json.loads(line) for line in CASES.read_bytes().splitlines()]
    seeds = [base64.b64decode(row["base64"]) if "base64" in row else row["text"].encode() for row in rows]
    with tempfile.TemporaryDirectory() as folder:
        for number, seed in enumerate([*SEEDS, *seeds]):
            Path(folder, str(number)).write_bytes(seed)
        atheris.Setup([*sys.argv, "-max_len=300", folder], check)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
