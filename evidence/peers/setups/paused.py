"""The application's own table of paused runs, for the frameworks that bring none."""

import contextlib
import uuid

from psycopg_pool import AsyncConnectionPool


class Paused:
    def __init__(self, pool):
        self._pool = pool

    async def save(self, state):
        id = uuid.uuid4().hex
        async with self._pool.connection() as db:
            await db.execute("INSERT INTO paused VALUES (%s, %s)", [id, state])
        return id

    async def load(self, id):
        """Every caller gets the state."""
        async with self._pool.connection() as db:
            rows = await db.execute("SELECT state FROM paused WHERE id = %s", [id])
            return (await rows.fetchone())[0]

    async def claim(self, id):
        """Only the first caller gets the state."""
        async with self._pool.connection() as db:
            rows = await db.execute("DELETE FROM paused WHERE id = %s RETURNING state", [id])
            row = await rows.fetchone()
        return row and row[0]


@contextlib.asynccontextmanager
async def paused_runs(database):
    async with AsyncConnectionPool(database, open=False) as pool:
        async with pool.connection() as db:
            await db.execute("CREATE TABLE IF NOT EXISTS paused (id text PRIMARY KEY, state text)")
        yield Paused(pool)
