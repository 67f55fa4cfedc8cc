"""Lays out `--help` with the options grouped by purpose."""

from collections.abc import Callable
from enum import Enum
from typing import Any, TypeVar

import click

Callback = TypeVar("Callback", bound=Callable[..., Any])


class Section(Enum):
    """The headings of `--help`, in their order. An option is declared under one: `@Section.OUTPUT.option(...)`."""

    OUTPUT = "Output"
    PLACEMENT = "Placing the pods"
    LOAD = "Putting them under load"
    RULES = "Rules and failure"
    NEW_FINDINGS = "Reporting only what is new"
    FIXING = "Fixing"
    INPUT = "Input"
    CHARTS = "Helm charts"
    CLUSTER = "Describing the cluster"
    CONNECTION = "Reading from a cluster"
    USAGE = "Comparing requests with real usage"

    def option(self, *names: str, **attributes: Any) -> Callable[[Callback], Callback]:
        return click.option(*names, cls=SectionOption, section=self, **attributes)


class SectionOption(click.Option):
    def __init__(self, *arguments: Any, section: Section, **attributes: Any) -> None:
        super().__init__(*arguments, **attributes)
        self.section = section


class SectionedCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rows: dict[Section | None, list[tuple[str, str]]] = {section: [] for section in (*Section, None)}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (row := parameter.get_help_record(ctx)):
                rows[parameter.section if isinstance(parameter, SectionOption) else None].append(row)
        # click aligns each list by itself. Padding the names gives all the sections the same two columns.
        width = max(len(names) for listed in rows.values() for names, _ in listed)
        for section, listed in rows.items():
            if listed:
                with formatter.section(section.value if section else "Help"):
                    formatter.write_dl([(names.ljust(width), text) for names, text in listed], col_max=width)
