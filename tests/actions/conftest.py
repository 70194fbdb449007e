from tests.faults.conftest import courier, replica, world  # noqa: F401
