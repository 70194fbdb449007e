from tests.models.remote import remote_model as server

__all__ = ["server"]
