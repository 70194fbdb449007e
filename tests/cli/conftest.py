from tests.wire.remote import remote_model as server

__all__ = ["server"]
