"""A PostgreSQL URL as hosting services write it, in the terms that asyncpg takes."""

import re
import ssl
import uuid
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from recado.errors import ConfigError

POOL_SIZE = 10
# For SQLAlchemy behind a pooler, where a prepared statement's name may be taken, or be lost.
UNPREPARED = {
    "prepared_statement_name_func": lambda: f"recado_{uuid.uuid4().hex}",
    "prepared_statement_cache_size": 0,
    "statement_cache_size": 0,
}
# Other clients' own settings, which asyncpg would hand to the server.
_FOREIGN = re.compile(
    r"pgbouncer|supa|connection_limit|pool_timeout|ssl|sslsni|keepalives\w*|tcp_user_timeout"
    r"|gssencmode|sslcompression|uselibpqcompat"
)
# A second "@", or one after the host that is in no setting's value.
_UNENCODED = re.compile(r"[^/?#]*@[^/?#]*@|[^/?#]*[/?#][^=]*@")


def connection_options(url: str, *, one_schema: bool = False) -> tuple[dict[str, Any], int]:
    """Also returns the pool's size. With `one_schema`, no table is looked for past the first."""
    rest = url.partition("://")[2]
    address, _, query = rest.partition("?")
    settings = dict(parse_qsl(query))
    try:
        if _UNENCODED.match(rest):
            raise ValueError
        for host in urlsplit(f"//{address}").netloc.rpartition("@")[2].split(","):
            _ = urlsplit(f"//{host}").port
        size = int(settings.pop("pool_size", POOL_SIZE))
        options: dict[str, Any] = {"timeout": float(settings.pop("connect_timeout", 0)) or 10}
    except ValueError:
        raise ConfigError(
            "The PostgreSQL URL is malformed. Percent-encode its user and password, and give its "
            "port, pool_size and connect_timeout as numbers."
        ) from None
    if settings.get("ssl") in ("true", "require"):
        settings.setdefault("sslmode", "require")
    # asyncpg has no channel binding. Checking the server's certificate stops the same attack.
    bound = settings.pop("channel_binding", "") == "require"
    if settings.get("sslrootcert") == "system" or (bound and "sslrootcert" not in settings):
        options["ssl"] = ssl.create_default_context()
    elif bound:
        settings["sslmode"] = "verify-full"
    if (schema := settings.pop("schema", "public")) != "public":
        settings["search_path"] = schema
    if one_schema and "search_path" in settings:
        settings["search_path"] = settings["search_path"].partition(",")[0]
    address = _overridden(address, settings)
    kept = {name: value for name, value in settings.items() if not _FOREIGN.fullmatch(name)}
    dsn = f"postgresql://{address}?{urlencode({'application_name': 'recado'} | kept)}"
    return options | {"dsn": dsn}, max(size, 1)


def _overridden(address: str, settings: dict[str, str]) -> str:
    """For libpq a setting wins over that part of the address, and for asyncpg it would lose."""
    authority, _, database = address.partition("/")
    login, _, hosts = authority.rpartition("@")
    user, _, password = login.partition(":")
    if settings.get("host") or settings.get("port"):
        places = [urlsplit(f"//{each}") for each in hosts.split(",")]
        ports = ",".join(str(each.port or 5432) for each in places)
        if any(each.port for each in places) and not settings.get("port"):
            settings["port"] = ports
        if not settings.get("host"):
            settings["host"] = unquote(re.sub(r":\d+(?=,|$)", "", hosts))
        hosts = ""
    user, password, database = (
        quote(settings.pop(name, ""), safe="") or given
        for name, given in (("user", user), ("password", password), ("dbname", database))
    )
    login = f"{user}:{password}" if password else user
    return f"{login}{'@' if login else ''}{hosts}/{database}"
