"""A throwaway PostgreSQL server, and PgBouncer in front of it, on loopback.

`python -m tests.postgres` installs the two programs if they are missing.
"""

import asyncio
import atexit
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

import asyncpg

PROGRAMS = Path(__file__).parent.parent / ".programs"
# PostgreSQL and PgBouncer refuse to run as root.
ACCOUNT = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.geteuid() == 0 else {}


def find(program):
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    folders = [*debian, os.environ["PATH"], "/usr/sbin", PROGRAMS / "bin"]
    return shutil.which(program, path=os.pathsep.join(map(str, folders)))


def install():
    """From Debian where that can be done, and else from conda-forge."""
    wanted = {"postgresql": "initdb", "pgbouncer": "pgbouncer"}
    missing = [package for package, program in wanted.items() if not find(program)]
    if not missing:
        return
    conda = next(filter(shutil.which, ["micromamba", "mamba", "conda"]), None)
    if shutil.which("apt-get") and (ACCOUNT or not conda):
        apt = [*([] if ACCOUNT else ["sudo"]), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get"]
        subprocess.run([*apt, "update", "-qq"], check=True)
        subprocess.run([*apt, "install", "-qqy", "--no-install-recommends", *missing], check=True)
    elif conda:
        channel = ["--override-channels", "-c", "conda-forge"]
        subprocess.run([conda, "create", "-qy", "-p", PROGRAMS, *channel, *missing], check=True)
    else:
        sys.exit(f"The tests need {' and '.join(missing)}. Install that, or micromamba.")


def free_port():
    """A port that the system gives to nobody else, even while its server is down.

    It stays bound until this process ends. Nothing listens there, so a server that sets
    SO_REUSEADDR can still take it.
    """
    holder = socket.socket()
    atexit.register(holder.close)
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("", 0))
    return holder.getsockname()[1]


def run_sql(url, sql):
    async def run():
        connection = await asyncpg.connect(url, statement_cache_size=0)
        try:
            await connection.execute(sql)
        finally:
            await connection.close()

    loop = asyncio.new_event_loop()  # Not asyncio.run, which would unset a test's own loop.
    try:
        loop.run_until_complete(run())
    finally:
        loop.close()


class _Program:
    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="recado-pg-"))
        self.port = free_port()
        if ACCOUNT:
            shutil.chown(self.folder, ACCOUNT["user"])

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *failure):
        self.stop()
        shutil.rmtree(self.folder)

    def url(self, database="postgres"):
        return f"postgresql://recado@127.0.0.1:{self.port}/{database}"

    def spawn(self, program, *arguments):
        assert find(program), f"{program} is missing. Run `make test`, which installs it."
        with (self.folder / "log").open("a") as log:
            command = [find(program), *map(str, arguments)]
            return subprocess.Popen(command, stdout=log, stderr=log, cwd=self.folder, **ACCOUNT)

    def wait_until_ready(self):
        deadline = time.monotonic() + 60
        ask = [find("pg_isready"), "-q", "-d", self.url()]
        while subprocess.run(ask).returncode:
            alive = self.process.poll() is None and time.monotonic() < deadline
            assert alive, (self.folder / "log").read_text()
            time.sleep(0.05)


class Postgres(_Program):
    """`settings` are the server's. Tests turn `fsync` off, which only a power cut would notice."""

    def __init__(self, **settings):
        super().__init__()
        own = {"port": self.port, "listen_addresses": "127.0.0.1", "unix_socket_directories": ""}
        self.settings = own | {"max_connections": 300} | settings
        options = ["--auth=trust", "--username=recado", "--encoding=UTF8", "--locale=C", "-N"]
        assert self.spawn("initdb", *options, "data").wait() == 0, (self.folder / "log").read_text()

    def start(self):
        flags = [f"--{name}={value}" for name, value in self.settings.items()]
        self.process = self.spawn("postgres", "-D", "data", *flags)
        self.wait_until_ready()

    def stop(self):
        """At once, with no checkpoint: the next start recovers as after a crash."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def new_database(self):
        name = f"t{uuid.uuid4().hex}"
        run_sql(self.url(), f"CREATE DATABASE {name}")
        return name


class PgBouncer(_Program):
    """In transaction mode, with fewer server connections than a store has."""

    def __init__(self, server):
        super().__init__()
        (self.folder / "users").write_text('"recado" ""\n')
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={server.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\n"
            "unix_socket_dir =\nauth_type = trust\nauth_file = users\n"
            "pool_mode = transaction\ndefault_pool_size = 3\nmax_client_conn = 500\n"
            # Each transaction gets a connection that remembers no prepared statement.
            "server_reset_query = DISCARD ALL\nserver_reset_query_always = 1\n"
        )

    def start(self):
        self.process = self.spawn("pgbouncer", "pgbouncer.ini")
        self.wait_until_ready()

    def stop(self):
        self.process.kill()
        self.process.wait()


if __name__ == "__main__":
    install()
