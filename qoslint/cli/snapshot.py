"""`qoslint snapshot`."""

from typing import Any

import click

from qoslint.cli.options import connection_options, take_settings
from qoslint.cli.output import emit, emit_error


@click.command("snapshot", short_help="Print a cluster's policies and nodes, for --cluster-file.")
@connection_options
@click.option("-n", "--namespace", metavar="NAME", help="For objects that name none.  [default: the context's]")
@click.option("--config", type=click.Path(readable=False), metavar="FILE", help="The config file, for its injectors.")
def command(**arguments: Any) -> None:
    """Prints the cluster's LimitRanges, quotas, classes, Namespaces, Nodes and version. Changes nothing there.

    \b
    Commit the output, and CI needs no credentials:
      qoslint snapshot > clusters/prod.yaml
      qoslint check deploy/ --cluster-file clusters/prod.yaml
    """
    # Late, so that listing the commands does not wait for the Kubernetes client to load.
    from qoslint.pipeline.snapshot import take_snapshot
    from qoslint.report.snapshot import gaps, render

    inventory = take_snapshot(take_settings(arguments))
    emit(render(inventory))
    for gap in gaps(inventory.coverage):
        emit_error(f"warning: {gap}")
