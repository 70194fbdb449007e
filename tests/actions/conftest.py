from tests.fixtures import courier, replica, world  # noqa: F401
