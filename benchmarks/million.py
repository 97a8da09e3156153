"""Queries over gRPC and HTTP with a million edits stored.

The files are imported, and their rows copied into one wiki under other ids and names until it has so many.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import httpx2
import psycopg
from harness import one_by_one, platform, report, spread
from imports import imported

from vandalwatch.client import AlertFilter, AlertKind, AlertOrder, AlertStatus, Client, Review

EDITS, CALLS, WIKI = 1_000_000, 200, "bigwiki"
# `n` numbers each copy of each imported wiki. No two copies of a user have quite the same embedding.
_COPIES = {
    "edits": {"rev_id": "{rev_id}", "user_name": "user_name || {tag}", "title": "title || {tag}"},
    "diffs": {"rev_id": "{rev_id}"},
    "user_events": {"rev_id": "{rev_id}", "user_name": "user_name || {tag}", "title": "title || {tag}"},
    "users": {
        "user_name": "user_name || {tag}",
        "embedding": "array(select x * (1 + (random() - 0.5) / 50) from unnest(embedding) x where n > 0)",
    },
    "alerts": {
        "rev_id": "{rev_id}",
        "subject": "case when kind = 'edit' then ({rev_id})::text else subject || {tag} end",
    },
    "groups": {
        "id": "id || {tag}",
        "users": "array(select name || {tag} from unnest(users) name)",
        "pages": "array(select title || {tag} from unnest(pages) title)",
    },
}
_COLUMNS = """select column_name from information_schema.columns
    where table_name = %s and is_generated = 'NEVER' and is_identity = 'NO'"""
_RISKIEST = (
    "select kind, subject from alerts where wiki = %s and status = 'open' order by score desc limit %s"
)
_BUSIEST = "select user_name from user_events where wiki = %s group by 1 order by count(*) desc limit 5"
_QUICK = "p99 50 ms"
_SUBJECT_FIELDS = {"edit": "rev_id", "user": "user", "group": "group"}


def multiply(connection: psycopg.Connection) -> None:
    (stored,) = connection.execute("select count(*) from edits").fetchone()
    connection.execute(
        """create temporary table copies as
        select wiki, row_number() over () as n from stored_wikis, generate_series(1, %s)""",
        [math.ceil(EDITS / stored)],
    )
    for table, changes in _COPIES.items():
        columns = [name for (name,) in connection.execute(_COLUMNS, [table])]
        values = ", ".join((changes | {"wiki": f"'{WIKI}'"}).get(name, name) for name in columns)
        values = values.format(rev_id="rev_id + n * 10000000000", tag="' ' || n")
        copied = f"select {values} from {table} join copies using (wiki)"
        connection.execute(f"insert into {table} ({', '.join(columns)}) {copied}")
    connection.execute("vacuum analyze")
    connection.execute("checkpoint")  # Else it would be writing all that while we time.


def review(connection: psycopg.Connection, client: Client, count: int) -> None:
    rows = connection.execute(_RISKIEST, [WIKI, count])
    while batch := rows.fetchmany(1000):
        subjects = ({_SUBJECT_FIELDS[kind]: int(name) if kind == "edit" else name} for kind, name in batch)
        client.submit_reviews(Review(wiki=WIKI, vandalism=True, **subject) for subject in subjects)
    connection.execute("vacuum analyze alerts, reviews")


def _timed(what: str, call: Callable[[Any], object], inputs: Iterable[Any], target: str = "") -> None:
    report(f"  {what}", spread(one_by_one(call, inputs)), target)


def _column(connection: psycopg.Connection, sql: str) -> list:
    return [value for (value,) in connection.execute(sql, [WIKI])]


def _some(connection: psycopg.Connection, column: str, table: str) -> list:
    return _column(
        connection, f"select {column} from {table} where wiki = %s order by random() limit {CALLS}"
    )


def time_queries(connection: psycopg.Connection, client: Client, names: list[str]) -> None:
    def alerts(asked: tuple[AlertFilter, AlertOrder]) -> None:
        next(client.alerts(*asked), None)

    views = [
        (AlertFilter(wiki=wiki, kind=kind, status=status), order)
        for wiki, kind, status, order in product(
            ("", WIKI), (None, *AlertKind), (None, *AlertStatus), AlertOrder
        )
    ]
    _timed("ListAlerts, pages of 100, each wiki, kind, status and order", alerts, views * 4, _QUICK)
    by_user = [(AlertFilter(wiki=WIKI, user=name), AlertOrder.NEWEST) for name in names]
    _timed("ListAlerts of one user", alerts, by_user, _QUICK)
    _timed("GetUser", lambda name: client.user(name, WIKI), names, _QUICK)
    _timed("GetUser with 10 similar users", lambda name: client.user(name, WIKI, similar=10), names, _QUICK)
    _timed("ListGroups, pages of 100", lambda wiki: next(client.groups(wiki)), ["", WIKI] * 50, _QUICK)
    _timed("GetEdit", partial(client.edit, WIKI), _some(connection, "rev_id", "edits"))


def time_pages(connection: psycopg.Connection, client: Client, http: httpx2.Client, names: list[str]) -> None:
    def get(path: str, name: str, value: object) -> None:
        http.get(path, params={"wiki": WIKI, name: value}).raise_for_status()

    def post(path: str, **request: object) -> None:
        http.post(path, **request).raise_for_status()

    rev_ids = _some(connection, "rev_id", "edits")
    predict = partial(post, "/v1/models/revertrisk-language-agnostic:predict")
    _timed(
        "Lift Wing's :predict",
        lambda each: predict(json={"lang": "big", "rev_id": each}),
        rev_ids,
        "p50 5 ms",
    )
    fifty = "|".join(map(str, rev_ids[:50]))
    _timed("ORES's /v3/scores, 50 revisions", partial(get, f"/v3/scores/{WIKI}", "revids"), [fifty] * 20)
    (unreviewed,) = _column(connection, "select count(*) from alerts where wiki = %s and status = 'open'")
    views = [("kind", kind) for kind in ("", *AlertKind)] + [("view", "resolved"), ("view", "reviewed")]
    for state, reviewed in (("no verdicts", 0), ("the riskier half reviewed", unreviewed // 2)):
        review(connection, client, reviewed)
        _timed(
            f"Console: the queue, {state}", lambda view: get("/", *view), [*views, ("order", "newest")] * 15
        )
    _timed("Console: a user", partial(get, "/user", "name"), names)
    _timed("Console: an edit", partial(get, "/edit", "rev_id"), rev_ids)
    _timed("Console: a group", partial(get, "/group", "id"), _some(connection, "id", "groups"))
    verdict = partial(post, "/verdict", data={"finding": "good"})
    _timed("Console: a verdict", lambda rev_id: verdict(params={"wiki": WIKI, "rev_id": rev_id}), rev_ids)


def measure(files: Sequence[Path]) -> None:
    with (
        platform(retrain_hours=0) as running,
        Client(running.address) as client,
        httpx2.Client(base_url=running.console, headers={"origin": running.console}, trust_env=False) as http,
    ):
        connection = running.database
        imported(running, files)
        multiply(connection)
        tables = "edits", "users", "alerts"
        counts = (
            f"{_column(connection, f'select count(*) from {t} where wiki = %s')[0]:,} {t}" for t in tables
        )
        report(f"With {', '.join(counts)}", "")
        names = _some(connection, "user_name", "users") + _column(connection, _BUSIEST)
        time_queries(connection, client, names)
        time_pages(connection, client, http, names)
