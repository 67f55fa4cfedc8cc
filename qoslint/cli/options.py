"""The options that commands share. Each is named for its field of Options."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from qoslint.config import FAIL_LEVELS, settings_for
from qoslint.config.settings import Options, Settings
from qoslint.kube import versions

Command = TypeVar("Command", bound=Callable[..., Any])

PATH = click.Path(readable=False)  # for shell completion; the stages report what they cannot read


def together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


paths_argument = click.argument("paths", nargs=-1, type=PATH, metavar="[PATH]...")

connection_options = together(
    click.option("--kubeconfig", type=PATH, metavar="FILE", help="The kubeconfig to connect with."),
    click.option("--context", metavar="NAME", help="The context in the kubeconfig."),
)

input_options = together(
    click.option("-n", "--namespace", metavar="NAME", help="For objects that name none.  [default: default]"),
    click.option("--kube-version", metavar="1.N", help=f"The version to resolve as.  [default: 1.{versions.DEFAULT}]"),
    click.option(
        "--cluster-file",
        "cluster_files",
        multiple=True,
        type=PATH,
        help="LimitRanges, quotas, classes, Namespaces and Nodes that exist already. Repeatable.",
    ),
    click.option(
        "--node",
        "nodes",
        multiple=True,
        metavar="SPEC",
        help="A pool of nodes, as in cpu=4,memory=16Gi,count=3. Also labels=KEY=VALUE, taints=KEY=VALUE:EFFECT, "
        "pods, reserved-cpu, reserved-memory and "
        "provider=eks|aks|gke. Repeatable.",
    ),
    click.option("--live", is_flag=True, help="Read policies and nodes from the cluster. Changes nothing there."),
    click.option("--running", is_flag=True, help="As --live, and take the cluster's workloads as input."),
    connection_options,
    click.option("-f", "--values", multiple=True, type=PATH, metavar="FILE", help="A chart's values. Repeatable."),
    click.option("--set", "sets", multiple=True, metavar="K=V", help="A chart's value, as for helm. Repeatable."),
    click.option("--release-name", metavar="NAME", help="For charts.  [default: release-name]"),
    click.option("--api-versions", multiple=True, metavar="LIST", help="What a chart's Capabilities should have."),
    click.option("--ci-values", is_flag=True, help="Also render each chart with each file in its ci/ folder."),
    click.option("--allow-network", is_flag=True, help="Let helm and kustomize fetch dependencies and remote bases."),
    click.option("--no-inject", is_flag=True, help="Do not assume the sidecars of Istio, Linkerd and the like."),
    click.option("--config", type=PATH, metavar="FILE", help="The config file.  [default: the nearest .qoslint.yaml]"),
    click.option("--exclude", multiple=True, metavar="GLOB", help="Paths not to walk, as in .gitignore. Repeatable."),
)

rule_options = together(
    click.option("--select", multiple=True, metavar="RULES", help="Use only these rules, or `all`."),
    click.option("--extend-select", multiple=True, metavar="RULES", help="Use these rules as well."),
    click.option("--ignore", multiple=True, metavar="RULES", help="Leave these rules out."),
    click.option("--fail-on", type=click.Choice(FAIL_LEVELS), help="The lowest severity that fails.  [default: error]"),
    click.option("--strict", is_flag=True, help="Exit 2 when anything could not be checked."),
)


def take_settings(arguments: dict[str, Any]) -> Settings:
    """Takes the shared options out of a command's arguments, and leaves its own."""
    return settings_for(Options(**{name: arguments.pop(name) for name in Options._fields if name in arguments}))
