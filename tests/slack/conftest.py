from tests.fixtures import courier, world  # noqa: F401
