"""The values files of an Application whose chart is absent have their quantities checked."""

from pathlib import Path

import pytest

from tests.argocd.repositories import ORIGIN, application, application_head, check, only_gap, place_of, places
from tests.helm.charts import chart, needs
from tests.support import qoslint, write

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _application(here):
    write(".qoslint.yaml", f"sources: [{{url: '{ORIGIN}', path: .}}]")
    remote = (
        "{repoURL: 'https://charts.example.invalid', chart: web, helm: {valueFiles: [$own/web.yaml, $own/no.yaml]}}"
    )
    write("app.yaml", f"{application_head()}  sources: [{remote}, {{repoURL: '{ORIGIN}', ref: own}}]\n")


def test_a_mistake_is_reported_at_its_line():
    write("web.yaml", "server:\n  resources:\n    limits: {memory: 400m}\n")
    ran = check()
    assert places(ran) == [("web.yaml", 3)]
    assert "its own quantities were checked" in only_gap(ran)["reason"]


def test_a_mistake_can_be_fixed():
    write("web.yaml", "resources:\n  limits: {memory: 400m}\n")
    qoslint("check", "--fix")
    assert Path("web.yaml").read_text() == "resources:\n  limits: {memory: 400Mi}\n"


def test_encrypted_values_are_left_alone():
    write("web.yaml", "resources:\n  limits:\n    memory: ENC[AES256_GCM,data:aa,type:str]\n")
    assert check().json["findings"] == []


def test_the_values_for_a_wrapper_s_missing_dependency_are_checked():
    chart("charts/web", containers="", values="{}", more=needs("db"))
    write("app.yaml", application("helm:\n  valuesObject:\n    db: {resources: {limits: {memory: 400m}}}"))
    assert places(check()) == [place_of("app.yaml", "400m")]
