import json
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import asdict
from unittest import mock

import psycopg
import pytest

from support.inputs import busy_wiki, edit
from support.processes import eventually
from support.results import assert_same_results
from vandalwatch.client import Client
from vandalwatch.domain.alerts import AlertFilter
from vandalwatch.domain.errors import SetupError, UnavailableError
from vandalwatch.domain.records import EditRecord
from vandalwatch.domain.verdicts import Verdict
from vandalwatch.ingestion.admission import admit
from vandalwatch.ingestion.recording import Judged, record
from vandalwatch.models.bundle import Bundle, load_bundles
from vandalwatch.offline import score_revisions
from vandalwatch.runtime.settings import Settings
from vandalwatch.scoring.model import UserModel
from vandalwatch.store import alerts, models
from vandalwatch.store.database import Database, Transaction, query
from vandalwatch.store.schema import MIGRATIONS
from vandalwatch.targets import all_services, bring_up_to_date

# Copies what the first schema can hold into a fresh instance of it, as if an earlier user model had run.
BACK_TO_THE_FIRST_SCHEMA = f"""
    delete from alert_changes; delete from alerts where kind = 'group';
    delete from current_models where name = 'users'; update users set model = 'users-earlier';
    alter schema public rename to later; create schema public;
    {(MIGRATIONS / "0001_initial.sql").read_text()}
    do $$ declare t text; begin
        foreach t in array '{{models,current_models,edits,diffs,user_events,users,alerts,groups}}'::text[]
        loop
            execute format(
                'insert into %1$s overriding system value
                select r.* from later.%1$s old, json_populate_record(null::%1$s, to_json(old)) r', t
            );
        end loop;
    end $$;
    select setval(pg_get_serial_sequence('alerts', 'id'), max(id)) from alerts;
    delete from later.schema_migrations where version > 1;
    alter table later.schema_migrations set schema public;
    drop schema later cascade;
"""


def flagged(wiki):
    return [Judged(EditRecord.of(admit(edit(wiki=wiki)), Verdict(edit_score=0.9, flagged=True)), None)]


def test_replicas_that_start_together_migrate_once_and_install_the_shipped_models(database_url, bundles):
    with Database(database_url) as database, ThreadPoolExecutor() as replicas:
        upkeep = list(replicas.map(lambda _: bring_up_to_date(database, Settings()), range(4)))
        assert [name for each in upkeep for name in each.migrations] == sorted(
            p.stem for p in MIGRATIONS.iterdir()
        )
        with database.transaction() as transaction:
            assert models.default_bundles(transaction, "") == bundles


def test_a_database_of_the_first_schema_is_migrated_and_gives_the_same_results(database_url, bundles):
    edits = busy_wiki(0, 150)
    with all_services(Settings(database_url=database_url)) as running, Client(running.address) as client:
        client.submit_edits(edits)
        eventually(lambda: client.finish_import("none", ["enwiki"]).totals)
        ids = {group.id for group in client.groups()}
    with psycopg.connect(database_url) as connection:
        connection.execute(BACK_TO_THE_FIRST_SCHEMA)
    with all_services(Settings(database_url=database_url)) as running, Client(running.address) as client:
        eventually(lambda: client.finish_import("none", ["enwiki"]).totals)
        assert_same_results(client, database_url, score_revisions(map(admit, edits), bundles))
        assert {group.id for group in client.groups()} == ids != set()


def test_verdicts_from_before_the_console_count_for_the_alerts_before_them(database_url):
    with Database(database_url) as database:
        with database.transaction() as transaction:
            transaction.run("schema.create_history")
            for version, path in enumerate(sorted(MIGRATIONS.iterdir())[:5], start=1):
                transaction.connection.execute(path.read_text())
                transaction.run("schema.record", version=version)
            transaction.connection.execute("""
                insert into alerts
                    (wiki, kind, subject, episode, status, score, occurred_at, backfill, rev_id)
                select 'w', kind, subject, episode, 'open', 1, time::date, false, 1 from (values
                    ('edit', '1', 1, '2022-01-01'), ('edit', '2', 1, '2020-01-01'),
                    ('user', 'A', 1, '2020-01-01'), ('user', 'A', 2, '2022-01-01')
                ) given (kind, subject, episode, time);
                insert into reviews values
                    ('w', 'edit', '1', 'ann', true, '2021-01-01'),
                    ('w', 'user', 'A', 'ann', false, '2021-01-01')
            """)
        bring_up_to_date(database, Settings())
        with database.transaction() as transaction:
            rows = transaction.connection.execute("select subject, episode from alerts where reviewed")
            assert {tuple(row.values()) for row in rows} == {("1", 1), ("A", 1)}


