"""The values of a HelmRelease whose chart is absent have their quantities checked."""

import pytest

from tests.flux.repository import check, cluster, kustomization, places, reasons, remote_release, replace, stored
from tests.gate.repositories import commit, git
from tests.support import write

pytestmark = pytest.mark.slow

VALUES = "resources:\n  limits:\n    memory: 400m\n"


def release_with_values(kind="ConfigMap", values=VALUES):
    cluster(kustomization("apps", "./apps"))
    write("apps/release.yaml", remote_release(spec=f"valuesFrom: [{{kind: {kind}, name: values}}]"))
    block = "".join(f"  {line}\n" for line in values.splitlines())
    write("apps/values.yaml", stored(kind, "values", f"values.yaml: |\n{block}", "shop"))


def test_values_in_a_config_map():
    release_with_values()
    ran = check()
    assert places(ran) == [("memory-unit", "apps/values.yaml", "400m")]
    (reason,) = reasons(ran)
    assert reason.endswith("its own quantities were checked; --allow-network downloads it")


def test_values_in_a_generated_config_map():
    release_with_values()
    write("apps/values.yaml", VALUES)
    generator = "{name: values, namespace: shop, files: [values.yaml], options: {disableNameSuffixHash: true}}"
    write("apps/kustomization.yaml", f"resources: [release.yaml]\nconfigMapGenerator: [{generator}]\n")
    assert places(check()) == [("memory-unit", "apps/values.yaml", "400m")]


def test_values_in_a_secret_are_not_quoted():
    release_with_values("Secret")
    assert "400m" not in check().out


def test_a_comment_suppresses_a_finding():
    release_with_values(values=VALUES.replace("400m", "400m  # qoslint: ignore[memory-unit]"))
    assert check().json["findings"] == []


@pytest.mark.parametrize("arguments", [("hook",), ("check", "--since", "HEAD")])
def test_a_change_to_the_values_is_checked(repository, arguments):
    release_with_values(values=VALUES.replace("400m", "400Mi"))
    git("add", "--all")
    commit()
    replace("apps/values.yaml", "400Mi", "400m")
    git("add", "--all")
    ran = check(*arguments[1:], command=arguments[0])
    assert ran.rules == ["memory-unit"]
    assert ran.code == 1
