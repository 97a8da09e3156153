from dataclasses import replace
from datetime import timedelta

import psycopg
import pytest

from support.following import following, tables_holding
from support.inputs import START, busy_wiki, edit, linked
from support.own_wiki import WIKI, ended, feed, own_wiki
from support.processes import eventually
from support.results import results
from vandalwatch.client import (
    AlertFilter,
    AlertKind,
    Block,
    BlockAction,
    Facts,
    Hidden,
    Hiding,
    PageAction,
    PageEvent,
    Review,
)
from vandalwatch.domain.errors import SetupError
from vandalwatch.ingestion.admission import admit
from vandalwatch.runtime.settings import load_settings
from vandalwatch.store import examples, retention
from vandalwatch.worker.history import read_history
from vandalwatch_training.comments import RepairComments
from vandalwatch_training.wiki.edit_learner import EditLearner
from vandalwatch_training.wiki.labels import Labels

AGE, DAY = timedelta(days=400), timedelta(days=1)


def let_time_pass(database_url, days=401):
    with psycopg.connect(database_url) as connection:
        for table in ("edits", "pages", "blocks"):
            connection.execute(f"update {table} set changed_at = changed_at - %s", [days * DAY])
        connection.execute("update sources set updated_at = updated_at - %s", [days * DAY])


def expire(database):
    return sum(iter(lambda: retention.expire(database, AGE), 0))


def settle(client):
    eventually(lambda: client.finish_import("old", ["enwiki"]).totals)


def test_an_old_history_is_kept_from_its_import_on_and_then_leaves_only_tombstones(
    client, database, database_url, monkeypatch
):
    monkeypatch.setattr(retention, "MAX_BATCH_EDITS", 40)
    client.import_revisions("old", 0, map(admit, linked(busy_wiki(0, 200))))
    facts = Facts(
        "enwiki",
        (Hiding(5, Hidden(text=True)),),
        (Block("Troll", BlockAction.BLOCK, START), Block("198.51.100.0/24", BlockAction.BLOCK, START)),
        (PageEvent(1, PageAction.MOVE, START, "Moved"), PageEvent(2, PageAction.DELETE, START)),
    )
    client.submit_facts(facts)
    settle(client)
    changes = client.watch_alerts()
    let_time_pass(database_url, 399)
    assert expire(database) == 0
    let_time_pass(database_url, 2)
    assert expire(database) == 200
    settle(client)
    assert eventually(lambda: tables_holding(database_url, "enwiki") == {"hidings", "pages"})
    assert (tables_holding(database_url, "Moved"), client.checkpoint("old")) == (set(), 0)
    client.submit_edits([edit(300)])
    assert next(changes).alert.subject == "300"


@pytest.mark.parametrize("seed", range(3))
def test_what_stays_keeps_its_scores_and_no_alert_is_raised_again(client, database, database_url, seed):
    edits = busy_wiki(seed, 300)
    client.submit_edits(edits[:150])
    let_time_pass(database_url)
    client.submit_edits(replace(one, timestamp=one.timestamp + 401 * DAY) for one in edits[150:])
    settle(client)
    before, known = results(database_url, "enwiki"), {alert.id for alert in client.alerts()}
    assert 50 < expire(database) < 150
    client.submit_edits(
        edit(400 + n, title=title, user="Ann", old_text=None, timestamp=edits[-1].timestamp + 402 * DAY)
        for n, title in enumerate({one.title for one in edits})
    )
    eventually(lambda: not tables_holding(database_url, "enwiki") & {"marked_users"})
    settle(client)
    after = results(database_url, "enwiki")
    assert {key: score for key, score in after["events"].items() if "'Ann'" not in key}.items() <= before[
        "events"
    ].items()
    for kind in (AlertKind.EDIT, AlertKind.USER):
        assert {alert.id for alert in client.alerts(AlertFilter(kind=kind))} <= known
    assert all(client.edit("enwiki", one.rev_id) for one in edits[150:])
    assert all(alert.edit for alert in client.alerts())


@pytest.mark.parametrize(("days", "expired"), [(400, 1), (0, 0)])
def test_the_worker_expires_edits_by_the_setting(database_url, days, expired):
    with following(database_url) as client:
        client.submit_edits([edit()])
    let_time_pass(database_url)
    with following(database_url, with_worker=True, retention_days=days) as client:
        assert ended(client, eventually(lambda: next(client.jobs(), None))).expired_edits == expired
        eventually(lambda: client.metric("edits_expired_total") == expired)
    assert len(results(database_url, "enwiki")["edits"]) == 1 - expired


def test_labelled_edits_stay_for_training_without_their_authors_until_the_wiki_hides_them(
    client, database, database_url
):
    def learner():
        history = read_history(database, WIKI, DAY, lambda _: None)
        return EditLearner(history, Labels(history, RepairComments(), DAY))

    def kept():
        return {each.info.rev_id: each.vandalism for each in learner().examples(last.timestamp + DAY)}

    *edits, last = linked(own_wiki(6))
    feed(client, [*edits, last])
    sample = [(each.info.rev_id, each.vandalism, each.word_labels) for each in learner().sample()]
    with database.transaction() as transaction:
        examples.save_labels(transaction, WIKI, sample)
    client.submit_reviews([Review(wiki=WIKI, rev_id=rev_id, vandalism=True) for rev_id in (1, last.rev_id)])
    expected = {rev_id: vandalism for rev_id, vandalism, _ in sample} | {1: True, last.rev_id: True}
    let_time_pass(database_url)
    assert expire(database) == len(edits) + 1
    assert (kept(), sum(expected.values())) == (expected, 14)
    eventually(lambda: not tables_holding(database_url, "Writer") | tables_holding(database_url, "192.0."))

    deleted = PageEvent(last.page_id, PageAction.DELETE, last.timestamp)
    client.submit_facts(Facts(WIKI, (Hiding(1, Hidden(text=True)),), page_events=(deleted,)))
    gone = {
        one.rev_id
        for one in (*edits, last)
        if 1 in (one.rev_id, one.parent_id) or one.page_id == last.page_id
    }
    assert kept().keys() == expected.keys() - gone


def test_retention_cannot_be_shorter_than_a_users_window():
    with pytest.raises(SetupError, match="RETENTION_DAYS: must be 0, for never, or from 365"):
        load_settings(retention_days=364)
