"""`--help` lists every option once, under a heading that says what it is for."""

import re

import click
import pytest

from qoslint.cli import command_line
from qoslint.cli.help import SectionOption
from tests.support import qoslint

CONTEXT = click.Context(command_line)
COMMANDS = {name: command_line.get_command(CONTEXT, name) for name in command_line.list_commands(CONTEXT)}


def sections(text):
    """Returns the long options that are listed under each heading."""
    blocks = re.findall(r"(?m)^(\w[^\n:]*):\n((?:  .*\n)+)", text)
    return {heading: re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)", rows) for heading, rows in blocks}


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_is_explained_under_a_heading(name):
    options = [each for each in COMMANDS[name].params if isinstance(each, click.Option)]
    listed = [flag for flags in sections(qoslint(name, "--help").out).values() for flag in flags]
    assert [each.name for each in options if not isinstance(each, SectionOption)] == []
    assert [each.name for each in options if not each.help] == []
    assert sorted(listed) == sorted(["--help", *(max(each.opts, key=len) for each in options)])


def test_options_are_grouped_by_purpose_wherever_they_are_declared():
    listed = sections(qoslint("check", "--help").out)
    assert listed["Output"] == ["--format", "--verbose", "--report"]
    assert listed["Fixing"] == ["--fix", "--diff", "--unsafe-fixes"]
    assert "Placing the pods" not in listed
