import pytest


@pytest.fixture
def ros():
    """A ROS domain of this test's own. Everything started in it is stopped afterwards."""
    pytest.importorskip("rclpy")
    from ros_domain import Domain

    with Domain() as domain:
        yield domain
