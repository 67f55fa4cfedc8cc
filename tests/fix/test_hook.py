"""`qoslint hook --fix`, and the published hook under the real pre-commit."""

import pytest

from tests.fix.samples import base, memory, overlay, pod, read, replacing
from tests.hook.scratch import VALUES, chart, run, save
from tests.support import qoslint, tool, write

pytestmark = pytest.mark.slow


def test_pre_commit_mends_a_charts_values(pre_commit):
    tool("helm")
    chart()
    pre_commit.install("qoslint-fix")
    save()
    write("charts/shop/values.yaml", VALUES.replace("400Mi", "500m"))
    ran = pre_commit.commit()
    assert ran.code == 1
    assert "files were modified by this hook" in ran.err
    assert "fixed: charts/shop/values.yaml:5:13: 500m -> 500Mi" in ran.err
    assert read("charts/shop/values.yaml") == VALUES.replace("400Mi", "500Mi")
    assert pre_commit.commit().code == 0
    assert run("git", "show", "HEAD:charts/shop/values.yaml").out == VALUES.replace("400Mi", "500Mi")


def test_only_what_the_change_affects_is_fixed(repository):
    write("old.yaml", memory("400m", name="old"))
    save()
    write("web.yaml", memory("400m"))
    assert qoslint("hook", "--fix", "web.yaml").code == 0
    assert (read(), read("old.yaml")) == (memory("400Mi"), memory("400m", name="old"))
    assert qoslint("hook", "--fix", "web.yaml") == (0, "", "")


def test_an_edit_to_a_base_is_checked_in_overlays_that_did_not_change(repository):
    tool("kustomize", "kubectl")
    before = pod("{requests: {memory: 400m}, limits: {memory: 1Gi}}")
    base(before)
    overlay("dev", replacing("limits/memory", "256Mi"))
    save()
    overlay("prod")
    ran = qoslint("hook", "--fix", "prod/kustomization.yaml")
    assert "request-exceeds-limit in Pod dev/web" in ran.out
    assert read("base/web.yaml") == before
