"""Fuzz the usage readers: `pip install atheris`, then `python tests/fuzz/usage.py -max_total_time=60`."""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["qoslint"]):
    from qoslint.model.result import RunError
    from qoslint.syntax import full_reader, json_reader  # noqa: F401 - lazy imports too
    from qoslint.usage import parse_usage

SEEDS = (
    b"NAMESPACE POD NAME CPU(cores) MEMORY(bytes) SWAP(bytes)\nshop web-0 app 1m 2Mi 0Mi\n ____ ____\n 1m 2Mi\n",
    b"shop web-0 1m 2Mi\nshop db-0 1 1e9\n",
    b"version: 1\nworkloads:\n  shop/web: {cpu: 1m, memory: 1Gi}\n  db:\n    containers:\n      app: {cpu: .5}\n",
    b'{"workloads": {"web": {"cpu": 1}}}',
    "NAME CPU(cores) MEMORY(bytes)\r\nweb 1m 2Mi\r\n".encode("utf-16"),
)


def check(data: bytes) -> None:
    try:
        usage = parse_usage(data, "usage")
    except RunError as error:
        assert str(error).startswith("usage:")  # noqa: PT017
        assert str(error).isprintable()  # noqa: PT017
        return
    for samples in filter(None, (usage.samples, usage.other_reading)):
        assert len({sample[:3] for sample in samples}) == len(samples)
        for sample in samples:
            assert sample.name
            assert sample.span.line >= 1
            assert min(sample.amounts.values()) >= 0


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for number, seed in enumerate(SEEDS):
            Path(folder, str(number)).write_bytes(seed)
        atheris.Setup([*sys.argv, "-max_len=300", folder], check)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