def test_a_process_that_froze_while_reading_rows_loses_its_locks_and_a_backup_does_not(
    platform, client, database_url, monkeypatch
):
    monkeypatch.setattr("vandalwatch.store.database._IDLE", "2s")

    def frozen(application, wiki):
        connection = psycopg.connect(database_url, application_name=application)
        Transaction(connection).lock(f"edits of {wiki}")
        connection.pgconn.send_query(b"select repeat('x', 1000) from generate_series(1, 50000)")
        return closing(connection)

    with ThreadPoolExecutor() as callers, frozen("pg_dump", "dewiki"):
        held_up = callers.submit(client.submit_edits, [edit(wiki="dewiki")])
        with frozen("vandalwatch", "enwiki"):
            assert client.submit_edits([edit()])[0].report.alert
        assert not held_up.done()
    assert held_up.result()[0].report.alert


def test_a_database_from_a_later_release_is_refused(database):
    with database.transaction() as transaction:
        transaction.run("schema.record", version=999)
    with pytest.raises(SetupError, match="schema 999, from a later release"):
        bring_up_to_date(database, Settings())


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("create table edits ()", '"edits" already exists'),
        ("alter database {} set default_transaction_read_only = on", "read-only"),
    ],
)
def test_a_database_that_we_cannot_use_says_why(database_url, statement, message):
    with psycopg.connect(database_url, autocommit=True) as connection:
        connection.execute(statement.format(connection.info.dbname))
    with Database(database_url) as database, pytest.raises(SetupError, match=message):
        bring_up_to_date(database, Settings())


def test_the_feed_follows_commit_order(database):
    def commit(wiki):
        with database.transaction() as transaction:
            record(transaction, flagged(wiki), live=True)

    def read(work):
        with database.transaction() as transaction:
            return work(transaction)

    with ThreadPoolExecutor() as other, database.transaction() as slow:
        record(slow, flagged("slowwiki"), live=True)
        quick = other.submit(commit, "quickwiki")
        eventually(
            lambda: (
                quick.done() or slow.connection.execute("select 1 from pg_locks where not granted").fetchone()
            )
        )
        assert read(alerts.head) == 0  # Else a watcher could pass the change that is still to commit.
    changes = read(lambda transaction: alerts.changes(transaction, AlertFilter(), 0, 9))
    assert [change.alert.wiki for change in changes] == ["slowwiki", "quickwiki"]


def test_the_diff_is_stored_and_the_page_is_not(client, database_url):
    client.submit_edits([edit()])
    with psycopg.connect(database_url) as connection:
        layout, packed = connection.execute("select format, diff from diffs").fetchone()
    diff = json.loads(zlib.decompress(packed))
    assert (layout, set(diff)) == (1, {"added", "removed", "old_size", "size_change", "truncated"})
    assert set(diff["added"][0]) == {
        "text",
        "start",
        "token_starts",
        "token_ends",
        "zones",
        "changed",
        "tags",
    }
    assert "idiot" in str(diff)
    assert "ferry" not in str(diff)


def test_lost_connections_are_an_unavailable_error_and_then_replaced(database, database_url):
    with psycopg.connect(database_url) as connection:
        others = "datname = current_database() and pid <> pg_backend_pid()"
        connection.execute(f"select pg_terminate_backend(pid, 60000) from pg_stat_activity where {others}")
    with pytest.raises(UnavailableError), database.transaction() as transaction:
        alerts.head(transaction)
    with database.transaction() as transaction:
        assert alerts.head(transaction) == 0


