"""Tables, transactions and migrations. A transaction is a plain function of a `Tx`."""

import re

from recado.errors import ConfigError, needing
from recado.store.sql import Store, Tx
from recado.store.sqlite import SQLite

__all__ = ["Store", "Tx", "store_for"]


def store_for(url: str, owner: str = "") -> Store:
    """A store that is not open yet. Its transactions see only the rows of `owner`."""
    url = str(url).strip()
    if re.match(r"postgres(ql)?(\+\w+)?://", url):
        with needing("postgres"):
            from recado.store.postgres import PostgreSQL
        return PostgreSQL(url, owner)
    scheme, _, path = url.partition(":///")
    if scheme != "sqlite" or not path:
        # The rest of a URL may hold a password.
        raise ConfigError(
            f"store={re.split(r'[^A-Za-z0-9+.]', url)[0]!r}... is not supported. Use "
            "'postgresql://USER:PASSWORD@HOST/DATABASE', 'sqlite:///FILE' or 'sqlite:///:memory:'."
        )
    if "?" in path:
        raise ConfigError("A SQLite store takes no options. Remove the '?' and what follows it.")
    return SQLite(path, owner)
