import pytest


@pytest.fixture
def store(tmp_path):
    """The URL of an empty store."""
    return f"sqlite:///{tmp_path / 'recado.db'}"
