from dataclasses import replace
from datetime import timedelta
from itertools import islice

import grpc
import psycopg
import pytest

from support.inputs import INSULTS, PAGE, START, VANDALISED, busy_wiki, edit, history
from support.processes import eventually, free_ports
from support.results import snapshot
from vandalwatch import client as client_module
from vandalwatch.client import (
    AlertFilter,
    AlertKind,
    AlertOrder,
    AlertStatus,
    Client,
    InvalidInputError,
    NotFoundError,
    UnavailableError,
)
from vandalwatch.diffing.differ import Differ
from vandalwatch.domain.edits import MAX_TEXT_BYTES
from vandalwatch.domain.errors import SetupError
from vandalwatch.ingestion.admission import admit
from vandalwatch.runtime.settings import Settings
from vandalwatch.targets import all_services
from vandalwatch.v1 import edits_pb2, gateway_pb2, gateway_pb2_grpc, intake_pb2

EDITS_ONLY = AlertFilter(kind=AlertKind.EDIT)


@pytest.fixture
def stub(platform):
    with grpc.insecure_channel(platform.address) as channel:
        yield gateway_pb2_grpc.GatewayServiceStub(channel)


def test_scoring_stores_nothing_and_agrees_with_submitting(client, database_url):
    before = snapshot(database_url)
    (scored,) = client.score_edits([edit()])
    assert snapshot(database_url) == before
    assert " ".join(word.text for word in scored.report.verdict.words) == INSULTS[2]
    (submitted,) = client.submit_edits([edit()])
    assert submitted.report.user_score > 0
    assert replace(submitted.report, user_score=None, user_model="") == scored.report
    assert client.edit("enwiki", 1) == submitted.report


def test_alerts_carry_their_reasons_and_other_edits_get_them_on_request(client):
    harmless = edit(2, new_text=PAGE.replace("a ferry", "a cable ferry"))
    client.submit_edits([edit(), harmless])
    (alert,) = client.alerts(EDITS_ONLY)
    assert "rude_words" in {reason.code for reason in alert.edit.verdict.reasons}
    plain, explained = (client.score_edits([harmless], asked)[0].report.verdict for asked in (False, True))
    assert (plain.reasons, plain.all_words) == ((), ())
    assert "logged_out" in {reason.code for reason in explained.reasons}
    assert "cable" in {word.text for word in explained.all_words}
    assert replace(explained, reasons=(), all_words=()) == plain


def test_only_the_texts_are_needed_to_score_but_not_to_submit(stub):
    bare = edits_pb2.Edit(old_text=PAGE, new_text=VANDALISED)
    assert stub.ScoreEdits(intake_pb2.ScoreEditsRequest(edits=[bare])).results[0].report.alert
    bare.wiki, bare.title, bare.rev_id = "enwiki", "Bridge", 1
    assert (
        "timestamp is missing"
        in stub.SubmitEdits(intake_pb2.SubmitEditsRequest(edits=[bare])).results[0].error
    )


def test_a_bad_edit_gets_its_own_error_and_a_heavy_one_its_score(client):
    edits = [
        edit(1),
        edit(2, wiki=""),
        edit(3, new_text="a" * (MAX_TEXT_BYTES + 1)),
        edit(4, new_text="a" * MAX_TEXT_BYTES),
    ]
    results = client.submit_edits(edits)
    assert [result.report and result.report.alert for result in results] == [True, None, None, True]
    assert results[1].error == "wiki is empty"
    assert "the limit is 16 MiB" in results[2].error


def test_an_edit_that_cannot_be_sent_or_has_the_id_of_another_gets_its_own_error(client):
    another = edit(1, title="Ansel Ferry", timestamp=START)
    edits = [
        replace(edit(), rev_id=2**70),
        edit(1),
        edit(2, comment="\ud83d"),
        another,
        edit(1, title="Moved"),
    ]
    results = client.submit_edits(edits)
    assert [result.report and result.report.info.title for result in results[1::3]] == ["Pellam Bridge"] * 2
    assert "out of range" in results[0].error
    assert "cannot be sent" in results[2].error
    assert "already another edit, so the one on 'Ansel Ferry' is left out" in results[3].error


def test_an_edit_that_breaks_a_service_is_recorded_holds_nothing_up_and_can_be_retried(client, monkeypatch):
    sound = Differ.diff
    with monkeypatch.context() as patch:
        patch.setattr(
            Differ, "diff", lambda self, change: sound(self, None if "jinx" in change.new_text else change)
        )
        results = client.submit_edits([edit(1), edit(2, new_text="jinx"), edit(3)])
    assert [result.report.verdict.edit_score is None for result in results] == [False, True, False]
    assert (
        client.edit("enwiki", 2).verdict.unscored_reason
        == "the diffing service failed; its log has the cause"
    )
    assert client.submit_edits([edit(2, new_text="jinx")])[0].report.verdict.edit_score is not None


