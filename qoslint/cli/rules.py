"""`qoslint rules`."""

import click

from qoslint.check.catalogue import all_rules, rule_named
from qoslint.cli.output import emit, terminal_pen
from qoslint.report.manuals import rule_list, rule_manual, rule_reference


@click.command("rules", short_help="List the rules, or show one's manual.")
@click.argument("rule_id", required=False, metavar="[ID]")
@click.option("--format", "output_format", type=click.Choice(["text", "markdown"]), default="text", show_default=True)
def command(rule_id: str | None, output_format: str) -> None:
    """Lists the rules. With ID, shows that rule's manual."""
    rules = list(all_rules().values()) if rule_id is None else [rule_named(rule_id)]
    if output_format == "markdown":
        emit(rule_reference(rules))
    else:
        emit(rule_list(rules, terminal_pen()) if rule_id is None else rule_manual(rules[0], terminal_pen()))
