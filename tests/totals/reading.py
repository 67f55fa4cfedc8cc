"""Runs `explain --totals`, and picks figures out of its JSON."""

from tests.builders import container, controller, save, thing
from tests.support import qoslint


def app(name, replicas=1, memory="1Gi", *, kind="Deployment", pods=None, limit=None, **spec):
    sized = container(requests={"cpu": "100m", "memory": memory}, limits={"memory": limit or memory})
    counts = {} if kind == "DaemonSet" else {"replicas": replicas}
    return controller(sized, kind=kind, name=name, pods=pods, **counts, **spec)


def cron_job(name, memory):
    pod = {"containers": [container(limits={"memory": memory})], "restartPolicy": "Never"}
    spec = {"schedule": "@daily", "jobTemplate": {"spec": {"template": {"spec": pod}}}}
    return thing("CronJob", name, "batch/v1", spec=spec)


def explain(*objects, flags=""):
    return qoslint("explain", save("app.yaml", *objects), "--totals", *flags.split())


def totals(*objects, flags=""):
    ran = explain(*objects, flags=f"--format json {flags}")
    assert ran.code == 0, ran.out + ran.err
    (cluster,) = ran.json["totals"]
    return cluster


def figures(entries, key="requests.memory", field="now"):
    return {entry["name"]: entry["resources"][key][field] for entry in entries}
