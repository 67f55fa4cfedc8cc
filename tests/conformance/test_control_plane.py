import socket

import pytest

from tests.conformance.control_plane import HOST, ControlPlane

pytestmark = pytest.mark.slow


def test_it_serves_and_leaves_nothing_behind():
    with ControlPlane(rbac=True, users=["visitor"]) as plane:
        assert plane.request("GET", "/api/v1/nodes").ok
        assert plane.request("GET", "/api/v1/nodes", user="visitor").status == 403
    assert not plane.folder.exists()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection((HOST, plane.port))
