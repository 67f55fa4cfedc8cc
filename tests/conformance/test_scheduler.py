"""The simulation against the real kube-scheduler. QOSLINT_SCHEDULER_SEEDS=1000:2000 tries other clusters."""

import os
import re
from collections import Counter

import pytest

from qoslint.model.simulation import Strategy
from qoslint.simulate.layout import starting_layout
from qoslint.simulate.nodes import expand_nodes
from qoslint.simulate.pods import expand_pods
from tests.conformance.scheduler_clusters import random_cluster
from tests.conformance.scheduler_driver import Driver
from tests.simulate.objects import world_of

pytestmark = pytest.mark.slow

SEEDS = range(*map(int, os.environ.get("QOSLINT_SCHEDULER_SEEDS", "0:200").split(":")))


@pytest.fixture(scope="module")
def driver(plane):
    if plane.minor != 34:
        pytest.skip("the simulation mirrors the scheduler of 1.34")
    return Driver(plane)


def compare(driver, seed, strategy, seen):
    """Follows the real scheduler's choices, and yields each that is not among ours."""
    cluster = random_cluster(seed)
    world = world_of([*driver.set_up(cluster), *(item for items in cluster for item in items)])
    nodes = expand_nodes(world.nodes)
    pods = expand_pods(world.workloads, nodes)
    scheduler = starting_layout(nodes, pods, world.policies, strategy).scheduler()
    workloads = {item["metadata"]["name"]: item for item in cluster.arriving}
    for pod in (pod for pod in pods if not pod.is_bound):
        choices = {
            (nodes[choice.node].name, frozenset(victim.name for victim in choice.victims)): choice
            for choice in scheduler.choices(pod)
        }
        node, victims, message = driver.offer(workloads[pod.template.ref.name], pod.name, strategy)
        seen["pending" if node is None else "preempting" if victims else "tied" if len(choices) > 1 else "placed"] += 1
        if node is None and not choices:
            if causes(message) != causes(reason := scheduler.why_pending(pod)):
                yield f"seed {seed}, {pod}: {message!r}, but we say {reason!r}"
        elif (node, victims) not in choices:
            yield f"seed {seed}, {pod}: {node} {sorted(victims)} {message}, but we say {list(choices)}"
            return
        else:
            scheduler.take(pod, choices[node, victims])
        # We would now count the victims against their budgets. No controller does that here.
        if victims and any(policy.get("status", {}).get("disruptionsAllowed") for policy in cluster.policies):
            return


def causes(message):
    """How many nodes fail for each reason. We name a taint, where the scheduler has stopped doing so."""
    counts = Counter()
    for cause in message.partition(". ")[0].rstrip(".").partition(": ")[2].split(", "):
        number, _, reason = cause.partition(" ")
        counts[re.sub(r"taint.*", "taint", reason)] += int(number)
    return counts


@pytest.mark.parametrize(
    ("strategy", "seeds"),
    [(Strategy.LEAST_ALLOCATED, SEEDS), (Strategy.MOST_ALLOCATED, range(SEEDS.stop, SEEDS.stop + len(SEEDS) // 5))],
    ids=["default", "most-allocated"],
)
def test_the_real_choice_is_among_our_best(driver, strategy, seeds):
    seen = Counter()
    differences = [difference for seed in seeds for difference in compare(driver, seed, strategy, seen)]
    print(dict(seen), *differences, sep="\n")
    assert not differences
    assert min(seen["pending"], seen["preempting"], seen["placed"] // 4) >= len(seeds) // 2