def test_a_new_user_model_rescores_every_stored_user(database_url, bundles, tmp_path):
    edits, shipped = busy_wiki(2, 150), bundles["users"]
    with all_services(Settings(database_url=database_url)) as running, Client(running.address) as client:
        client.submit_edits(edits)
    parameters = shipped.manifest.parameters | {"offset": -3.0}
    other = Bundle.pack(shipped.manifest.model_copy(update={"parameters": parameters}), shipped.files)
    (tmp_path / "users.zip").write_bytes(other.archive)
    with (
        all_services(Settings(database_url=database_url, model_dir=tmp_path)) as running,
        Client(running.address) as client,
    ):
        eventually(lambda: client.finish_import("none", ["enwiki"]).totals)
        assert_same_results(client, database_url, score_revisions(map(admit, edits), load_bundles(tmp_path)))


def test_a_damaged_or_incompatible_bundle_is_refused(bundles):
    shipped = bundles["users"]
    with pytest.raises(SetupError, match="here is damaged"):
        Bundle.unpack(shipped.archive[:900] + bytes(50) + shipped.archive[950:], "here")
    with pytest.raises(SetupError, match="train it again"):
        UserModel(Bundle.pack(shipped.manifest.model_copy(update={"features": "users-0"}), shipped.files))


def test_only_queries_on_few_rows_are_prepared_and_their_plans_expire(database_url, monkeypatch):
    monkeypatch.setattr("vandalwatch.store.database._POOL_SIZE", 1)

    def kept_plan(rows):
        with database.reading(rows) as reader:
            alerts.head(reader)
            names = reader.connection.execute("select name from pg_prepared_statements").fetchall()
            return names and str(reader.connection.execute(f"explain execute {names[0]['name']}").fetchall())

    with Database(database_url) as database, psycopg.connect(database_url, autocommit=True) as other:
        bring_up_to_date(database, Settings())
        other.execute("alter table alert_changes set (autovacuum_enabled = off)")
        other.execute("vacuum alert_changes")
        assert (kept_plan(None), kept_plan(100)) == ([], [])
        assert "Seq Scan" in kept_plan(1)
        many = "select 1, '', true from generate_series(1, 5000)"
        other.execute(f"insert into alert_changes (alert_id, status, new) {many}")
        assert "Seq Scan" in kept_plan(1)
        monkeypatch.setattr("vandalwatch.store.database._PLAN_AGE_S", 0)
        assert "Index" in kept_plan(1)


def test_replacing_a_default_model_is_logged(database, bundles, tmp_path):
    shipped = bundles["users"]
    own = Bundle.pack(shipped.manifest.model_copy(update={"terms": "CC0"}), shipped.files)
    (tmp_path / "users.zip").write_bytes(own.archive)
    bring_up_to_date(database, Settings(model_dir=tmp_path))
    with mock.patch("vandalwatch.targets.log") as log:
        for _ in range(2):
            bring_up_to_date(database, Settings())
    log.warning.assert_called_once_with(
        "default model replaced",
        old=own.version,
        new=shipped.version,
        cause="VANDALWATCH_MODEL_DIR is not set",
    )


def rows_read(plan):
    own = plan["Actual Loops"] * (plan["Actual Rows"] + plan.get("Rows Removed by Filter", 0))
    return own + sum(map(rows_read, plan.get("Plans", ())))


def test_a_wiki_that_the_planners_statistics_lack_is_still_read_in_linear_time(client, database_url):
    """PostgreSQL takes it for one row, and would then read all of it for each row of a join."""
    size, parameters = 300, {"wiki": "new", "suspect_score": 0, "sound_score": 0, "names": ["192.0.2.1"]}
    with psycopg.connect(database_url, autocommit=True) as connection:
        for wiki in ("old", "new"):
            connection.execute("analyze")
            client.submit_edits(edit(n, wiki=wiki, title=f"Page {n}") for n in range(1, size + 1))
        by_user = alerts._filtered("alerts.count")
        parameters |= asdict(AlertFilter(wiki="new", user="192.0.2.1")) | {"limit": size}
        read = {}
        for name in ("groups.sightings", "facts.mark_flagged", "by user"):
            sql = by_user if name == "by user" else query(name)
            ((explained,),) = connection.execute(
                f"explain (analyze, format json) {sql}", parameters
            ).fetchone()
            read[name] = rows_read(explained["Plan"])
    assert {name: rows for name, rows in read.items() if rows > 50 * size} == {}
