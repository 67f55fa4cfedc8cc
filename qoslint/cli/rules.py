"""`qoslint rules`."""

import click

from qoslint.check.catalogue import all_rules, known_rules, rule_named
from qoslint.cli.options import PATH
from qoslint.cli.output import emit, terminal_pen
from qoslint.config import settings_for
from qoslint.config.settings import Options
from qoslint.report.manuals import rule_list, rule_manual, rule_reference


@click.command("rules", short_help="List the rules, or show one's manual.")
@click.argument("rule_id", required=False, metavar="[ID]")
@click.option("--format", "output_format", type=click.Choice(["text", "markdown"]), default="text", show_default=True)
@click.option("--config", type=PATH, metavar="FILE", help="The config file, for its custom rules.")
def command(rule_id: str | None, output_format: str, config: str | None) -> None:
    """Lists the rules, the config's custom ones included. With ID, shows that rule's manual."""
    # A built-in rule's manual may be what someone needs to fix a broken config.
    known = known_rules(() if rule_id in all_rules() else settings_for(Options(config=config)).config.custom_rules)
    rules = list(known.values()) if rule_id is None else [rule_named(rule_id, known)]
    if output_format == "markdown":
        emit(rule_reference(rules))
    else:
        emit(rule_list(rules, terminal_pen()) if rule_id is None else rule_manual(rules[0], terminal_pen()))
