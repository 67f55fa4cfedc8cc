import pytest

from tests.conformance.control_plane import ControlPlane


@pytest.fixture(scope="module")
def plane():
    """An API server for one test file, since classes and Nodes are cluster-wide."""
    with ControlPlane() as running:
        yield running


@pytest.fixture(scope="module")
def scheduled_plane():
    """The same, with kube-scheduler."""
    with ControlPlane(scheduler=True) as running:
        yield running
