"""The connection pool, and the named queries in `queries/`. No driver error gets past this module."""

import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, Self
from weakref import WeakKeyDictionary

import psycopg
from psycopg.rows import DictRow, dict_row
from psycopg.types.json import Json, set_json_loads
from psycopg_pool import ConnectionPool
from pydantic_core import from_json, to_json

from vandalwatch.domain.errors import InvalidInputError, SetupError, UnavailableError

Row = DictRow

_QUERY_NAME = re.compile(r"^-- name: (\w+)\n", re.MULTILINE)
_POOL_SIZE = 10  # Six services then stay under PostgreSQL's default of 100 connections.
_CONNECT_TIMEOUT_S = 10
_RECONNECT_S = 4
# On so few rows, planning a query takes longer than running it. A plan is kept only briefly, or it would
# outlive the nearly empty tables that it was made for.
_FEW_ROWS, _PLAN_AGE_S = 20, 20
# Compiling a query takes longer than any of ours runs. A frozen process must not keep its locks.
_IDLE = "20s"
_SESSION = f"""
    set timezone = 'UTC'; set jit = off; set statement_timeout = '60s';
    set idle_in_transaction_session_timeout = '{_IDLE}'; set tcp_user_timeout = '{_IDLE}'
"""
# The database is not ours alone, not ours to write, or has been emptied under us.
_REFUSALS = (
    psycopg.errors.InsufficientPrivilege,
    psycopg.errors.ReadOnlySqlTransaction,
    psycopg.errors.DuplicateTable,
    psycopg.errors.InvalidSchemaName,
    psycopg.errors.UndefinedTable,
    psycopg.errors.UndefinedColumn,
)


@cache
def query(name: str) -> str:
    """`edits.save` is the query named `save` in `queries/edits.sql`."""
    file, _, wanted = name.partition(".")
    _, *parts = _QUERY_NAME.split((Path(__file__).parent / "queries" / f"{file}.sql").read_text("utf-8"))
    return str(dict(zip(parts[::2], parts[1::2], strict=True))[wanted])


def as_json(rows: object) -> Json:
    """Many rows travel as one parameter, which costs far less than a statement for each."""
    return Json(rows, dumps=to_json)


class Transaction:
    def __init__(self, connection: psycopg.Connection[Row], prepare: bool = False) -> None:
        self.connection, self._prepare = connection, prepare

    def run(self, name: str, /, **parameters: Any) -> psycopg.Cursor[Row]:
        return self.connection.execute(query(name), parameters, prepare=self._prepare)

    def rows(self, name: str, /, **parameters: Any) -> list[Row]:
        return self.run(name, **parameters).fetchall()

    def lock(self, name: str) -> None:
        """Waits for any other transaction that holds the lock of this name."""
        self.run("schema.lock", name=name)

    @contextmanager
    def idling(self) -> Iterator[None]:
        """For long work between two queries, under locks that no live edit waits for."""
        self.run("schema.limit_idling", limit="10min")
        yield
        self.run("schema.limit_idling", limit=_IDLE)


class Database:
    def __init__(self, url: str) -> None:
        options: dict[str, Any] = {
            "autocommit": True,
            "row_factory": dict_row,
            "prepare_threshold": sys.maxsize,  # Only where we ask for it.
            "connect_timeout": _CONNECT_TIMEOUT_S,
            "client_encoding": "utf8",
            "fallback_application_name": "vandalwatch",
            # A server that vanishes closes no connection.
            "keepalives_idle": _CONNECT_TIMEOUT_S,
            "tcp_user_timeout": 2000 * _CONNECT_TIMEOUT_S,
        }
        _try_connecting(url, options)
        self.url, self._options = url, options
        self._planned_at = WeakKeyDictionary[psycopg.Connection[Row], float]()
        self._pool = ConnectionPool[psycopg.Connection[Row]](
            url,
            kwargs=options,
            min_size=1,
            max_size=_POOL_SIZE,
            timeout=_CONNECT_TIMEOUT_S,
            # The pool's pauses double without limit. Giving up early lets the next caller try afresh.
            reconnect_timeout=_RECONNECT_S,
            configure=_configure,
            open=True,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.close()

    def in_use(self) -> int:
        stats = self._pool.get_stats()
        return stats["pool_size"] - stats["pool_available"]

    def waiting(self) -> int:
        return self._pool.get_stats()["requests_waiting"]

    def end_frozen(self) -> bool:
        """No time-out takes the locks of a process that froze while sending a query or reading rows."""
        with self.transaction() as transaction:
            transaction.run("schema.end_frozen", patience=_IDLE)
        return False

    @contextmanager
    def transaction(self, rows: int | None = None) -> Iterator[Transaction]:
        """Work that comes often says how many `rows` it is about, and its queries may then be prepared."""
        with self.reading(rows) as reader, reader.connection.transaction():
            yield reader

    @contextmanager
    def reading(self, rows: int | None = None) -> Iterator[Transaction]:
        """Saves two round trips. In a transaction too, each query sees what is committed as it starts."""
        prepare, now = rows is not None and rows <= _FEW_ROWS, time.monotonic()
        with self._translating(), self._pool.connection() as connection:
            if prepare and now - self._planned_at.setdefault(connection, now) > _PLAN_AGE_S:
                self._planned_at[connection] = now
                connection.execute("discard plans")
            yield Transaction(connection, prepare)

    @contextmanager
    def session(self) -> Iterator[Transaction]:
        """A connection outside the pool, on which each query commits, for locks that end when we do."""
        with self._translating(), psycopg.connect(self.url, **self._options) as connection:
            _configure(connection)
            yield Transaction(connection)

    @contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except (psycopg.OperationalError, psycopg.errors.IdleInTransactionSessionTimeout) as error:
            self._pool.check()  # If the server restarted, the idle connections are dead too.
            raise UnavailableError(f"the database is not available: {_first_line(error)}") from error
        except _REFUSALS as error:
            raise SetupError(f"the database refuses: {_first_line(error)}") from error
        except psycopg.DataError as error:
            raise InvalidInputError(f"the database cannot hold a value: {_first_line(error)}") from error


def _try_connecting(url: str, options: dict[str, Any]) -> None:
    """The pool would only time out. One plain attempt names the cause."""
    try:
        with psycopg.connect(url, **options) as connection:
            version, encoding = (
                connection.info.server_version,
                connection.info.parameter_status("server_encoding"),
            )
    except psycopg.ProgrammingError:
        # The driver's message would quote the URL, password and all.
        raise SetupError("the database URL is not of the form postgresql://user:password@host/name") from None
    except psycopg.OperationalError as error:
        raise UnavailableError(f"cannot reach the database: {_first_line(error)}") from error
    if version < 150_000 or encoding != "UTF8":
        raise SetupError(f"it takes PostgreSQL 15 or later in UTF8, not {version // 10_000} in {encoding}")


def _configure(connection: psycopg.Connection[Row]) -> None:
    set_json_loads(from_json, connection)
    connection.execute(_SESSION)


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]
