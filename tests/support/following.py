"""A platform that follows wikis, and ways to wait for it."""

from contextlib import contextmanager, suppress

import psycopg

from support.processes import eventually, metric
from vandalwatch.client import Client, NotFoundError
from vandalwatch.runtime.settings import Settings
from vandalwatch.targets import all_services


class Follower(Client):
    def __init__(self, running):
        super().__init__(running.address)
        self.address, self.metrics_port, self.urls = running.address, running.metrics_port, running.urls

    def await_edit(self, wiki, rev_id, condition=lambda report: report.verdict.edit_score is not None):
        def met():
            with suppress(NotFoundError):
                report = self.edit(wiki, rev_id)
                return condition(report) and report

        return eventually(met)

    def await_source(self, condition, number=0):
        return eventually(lambda: condition(state := self.sources()[number]) and state)

    def metric(self, name, **labels):
        return metric(self.metrics_port, name, **labels)


@contextmanager
def following(database_url, *sources, with_worker=False, **settings):
    with (
        all_services(
            Settings(database_url=database_url, sources=sources, **settings), with_worker
        ) as running,
        Follower(running) as client,
    ):
        yield client


def tables_holding(database_url, text):
    """A stored diff is compressed, so whether one is left is a question of its own."""
    with psycopg.connect(database_url) as connection:
        tables = connection.execute("select tablename from pg_tables where schemaname = 'public'").fetchall()
        search = "select from {} t where strpos(t::text, %s) > 0"
        return {
            table
            for (table,) in tables
            if table != "models" and connection.execute(search.format(table), [text]).rowcount
        }


def stored_diffs(database_url):
    with psycopg.connect(database_url) as connection:
        return {rev_id for (rev_id,) in connection.execute("select rev_id from diffs where diff is not null")}
