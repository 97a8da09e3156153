import os
import sys
import uuid
from pathlib import Path
from typing import NamedTuple

import psycopg
import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings
from psycopg.conninfo import make_conninfo

from vandalwatch.cli.main import main
from vandalwatch.client import Client
from vandalwatch.models.bundle import load_bundles
from vandalwatch.runtime.logs import configure_logs
from vandalwatch.runtime.settings import Settings
from vandalwatch.store.database import Database
from vandalwatch.store.embedded import embedded_database
from vandalwatch.targets import all_services, bring_up_to_date

pytest.register_assert_rewrite("support")
hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _own_environment():
    """No test may touch the developer's own platform or database."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("VANDALWATCH_") and not name.endswith(("TEST_DATA", "POSTGRES_BIN")):
                patch.delenv(name)
        patch.setenv("VANDALWATCH_GATEWAY_ADDRESS", "127.0.0.1:0")
        patch.setenv("VANDALWATCH_HTTP_ADDRESS", "127.0.0.1:0")
        patch.setenv("VANDALWATCH_PROCESSES", "0")  # Each takes a second to start. Some tests ask for them.
        patch.setenv("COLUMNS", "200")
        patch.delenv("FORCE_COLOR", raising=False)
        configure_logs("error")
        yield


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("VANDALWATCH_TEST_DATA"):
        pytest.skip("needs real Wikipedia data; set VANDALWATCH_TEST_DATA (see docs/development.md)")
    return Path(os.environ["VANDALWATCH_TEST_DATA"])


@pytest.fixture(scope="session")
def bundles():
    return load_bundles()


@pytest.fixture(scope="session")
def new_database(tmp_path_factory):
    """Makes an empty database on a real PostgreSQL, and gives its URL."""
    with embedded_database(tmp_path_factory.mktemp("cluster"), Settings().postgres_bin) as url:
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute("alter system set fsync = off")  # No test cuts the machine's power.
            connection.execute("select pg_reload_conf()")

        def create():
            name = f"test_{uuid.uuid4().hex}"
            with psycopg.connect(url, autocommit=True) as connection:
                connection.execute(f"create database {name}")
            return make_conninfo(url, dbname=name)

        yield create


@pytest.fixture
def database_url(new_database):
    return new_database()


@pytest.fixture
def database(database_url):
    with Database(database_url) as opened:
        bring_up_to_date(opened, Settings())
        yield opened


@pytest.fixture
def platform(database_url, monkeypatch):
    """All six services, which the commands of this test find too."""
    with all_services(Settings(database_url=database_url)) as running:
        monkeypatch.setenv("VANDALWATCH_GATEWAY_ADDRESS", running.address)
        yield running


@pytest.fixture
def client(platform):
    with Client(platform.address) as connected:
        yield connected


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capfd, monkeypatch):
    """Runs a command in this process, which spares it seconds of imports."""

    def run(*arguments):
        capfd.readouterr()
        monkeypatch.setattr("vandalwatch.cli.main.exit_on_interrupt", lambda: None)  # Ctrl-C is pytest's.
        monkeypatch.setattr(os, "nice", lambda _: 0)  # So is the priority.
        monkeypatch.setattr(sys, "argv", ["vandalwatch", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Outcome(stop.value.code or 0, *capfd.readouterr())

    return run
