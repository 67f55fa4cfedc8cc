"""What is said of a key that no quota can have."""

import pytest

from tests.builders import only, quota


@pytest.mark.usefixtures("here")
@pytest.mark.parametrize(
    ("key", "remedy"),
    [
        ("deployments.apps", "write count/deployments.apps to limit their number"),
        ("request.cpu", "use a key such as requests.cpu"),
    ],
)
def test_a_kind_is_told_from_a_misspelt_resource(key, remedy):
    assert only(quota({key: "3"}))["help"] == remedy
