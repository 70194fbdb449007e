"""A URL leads where libpq would go. psycopg, which is built on it, is the reference."""

import asyncpg
import psycopg
import pytest

from recado.store.postgres_url import connection_options
from tests.postgres import Postgres

WHERE = "SELECT inet_server_port(), current_database(), current_user::text"


@pytest.fixture(scope="module")
def server():
    server = Postgres(fsync="off")
    server.settings["unix_socket_directories"] = server.folder
    with server:
        yield server


@pytest.mark.parametrize(
    ("url", "by_tcp"),
    [
        ("recado:p%40ss@localhost:{port}/postgres?host={folder}", False),
        ("recado@localhost/postgres?host={folder}&port={port}", False),
        ("recado@/postgres?host={folder}&port={port}", False),
        ("recado@127.0.0.1/postgres?port={port}", True),
        ("other@127.0.0.1:{port}/other?user=recado&dbname=postgres", True),
    ],
)
async def test_a_setting_wins_over_that_part_of_the_address(server, url, by_tcp):
    url = "postgresql://" + url.format(port=server.port, folder=server.folder)
    options, _ = connection_options(url)
    connection = await asyncpg.connect(**options)
    try:
        ours = tuple(await connection.fetchrow(WHERE))
    finally:
        await connection.close()
    with psycopg.connect(url) as theirs:
        assert ours == theirs.execute(WHERE).fetchone()
    assert ours == (server.port if by_tcp else None, "postgres", "recado")
