from tests.gate.repositories import commit, deployment, git, since
from tests.support import write


def test_a_lowered_request_is_raised_again(here):
    sized = "{requests: {cpu: 500m, memory: %s}, limits: {cpu: 500m, memory: 512Mi}}"
    git("init", "--quiet")
    before = write("web.yaml", deployment(resources=sized % "512Mi")).read_text()
    commit()
    write("web.yaml", deployment(resources=sized % "256Mi"))
    assert since().rules == ["qos-regression"]
    assert (since("--fix", "--unsafe-fixes").code, (here / "web.yaml").read_text()) == (0, before)
