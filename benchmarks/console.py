"""Times the HTTP routes with a million edits stored: `python benchmarks/console.py FILE...`.

The files are imported, and their rows copied into one wiki under other ids and names until it has so many.
"""

import math
import socket
import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from itertools import islice
from pathlib import Path

import httpx2
import psycopg
from interfaces import live_edits, platform, report, time_calls, time_import

from vandalwatch.client import Client, Review
from vandalwatch.store.embedded import embedded_database

EDITS, CALLS, WIKI = 1_000_000, 100, "bigwiki"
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


def review(connection: psycopg.Connection, client: Client, count: int) -> None:
    rows = connection.execute(_RISKIEST, [WIKI, count])
    while batch := rows.fetchmany(1000):
        subjects = ({_SUBJECT_FIELDS[kind]: int(name) if kind == "edit" else name} for kind, name in batch)
        client.submit_reviews(Review(wiki=WIKI, vandalism=True, **subject) for subject in subjects)
    connection.execute("vacuum analyze alerts, reviews")


def time_pages(
    connection: psycopg.Connection, client: Client, http: httpx2.Client, files: Sequence[Path]
) -> None:
    def column(sql: str) -> list:
        return [value for (value,) in connection.execute(sql, [WIKI])]

    def get(path: str, name: str, value: object) -> None:
        http.get(path, params={"wiki": WIKI, name: value}).raise_for_status()

    def post(path: str, **request: object) -> None:
        http.post(path, **request).raise_for_status()

    counts = (
        f"{column(f'select count(*) from {t} where wiki = %s')[0]:,} {t}"
        for t in ("edits", "users", "alerts")
    )
    report("stored", ", ".join(counts))
    some = f"where wiki = %s order by random() limit {CALLS}"
    rev_ids, names = column(f"select rev_id from edits {some}"), column(f"select user_name from users {some}")
    busiest = column(
        "select user_name from user_events where wiki = %s group by 1 order by count(*) desc limit 5"
    )
    (unreviewed,) = column("select count(*) from alerts where wiki = %s and status = 'open'")
    for state, reviewed in (("no verdicts", 0), ("the riskier half reviewed", unreviewed // 2)):
        review(connection, client, reviewed)
        for name, values in (("kind", ["", "edit", "user", "group"]), ("view", ["resolved", "reviewed"])):
            for value in values:
                time_calls(f"queue, {name}={value}, {state}", partial(get, "/", name), [value] * 20)
    time_calls("queue, newest first", partial(get, "/", "order"), ["newest"] * 20)
    time_calls("edit", partial(get, "/edit", "rev_id"), rev_ids)
    time_calls("user", partial(get, "/user", "name"), names)
    time_calls("user, the five busiest", partial(get, "/user", "name"), busiest)
    time_calls("groups", partial(get, "/groups", "after"), [""] * 20)
    time_calls("group", partial(get, "/group", "id"), column(f"select id from groups {some}"))
    verdict = partial(post, "/verdict", data={"finding": "good"})
    time_calls("verdict", lambda rev_id: verdict(params={"wiki": WIKI, "rev_id": rev_id}), rev_ids)
    edits = islice((edit for edit in live_edits(files) if edit.old_text != edit.new_text), CALLS)
    time_calls("try", lambda e: post("/try", data={"old_text": e.old_text, "new_text": e.new_text}), edits)
    predict = partial(post, "/v1/models/revertrisk-language-agnostic:predict")
    time_calls(":predict", lambda rev_id: predict(json={"lang": "big", "rev_id": rev_id}), rev_ids)
    fifty = "|".join(map(str, rev_ids[:50]))
    time_calls("/v3/scores, 50 revisions", partial(get, f"/v3/scores/{WIKI}", "revids"), [fifty] * 20)


def main(files: Sequence[Path]) -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    with (
        tempfile.TemporaryDirectory() as folder,
        embedded_database(Path(folder)) as url,
        platform(Path(folder), database_url=url, http_address=address, retrain_hours=0) as (grpc, server),
        psycopg.connect(url, autocommit=True) as connection,
        Client(grpc) as client,
        httpx2.Client(
            base_url=f"http://{address}", headers={"origin": f"http://{address}"}, trust_env=False
        ) as http,
    ):
        time_import(files, grpc, server)
        multiply(connection)
        time_pages(connection, client, http, files)


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]] or sys.exit(__doc__))