def test_text_is_stored_as_text(client):
    name, title = "Robert'); drop table edits;-- %s {key}", 'A\\b "c" 🙂'
    (result,) = client.submit_edits(
        [edit(user=name, title=title, comment="a\0b", old_text=PAGE * 8, new_text=f"{INSULTS[0]} \0poop")]
    )
    assert (result.report.info.title, result.report.info.comment) == (title, "a\ufffdb")
    assert client.user(name).edits == 1
    assert [alert.edit.info.user for alert in client.alerts(AlertFilter(user=name))] == [name, name]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda c: c.edit("enwiki", 9), NotFoundError, "revision 9 of 'enwiki' is not stored"),
        (lambda c: c.user("Ann", similar=-1), InvalidInputError, "from 0 to 500"),
        (lambda c: c.user("Nobody"), NotFoundError, "no edit by 'Nobody'"),
        (lambda c: c.edit("enwiki", 2**70), InvalidInputError, "out of range"),
        (lambda c: c.user("caf\udce9"), InvalidInputError, "cannot be sent"),
        (lambda c: c.user("a\0b"), InvalidInputError, "cannot hold"),
        (lambda c: c.submit_edits([edit(old_text=None)] * 1001), InvalidInputError, "the limit is 1,000"),
        (
            lambda c: c.score_edits([edit(new_text="a" * MAX_TEXT_BYTES)] * 5),
            InvalidInputError,
            "the limit is 64 MiB",
        ),
        (lambda c: next(c.watch_alerts(cursor="soon")), InvalidInputError, "cursor is not one"),
        (lambda c: next(c.watch_alerts(cursor="99")), InvalidInputError, "ahead of the feed"),
        (lambda c: c.import_revisions("", 0, []), InvalidInputError, "needs a source"),
    ],
)
def test_a_wrong_call_raises_an_error_that_names_the_cause(client, call, error, message):
    with pytest.raises(error, match=message):
        call(client)


def test_an_imported_revision_with_a_blank_title_is_refused(client):
    revision = admit(edit())
    with pytest.raises(InvalidInputError, match="title is empty"):
        client.import_revisions("old", 0, [replace(revision, info=replace(revision.info, title=" "))])


def test_a_name_on_two_wikis_needs_its_wiki(client):
    client.submit_edits(
        [edit(1, user="Ann Lee"), edit(1, user="Ann Lee", wiki="dewiki"), edit(2, user="Ann Lee")]
    )
    with pytest.raises(InvalidInputError, match="dewiki, enwiki"):
        client.user("Ann Lee")
    assert [scored.event.rev_id for scored in client.user("Ann_Lee", "enwiki").events] == [1, 2]
    assert len(list(client.alerts(AlertFilter(user="Ann_Lee", kind=AlertKind.EDIT)))) == 3


def test_lists_are_paged_sorted_and_filtered(client, stub, monkeypatch):
    edits = busy_wiki(0, 300)
    client.submit_edits(edits[200:])
    client.import_revisions("old", 0, map(admit, edits[:200]))
    totals = eventually(lambda: client.finish_import("old", ["enwiki"]).totals)
    whole, groups = list(client.alerts()), list(client.groups())
    assert len(whole) == totals.edit_alerts + totals.user_alerts + sum(group.alert for group in groups)
    assert len(groups) == totals.groups

    monkeypatch.setattr(client_module, "_PAGE_SIZE", 7)
    assert list(client.alerts()) == sorted(whole, key=lambda a: (a.timestamp, a.id), reverse=True)
    assert list(client.alerts(order=AlertOrder.RISKIEST)) == sorted(
        whole, key=lambda a: (a.score, a.id), reverse=True
    )
    for wanted, matches in [
        (AlertFilter(status=AlertStatus.OPEN), lambda a: a.status == "open"),
        (AlertFilter(kind=AlertKind.USER), lambda a: a.kind == "user"),
        (AlertFilter(user="Troll"), lambda a: "Troll" in (a.group.users if a.group else [a.edit.info.user])),
        (AlertFilter(live_only=True), lambda a: not a.backfill),
    ]:
        assert [] != list(client.alerts(wanted)) == list(filter(matches, whole)) != whole
    assert list(client.alerts(AlertFilter(wiki="dewiki"))) == []
    assert all(alert.backfill == (int(alert.subject) <= 200) for alert in client.alerts(EDITS_ONLY))
    with pytest.raises(grpc.RpcError, match="page token"):
        stub.ListAlerts(gateway_pb2.ListAlertsRequest(page_token="x"))


