"""Groups and similar users on a running platform."""

from dataclasses import replace
from itertools import islice

import numpy as np
import psycopg
import pytest

from support.inputs import PAGE, VANDALISED, edit, history
from support.processes import eventually
from support.results import assert_same_results
from vandalwatch.client import AlertFilter, AlertKind, AlertStatus
from vandalwatch.clustering import servicer
from vandalwatch.domain.groups import SUSPECT_SCORE
from vandalwatch.ingestion.admission import admit
from vandalwatch.models.bundle import Bundle
from vandalwatch.offline import score_revisions
from vandalwatch.runtime.metrics import Metrics
from vandalwatch.store import groups, models, replays

GROUPS = AlertFilter(kind=AlertKind.GROUP)


@pytest.fixture(autouse=True)
def _short_pause(monkeypatch):
    monkeypatch.setattr(servicer, "_REFRESH_PAUSE_S", 0.05)


def blanking(number, user, title):
    return edit(number, user=user, title=title, new_text="")


def wait_for(client, *members):
    eventually(lambda: sorted("".join(group.users) for group in client.groups()) == list(members))
    return {group.users[0]: group.id for group in client.groups()}


def test_a_group_alerts_once_and_keeps_its_id_as_live_edits_make_it_grow_and_merge(client):
    changes = client.watch_alerts(GROUPS)
    client.submit_edits([blanking(1, "B", "P"), blanking(2, "C", "P")])
    first = wait_for(client, "BC")["B"]
    client.submit_edits([blanking(3, "A", "P")])
    assert wait_for(client, "ABC") == {"A": first}
    client.submit_edits([blanking(4, "A", "P"), blanking(5, "D", "Q"), blanking(6, "E", "Q")])
    second = wait_for(client, "ABC", "DE")["D"]
    client.submit_edits([blanking(7, "E", "P")])
    assert wait_for(client, "ABCDE") == {"A": first}

    seen = [(c.alert.subject, c.alert.status, c.new) for c in islice(changes, 5)]
    assert seen == [
        (first, "open", True),
        (first, "open", False),
        (second, "open", True),
        (first, "open", False),
        (second, "withdrawn", False),
    ]
    (alert,) = client.alerts(AlertFilter(kind=AlertKind.GROUP, user="D"))
    assert (alert.group, alert.backfill, alert.edit.info.rev_id) == (next(client.groups()), False, 7)
    (merged,) = client.alerts(AlertFilter(kind=AlertKind.GROUP, status=AlertStatus.WITHDRAWN, user="D"))
    assert (merged.subject, merged.group) == (second, None)


def test_a_group_from_an_import_is_backfill_until_a_live_account_joins_it(client):
    client.import_revisions("old", 0, [admit(blanking(1, "A", "P")), admit(blanking(2, "B", "P"))])
    eventually(lambda: client.finish_import("old", ["enwiki"]).totals)
    assert [alert.backfill for alert in client.alerts(GROUPS)] == [True]
    client.submit_edits([blanking(3, "C", "P")])
    wait_for(client, "ABC")
    assert [alert.backfill for alert in client.alerts(GROUPS)] == [False]


def test_neither_a_vandals_victim_nor_a_patroller_is_taken_for_one(client, database_url, bundles):
    sound = f"{VANDALISED}\nThe bridge was widened in 1850."
    war = [("Troll", VANDALISED), ("Pat", PAGE)] * 5
    edits = history(("Ann", PAGE), ("Troll", VANDALISED), ("Newcomer", sound), ("Pat", PAGE), *war)
    edits = [
        replace(each, comment={"Pat": "rv vandalism", "Newcomer": "history"}.get(each.user)) for each in edits
    ]
    client.submit_edits(edits)
    eventually(lambda: client.finish_import("none", ["enwiki"]).totals)
    assert client.user("Newcomer").user_score > SUSPECT_SCORE
    assert [alert.subject for alert in client.alerts(AlertFilter(kind=AlertKind.USER))] == ["Troll"]
    assert list(client.groups()) == []
    assert_same_results(client, database_url, score_revisions(map(admit, edits), bundles))


def test_groups_stand_while_a_new_user_model_has_yet_to_score_their_members(
    client, database, bundles, monkeypatch
):
    monkeypatch.setattr(replays, "step", lambda *_: None)
    client.submit_edits([blanking(1, "A", "P"), blanking(2, "B", "P")])
    before = wait_for(client, "AB")
    shipped = bundles["users"]
    other = Bundle.pack(shipped.manifest.model_copy(update={"terms": "other"}), shipped.files)
    with database.transaction() as transaction:
        models.install(transaction, [other])
        groups.mark(transaction, ["enwiki"])
    servicer.ClusteringServicer(database, Metrics()).refresh_marked()
    assert {group.users[0]: group.id for group in client.groups()} == before


def test_similar_users_are_the_nearest_of_that_wiki_by_cosine(client, database_url):
    names = ["Imp", "Imp", "Troll", "Troll", "Ann", "Ann", "Ann", "Ben"]
    edits = [edit(n, user=name, title=f"Page {n % 3}") for n, name in enumerate(names, start=1)]
    client.submit_edits([*edits, edit(user="Other", wiki="dewiki")])
    with psycopg.connect(database_url) as connection:
        rows = connection.execute("select user_name, embedding from users where wiki = 'enwiki'")
        units = {name: embedding / np.linalg.norm(embedding) for name, embedding in rows}
    cosines = sorted(((units["Imp"] @ unit, name) for name, unit in units.items()), reverse=True)
    assert [(each.cosine, each.user) for each in client.user("Imp", similar=9).similar] == [
        (pytest.approx(cosine), name) for cosine, name in cosines[1:]
    ]
    assert client.user("Imp").similar == ()
