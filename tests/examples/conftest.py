import pytest

from recado.testing import Scripted
from tests.models.remote import remote_model

__all__ = ["remote_model"]


@pytest.fixture
def model():
    return Scripted()
