import pytest

from tests.chat.conftest import opened, shop  # noqa: F401


@pytest.fixture
def store():
    """What the guards decide doesn't depend on the store."""
    return "sqlite:///:memory:"
