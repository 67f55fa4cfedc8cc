import os
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from qoslint.sources.charts.constraints import satisfies
from tests.helm.charts import MISTAKE, archive, chart, check, files_of, needs, places, reasons, workloads
from tests.support import qoslint, write

BOTH = ["release-name-db", "release-name-shop"]


@pytest.fixture
def repository(tmp_path, monkeypatch):
    """A chart repository on loopback with db 1.0.0 and 1.1.0. Gives its address and the paths that were asked for."""
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    served, asked = tmp_path / "served", []
    for version, values in (("1.0.0", MISTAKE), ("1.1.0", "resources: {}")):
        chart("db", values, version=version)
        archive(served / f"db-{version}.tgz", files_of("db"))
    shutil.rmtree("db")
    subprocess.run(["helm", "repo", "index", served], check=True)

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=served)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


@pytest.mark.parametrize(
    ("folder", "repository"),
    [("a/shop/charts/db", "https://charts.invalid"), ("b/db", "file://../../b/db"), ("a/db", "oci://charts.invalid")],
)
def test_vendored_linked_and_sibling_charts_are_used_and_nothing_is_written(folder, repository):
    chart("a/shop", more=needs("db", repository))
    chart(folder, MISTAKE)
    before = files_of(".")
    ran = check("a/shop")
    assert (workloads(ran), places(ran, "memory-unit"), reasons(ran)) == (BOTH, [f"{folder}/values.yaml:3"], {})
    assert files_of(".") == before


@pytest.mark.slow
def test_a_vendored_archive_comes_before_a_sibling_and_is_edited_from_the_parent():
    chart(values="resources: {}\ndb:\n  replicas: 2\n", more=needs("db"))
    chart("db", MISTAKE)
    archive("shop/charts/db-1.0.0.tgz", files_of("db"))
    chart("db")
    assert places(check("shop"), "memory-unit") == ["shop/values.yaml:2"]
    assert "db.resources.limits.memory" in qoslint("check", "shop").out


def test_a_library_is_found_for_a_dependency_of_a_dependency():
    chart(more=needs("db"))
    chart("db", containers='- {name: db, image: {{ include "image" . }}}', more=needs("common"))
    chart("common", containers="", more="type: library\n")
    write("common/templates/_image.tpl", '{{ define "image" }}db{{ end }}')
    assert workloads(check("shop", "--strict")) == BOTH


@pytest.mark.slow
def test_a_sibling_of_another_version_keeps_its_alias_and_is_remarked_on():
    chart(more=needs("db", alias="store"))
    chart("db", version="2.0.0")
    assert workloads(check("shop")) == ["release-name-shop", "release-name-store"]
    assert "asks for db 1.x, and was rendered with 2.0.0 from db" in qoslint("check", "shop").out


@pytest.mark.slow
def test_a_copy_of_a_wrapper_does_not_stand_in_for_what_it_wraps():
    chart("db", more=needs("db", version="9.x"))
    chart("db-backup", name="db")
    assert "dependency 'db' has no local copy" in reasons(check("db"))["db/Chart.yaml"]


@pytest.mark.slow
def test_the_sizes_for_a_missing_dependency_are_checked():
    chart(containers="", values="store:\n  resources:\n    limits: {memory: 512m}\n", more=needs("db", alias="store"))
    write("prod.yaml", "store:\n  backup:\n    resources: {requests: {cpu: 2}, limits: {cpu: 1}}\n")
    ran = check("shop", "--values", "prod.yaml")
    assert places(ran, "memory-unit") == ["shop/values.yaml:3"]
    assert places(ran, "request-exceeds-limit") == ["prod.yaml:3"]
    qoslint("check", "shop", "--fix")
    assert "memory: 512Mi" in Path("shop/values.yaml").read_text(encoding="utf-8")


@pytest.mark.slow
def test_the_sizes_for_a_missing_dependency_that_is_switched_off_are_left_alone():
    values = "db:\n  enabled: false\n  resources:\n    limits: {memory: 512m}\n"
    chart(values=values, more=needs("db", condition="db.enabled"))
    assert places(check("shop"), "memory-unit") == []


