import pytest

from tests.gate.repositories import commit, deployment, git
from tests.support import qoslint, write

HELMFILE = """\
releases:
  - name: web
    chart: ./web
    values: [{stamp: '{{ exec "touch" (list "ran") }}'}]
"""


@pytest.mark.parametrize("path", ["helmfile.yaml", "a/helmfile.yaml.gotmpl", "helmfile.d/10-web.yaml.gotmpl"])
def test_a_helmfile_is_listed_by_check_the_gate_and_the_hook(here, path):
    write("web.yaml", deployment())
    write("values.yaml.gotmpl", "replicas: {{ .Values.replicas }}")
    git("init")
    commit()
    write(path, HELMFILE)
    git("add", "--all")
    for arguments in (["check"], ["check", "--since", "HEAD"], ["hook", path]):
        ran = qoslint(*arguments, "--format", "json")
        (gap,) = ran.json["unchecked"]
        assert gap["path"] == path
        assert "helmfile template | qoslint check -" in gap["reason"]
        assert ran.code == 0


def test_a_helmfile_that_is_named_fails_the_run(here):
    write("helmfile.yaml", HELMFILE)
    assert qoslint("check", "helmfile.yaml").code == 2


def test_its_saved_output_is_read_as_manifests(here):
    write("helmfile.yaml", deployment())
    assert len(qoslint("check", "--format", "json").json["workloads"]) == 1
