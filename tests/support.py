"""What tests of every kind share."""

import json
import os
import shutil
import textwrap
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).resolve().parent.parent
CASES = ROOT / "tests" / "cases"


def tool(*names):
    """The path of the first of these programs that is installed. Without one the test skips, or fails in CI."""
    for name in names:
        if path := shutil.which(name):
            return path
    reason = f"needs {' or '.join(names)} on PATH; .ci/run installs it"
    if os.environ.get("QOSLINT_REQUIRE_TOOLS"):
        pytest.fail(reason)
    pytest.skip(reason)


def rows(name):
    return [json.loads(line) for line in (CASES / name).read_text(encoding="utf-8").splitlines()]


def write(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
    return path


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def rules(self):
        """Of the errors and warnings in a JSON report."""
        return sorted(finding["rule"] for finding in self.json["findings"] if finding["severity"] != "note")


def qoslint(*arguments, stdin=None, env=None):
    """Runs the command line in this process, from the working directory."""
    from click.testing import CliRunner

    from qoslint.cli import command_line

    result = CliRunner().invoke(command_line, list(map(str, arguments)), stdin, env, catch_exceptions=False)
    return Ran(result.exit_code, result.stdout, result.stderr)


def resolve(*paths, pending=None, scheduling=False, **options):
    """Resolves these paths without running any rule. `pending` holds contents to read in place of the files'."""
    from qoslint.config import settings_for
    from qoslint.config.settings import Options
    from qoslint.pipeline.resolving import resolve_run
    from qoslint.pipeline.run import start_run

    with start_run(settings_for(Options(paths, **options)), scheduling=scheduling) as run:
        run = run._replace(workspace=run.workspace.overlaid(pending or {}))
        return resolve_run(run)