@pytest.mark.slow
@pytest.mark.parametrize("listing", ["Chart.yaml", "requirements.yaml"])
def test_a_dropped_dependency_is_named(listing):
    chart(more=needs("db") if listing == "Chart.yaml" else "")
    if listing == "requirements.yaml":
        write("shop/Chart.yaml", "apiVersion: v1\nname: shop\nversion: 1.0.0\n")
        write("shop/requirements.yaml", needs("db"))
    ran = check()
    assert (ran.code, workloads(ran)) == (0, ["release-name-shop"])
    assert "'db'" in reasons(ran)[f"shop/{listing}"]
    assert check("--strict").code == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("switch", "values"),
    [({"condition": "db.enabled"}, "db: {enabled: false}"), ({"tags": "[data]"}, "tags: {data: false}")],
)
def test_a_dependency_that_is_switched_off_is_not_missed(switch, values):
    chart(values=values, more=needs("db", **switch))
    assert check("--strict").code == 0
    assert check("--strict", "--set", "db.enabled=true,tags.data=true").code == 2


@pytest.mark.slow
def test_an_umbrella_that_renders_nothing_does_not_pass():
    chart(containers="", more=needs("db"))
    ran = check()
    assert ran.code == 2
    assert reasons(ran)["."] == "no Kubernetes object was found"
    chart("other")
    assert check().code == 0
    assert check("--strict").code == 2
    assert list(reasons(check())) == ["shop/Chart.yaml"]


@pytest.mark.slow
def test_a_wrapper_does_not_stand_in_for_the_chart_that_it_wraps():
    chart("db", more=needs("db"))
    chart(more=needs("db"))
    assert sorted(reasons(check())) == ["db/Chart.yaml", "shop/Chart.yaml"]


def test_cycles_end():
    chart(more=needs("db", "file://../db"))
    chart("db", more=needs("shop", "file://../shop"))
    os.symlink("..", "shop/templates/up")
    assert workloads(check("shop")) == BOTH


def test_a_packaged_chart_reads_no_folder():
    chart("db")
    chart(more=needs("db", f"file://{Path('db').resolve()}"))
    archive("shop.tgz", files_of("shop"))
    assert workloads(check("shop.tgz", "--allow-network")) == ["release-name-shop"]


@pytest.mark.slow
def test_only_allow_network_fetches(repository):
    address, asked = repository
    chart(more=needs("db", address))
    write("shop/Chart.lock", needs("db", address, "1.0.0"))
    before = files_of(".")
    assert (workloads(check()), asked) == (["release-name-shop"], [])
    ran = check("--allow-network")
    assert (workloads(ran), ran.rules) == (BOTH, ["memory-unit"])
    assert files_of(".") == before


@pytest.mark.slow
def test_a_failed_fetch_is_exit_2_and_the_rest_is_checked(repository):
    chart(more=needs("db", repository[0], "3.x"))
    ran = check("--allow-network")
    assert (ran.code, workloads(ran)) == (2, ["release-name-shop"])
    assert "could not be fetched" in reasons(ran)["shop/Chart.yaml"]


@pytest.mark.slow
def test_a_schema_is_enforced_unless_helm_would_download_a_part_of_it(repository):
    address, asked = repository
    chart()
    write("shop/values.schema.json", '{"required": ["password"]}')
    assert "password" in reasons(check())["shop"]
    write("shop/values.schema.json", f'{{"properties": {{"resources": {{"$ref": "{address}/schema.json"}}}}}}')
    assert (check().code, asked) == (0, [])


@pytest.mark.parametrize(
    ("constraint", "meeting", "missing"),
    [
        ("1.2.3", "v1.2.3", "1.2.4"),
        ("2.x.x", "2.31.4", "3.0.0"),
        ("0.5.*", "0.5.9", "0.6.0"),
        ("~1.2.3", "1.2.9", "1.3.0"),
        ("^1.2.3", "1.9.0", "1.2.2"),
        ("^0.2.3", "0.2.9", "0.3.0"),
        (">= 1.2, <2", "1.9.9", "2.0.0"),
        ("1.0 - 1.4 || 3.x", "1.4.5", "2.0.0"),
        (">=1.0.0-0", "1.0.0-rc.1", "0.9.0"),
    ],
)
def test_constraints(constraint, meeting, missing):
    assert satisfies(meeting, constraint)
    assert not satisfies(missing, constraint)