def test_groups_are_paged_even_when_their_scores_tie(client, monkeypatch):
    client.submit_edits(edit(n, title=f"Page {n // 2}", user=f"U{n:02}", new_text="") for n in range(10, 20))
    eventually(lambda: client.finish_import("none", ["enwiki"]).totals)
    whole = list(client.groups())
    monkeypatch.setattr(client_module, "_PAGE_SIZE", 2)
    assert len(whole) == 5
    assert list(client.groups("enwiki")) == whole


def test_a_watcher_sees_an_alert_raised_once_and_resolved_and_can_resume(client):
    first, vandalism, repair = history(("Ann", PAGE), ("192.0.2.1", VANDALISED), ("Ann", PAGE))
    client.submit_edits([edit(50, title="Before the watch")])
    changes = client.watch_alerts(EDITS_ONLY)
    for batch in ([first, vandalism], [vandalism], [repair], [edit(60, title="Another")]):
        client.submit_edits(batch)
    seen = list(islice(changes, 3))
    assert [(c.alert.subject, c.alert.status, c.new) for c in seen] == [
        ("2", "open", True),
        ("2", "resolved", False),
        ("60", "open", True),
    ]
    assert list(islice(client.watch_alerts(EDITS_ONLY, seen[0].cursor), 2)) == seen[1:]
    assert next(client.watch_alerts(cursor="0")).alert.subject == "50"


def test_an_alert_on_what_turns_out_to_be_a_repair_is_withdrawn(client):
    first, removal, repair = history(("Ann", VANDALISED), ("Ben", PAGE), ("192.0.2.1", VANDALISED))
    assert client.submit_edits([repair])[0].report.alert
    client.submit_edits([first, removal])
    assert "3" not in [alert.subject for alert in client.alerts()]
    withdrawn = client.alerts(AlertFilter(status=AlertStatus.WITHDRAWN))
    assert {alert.subject for alert in withdrawn} == {"3", "192.0.2.1"}


def test_a_watcher_outlives_a_restart_and_misses_nothing(database_url):
    settings = Settings(
        database_url=database_url, gateway_address=f"127.0.0.1:{free_ports(1)[0]}", metrics_port=0
    )
    with Client(settings.gateway_address) as watcher:
        with all_services(settings):
            changes = watcher.watch_alerts(EDITS_ONLY)
            watcher.submit_edits([edit(1)])
            assert next(changes).alert.subject == "1"
        with pytest.raises(UnavailableError):
            watcher.edit("enwiki", 1)
        with all_services(settings), Client(settings.gateway_address) as submitter:
            submitter.submit_edits([edit(2, title="Another", timestamp=START + timedelta(days=1))])
            assert next(changes).alert.subject == "2"


def test_a_second_platform_cannot_take_the_same_port(platform, database_url):
    settings = Settings(database_url=database_url, gateway_address=platform.address)
    with pytest.raises(SetupError, match="is it in use"), all_services(settings):
        pass


def test_a_watcher_is_woken_by_each_commit_and_not_only_by_its_clock(client, database_url, monkeypatch):
    monkeypatch.setattr("vandalwatch.gateway.feed._POLL_S", 3600)
    changes = client.watch_alerts(AlertFilter(kind=AlertKind.EDIT))
    for number in (1, 2, 3):
        client.submit_edits([edit(number, title=f"Page {number}")])
        assert next(changes).alert.subject == str(number)
        with psycopg.connect(database_url) as connection:
            connection.execute(
                "select pg_terminate_backend(pid) from pg_stat_activity "
                "where datname = current_database() and query like 'listen%'"
            )


def test_the_client_refuses_arguments_of_the_wrong_kind_and_takes_a_cursor_as_a_number(client):
    for wrong in ("enwiki", {"wiki": "enwiki"}, AlertFilter(kind="edits")):
        with pytest.raises(InvalidInputError, match="is no valid AlertFilter"):
            next(client.alerts(wrong))
    results = client.submit_edits([{"new_text": "a"}, edit(1, timestamp="2024-01-01"), edit(2)])
    assert ["is no valid Edit" in result.error for result in results] == [True, True, False]
    assert next(client.watch_alerts(cursor=0)).alert.subject == "2"
