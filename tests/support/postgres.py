"""A scratch PostgreSQL server that listens only on a socket in its own folder."""

import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import pytest


class PostgresServer:
    def __init__(self, folder):
        self.folder = folder
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        initdb = debian[-1] if debian else shutil.which("initdb")
        assert initdb, "These tests need PostgreSQL's initdb and pg_ctl."
        self._programs = Path(initdb).parent
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(folder, self._user)
        self._run("initdb", "--no-sync", "--username=owner", "--auth=trust", "--encoding=UTF8")

    def url(self, database="postgres", user="owner"):
        return f"postgresql://{user}@/{database}?host={self.folder}"

    def create_database(self):
        """Makes an empty database, and returns its name."""
        from claude_memory.store import postgres

        name = f"test_{uuid.uuid4().hex}"
        with postgres.connect(self.url()) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return name

    def start(self, *, fsync=False):
        options = f"-k {self.folder} -c listen_addresses='' -c fsync={fsync} -c max_connections=250"
        self._run("pg_ctl", "start", "-l", self.folder / "log", "-o", options)

    def stop(self, mode="fast"):
        """Stops the server. The mode `immediate` is a crash."""
        self._run("pg_ctl", "stop", "-m", mode)

    def _run(self, program, *args):
        command = [self._programs / program, "-D", self.folder / "data", *args]
        subprocess.run(
            command, user=self._user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL
        )


@pytest.fixture(scope="session")
def postgres_server():
    """The running server. A test that stops it starts it again."""
    with tempfile.TemporaryDirectory(prefix="pg", dir="/tmp") as folder:
        server = PostgresServer(Path(folder))
        server.start()
        yield server
        server.stop("immediate")


@pytest.fixture
def postgres_url(postgres_server):
    """The superuser's URL of an empty database."""
    return postgres_server.url(postgres_server.create_database())
