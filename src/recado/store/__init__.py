"""Tables, transactions and migrations. A transaction is a plain function of a `Tx`."""

from recado.errors import ConfigError
from recado.store.sql import Store, Tx
from recado.store.sqlite import SQLite

__all__ = ["Store", "Tx", "store_for"]


def store_for(url: str) -> Store:
    """A store that is not open yet."""
    scheme, _, path = str(url).partition(":///")
    if scheme != "sqlite" or not path:
        # The rest of a URL may hold a password.
        raise ConfigError(
            f"store={str(url).partition('://')[0]!r}... is not supported. Use 'sqlite:///FILE' "
            "or 'sqlite:///:memory:'."
        )
    return SQLite(path)
