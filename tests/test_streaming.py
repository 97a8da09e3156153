"""Following Wikimedia wikis, against a stand-in on loopback."""

import gzip
import json
import time
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest

from support.following import following, stored_diffs, tables_holding
from support.inputs import INSULTS, PAGE, START, VANDALISED, busy_wiki, edit, history, linked
from support.processes import eventually
from support.results import assert_same_results, json_lines
from support.wikimedia import PAGE_CHANGES, TOPICS, VISIBILITY, Answer, Cut, wikimedia
from vandalwatch.client import AlertFilter, AlertKind, NotFoundError
from vandalwatch.ingestion.admission import admit
from vandalwatch.ingestion.live import feed, stream_listener
from vandalwatch.offline import score_revisions
from vandalwatch.store import refetches

DAY_S = 86_400


@pytest.fixture
def outside():
    with wikimedia() as started:
        yield started


@pytest.fixture
def en(outside):
    return outside.wiki("enwiki")


@pytest.fixture
def follow(outside, database_url):
    @contextmanager
    def started(*wikis, **settings):
        with following(database_url, *wikis or ["enwiki"], **outside.settings | settings) as client:
            yield client

    return started


def pages(count, **fields):
    return linked(edit(n, title=f"Page {n}", old_text="", **fields) for n in range(1, count + 1))


def test_one_connection_serves_two_wikis_each_at_its_own_host(outside, en, follow, database_url, bundles):
    be, other = outside.wiki("be_x_oldwiki", "be-tarask", "be-tarask"), outside.wiki("dewiki")
    edits = linked(busy_wiki(1, 200))
    outside.publish(
        PAGE_CHANGES, {"meta": {"domain": "canary"}, "wiki_id": "enwiki", "page_change_kind": "edit"}
    )
    for one in edits:
        outside.announce(en, one)
        outside.announce(other, one)
    outside.announce(be, pages(1)[0])
    with follow("enwiki", "be_x_oldwiki") as client:
        assert client.await_edit("be_x_oldwiki", 1).info.lang == "be-tarask"
        client.await_edit("enwiki", edits[-1].rev_id)
        eventually(lambda: client.finish_import("none", ["enwiki"]).totals)
        assert_same_results(client, database_url, score_revisions(map(admit, edits), bundles), "enwiki")
        assert client.user("TidyBot").editor.edit_count == 3
        assert client.metric("source_items_skipped_total") == 0
    assert (len(outside.asked("stream")), outside.asked("dewiki")) == (1, [])
    assert {request.headers["User-Agent"] for request in outside.requests} == {
        "Vandalwatch/0.1.0 (tests@example.org)"
    }
    fetches = [request.fields for request in outside.asked("enwiki") if "revids" in request.fields]
    assert len(fetches) <= 10
    assert {(each["maxlag"], each["formatversion"], each["rvslots"]) for each in fetches} == {
        ("5", "2", "main")
    }


def test_a_missing_contact_is_explained_before_any_request(outside, en, cli, monkeypatch, tmp_path):
    monkeypatch.setattr("vandalwatch.cli.commands.run.Stop", object)
    for name in ("stream_url", "wikimedia_api"):
        monkeypatch.setenv(f"VANDALWATCH_{name.upper()}", outside.settings[name])
    monkeypatch.setenv("VANDALWATCH_DATA_DIR", str(tmp_path))
    status, _, err = cli("run", "enwiki")
    assert (status, outside.requests) == (1, [])
    assert "set VANDALWATCH_CONTACT to your e-mail" in err


def test_a_wiki_that_does_not_exist_or_is_private_holds_up_no_other(outside, en, follow):
    outside.announce(en, pages(1)[0])
    with follow("enwiki", "officewiki", "xxwiki") as client:
        client.await_edit("enwiki", 1)
        client.await_source(lambda state: state.problem, 2)
        assert [(state.active, state.problem) for state in client.sources()] == [
            (True, ""),
            (True, "Wikimedia has no public wiki officewiki"),
            (True, "Wikimedia has no public wiki xxwiki"),
        ]


def test_no_event_is_lost_however_connections_end(outside, en, follow, monkeypatch):
    """The cuts fall inside events and characters. Times tie, go back, and pass to a topic that was idle."""
    monkeypatch.setattr(stream_listener, "STALL_S", 0.3)
    monkeypatch.setattr(stream_listener, "_TICK_S", 0.01)
    monkeypatch.setattr(stream_listener, "_LONGEST_PAUSE_S", 0.05)
    now, edits = time.time(), pages(60, comment="Ж🙂" * 100)
    for number, one in enumerate(edits):
        at = now - 50 + number // 3 - 2 * (number % 7 == 0)
        outside.announce(en, one, at=at, site="eqiad" if number < 40 else "codfw")
    outside.events.insert(30, (TOPICS[0], int(now - 45) * 1000, '{"meta": {"domain": "en.wikip'))
    outside.script += [
        *(Cut(size) for size in range(7001, 7007)),
        Answer(429, "Too many connections", [("Retry-After", "0.4")]),
        Cut(0, b'event: error\ndata: {"message": "the broker is away"}\n\n', hang=True),
        Cut(20_000, hang=True),
        Answer(503),
        Answer(200, "<html>", [("Content-Type", "text/html")]),
        *(Cut(size) for size in range(9000, 40_000, 1777)),
    ]
    with follow(follow_from=datetime.fromtimestamp(now - 100, UTC)) as client:
        assert [client.await_edit("enwiki", one.rev_id).info.comment for one in edits] == ["Ж🙂" * 100] * 60
        client.await_source(lambda state: not state.problem)
        assert client.metric("edits_stored_total", wiki="enwiki", origin="live") == 60
        assert client.metric("source_errors_total", source="enwiki") >= 3
        assert client.metric("source_items_skipped_total") >= 1
    throttled, next_one = outside.asked("stream")[6:8]
    assert next_one.at - throttled.at >= 0.4
    assert "offset" not in next_one.headers["Last-Event-ID"]


def test_a_restart_resumes_every_topic_and_each_wiki_from_its_own_place(outside, en, follow):
    de, (first, second, third), now = outside.wiki("dewiki"), pages(3), time.time()
    outside.announce(en, first, at=now - 3 * DAY_S)
    with follow(follow_from=datetime.fromtimestamp(now - 4 * DAY_S, UTC)) as client:
        client.await_edit("enwiki", 1)
        client.await_source(lambda state: state.position.timestamp() > now - 3.1 * DAY_S)
    outside.announce(en, second, at=now - 3 * DAY_S)
    outside.announce(en, third, at=now - 2 * DAY_S, site="codfw")
    outside.log(en, "block", "block", third.timestamp, "User:192.0.2.1", {}, at=now - 3.5 * DAY_S)
    outside.announce(de, first, at=now - DAY_S)
    outside.announce(de, second)
    with follow("dewiki") as client:
        client.await_edit("dewiki", 2)
    with follow("enwiki", "dewiki") as client:
        assert all(client.await_edit("enwiki", rev_id, lambda it: it.blocked_at) for rev_id in (1, 2, 3))
        with pytest.raises(NotFoundError):
            client.edit("dewiki", 1)
        assert [state.gap_end for state in client.sources()] == [None, None]


def test_lag_and_a_gap_are_told_and_what_the_stream_still_has_is_recovered(
    outside, en, follow, caplog, cli, monkeypatch
):
    caplog.set_level("WARNING")
    start, edits = datetime.now(UTC) - timedelta(days=9), pages(3)
    outside.announce(en, edits[0], at=time.time() - 8 * DAY_S)
    outside.announce(en, edits[1], at=time.time() - 6 * DAY_S)
    with follow(follow_from=start) as client:
        client.await_edit("enwiki", 2)
        state = client.await_source(lambda state: state.gap_end)
        assert (state.gap_start, (state.gap_end - start).days) == (start, 2)
        assert client.metric("source_gaps_total", source="enwiki") == 1
        eventually(lambda: 6 * DAY_S < client.metric("source_lag_seconds", source="enwiki") < 6.1 * DAY_S)
        monkeypatch.setenv("VANDALWATCH_GATEWAY_ADDRESS", client.address)
        assert "following; gap from" in cli("sources").out
        assert json_lines(cli("sources", "--json").out)[0]["wiki"] == "enwiki"
        outside.announce(en, edits[2])
        eventually(lambda: "caught up with the wiki" in caplog.text)
    assert "behind the wiki" in caplog.text
    assert "a gap cannot be recovered" in caplog.text


@pytest.mark.parametrize(
    "refusal",
    [
        Answer(429, "Slow down", [("Retry-After", "1.5")]),
        Answer(503, "", [("Retry-After", "1.5")]),
        Answer(200, '{"error": {"code": "maxlag", "lag": 7}}', [("Retry-After", "1.5")]),
    ],
)
def test_a_wiki_that_asks_us_to_wait_is_left_alone_and_loses_no_edit(outside, en, follow, refusal):
    en.script.append(refusal)
    for one in pages(3):
        outside.announce(en, one)
    with follow() as client:
        assert all(client.await_edit("enwiki", rev_id).alert for rev_id in (1, 2, 3))
        client.await_source(lambda state: (state.waiting, state.problem) == (0, ""))
    refused, next_one, *_ = outside.asked("enwiki")
    assert next_one.at - refused.at >= 1.5


def test_a_wiki_that_has_just_asked_us_to_wait_is_not_rechecked(outside, en, follow, monkeypatch):
    monkeypatch.setattr(feed, "RECHECK_PAUSE_S", 0)
    en.outage = Answer(503, "", [("Retry-After", "1.5")])
    outside.announce(en, edit(1, page_id=1, timestamp=datetime.now(UTC)))
    with follow():
        eventually(lambda: len(outside.asked("enwiki")) >= 3)
    assert all(later.at - earlier.at >= 1.5 for earlier, later in pairwise(outside.asked("enwiki")))


def test_requests_to_all_wikis_together_keep_to_the_rate(outside, en, follow):
    de = outside.wiki("dewiki")
    for wiki in (en, de):
        outside.announce(wiki, pages(1)[0])
    began = time.monotonic()
    with follow("enwiki", "dewiki", requests_per_minute=200) as client:
        assert all(client.await_edit(wiki.name, 1) for wiki in (en, de))
    times = [request.at for request in outside.requests if request.host != "stream"]
    assert len(times) == 5
    assert all(at - began >= 0.3 * number for number, at in enumerate(times))


@pytest.mark.parametrize(
    ("outage", "problem"),
    [
        (Answer(500, "Down"), "answers 500"),
        (Answer(200, '{"error": {"code": "readapidenied"}}'), "is private"),
        (None, "answers 500"),
    ],
)
def test_a_wiki_whose_api_fails_holds_up_no_other_and_catches_up(
    outside, en, follow, outage, problem, monkeypatch
):
    de, edits = outside.wiki("dewiki"), pages(60)
    de.outage, de.fatal = outage, set(range(1, 61))
    outside.announce(de, replace(edits[0], user="Admin", new_text=INSULTS[0]), groups=["sysop"])
    for one in edits[1:]:
        outside.announce(de, one)
    outside.announce(en, edits[0])
    start = stream_listener.Listener.__init__

    def start_with_all_queued(listener, *arguments):
        """The limit on failed requests is for one batch."""
        start(listener, *arguments)
        eventually(lambda: listener._queue.qsize() == len(edits) + 1)

    with monkeypatch.context() as patch:
        patch.setattr(stream_listener.Listener, "__init__", start_with_all_queued)
        with follow("dewiki", "enwiki") as client:
            client.await_edit("enwiki", 1)
            state = client.await_source(lambda state: state.problem and state.waiting == 60)
    assert (state.position <= edits[-1].timestamp, problem in state.problem) == (True, True)
    assert [request.host for request in outside.requests].index("enwiki") < 20
    de.outage, de.fatal = None, set()
    with follow("dewiki", "enwiki") as client:
        assert all(client.await_edit("dewiki", one.rev_id).verdict.flagged for one in edits)
        assert [client.edit("dewiki", rev_id).alert for rev_id in (1, 2)] == [False, True]


def test_a_revision_that_cannot_be_had_fails_alone(outside, en, follow):
    edits = pages(9)
    edits[1] = replace(edits[1], new_text="a" * 8_500_000)
    edits[4:6] = (replace(one, new_text=PAGE * 15_000) for one in edits[4:6])
    en.fatal, en.unreadable = {3}, {4}
    for one in edits:
        outside.announce(en, one, revision={"rev_size": 1})
    outside.announce(en, replace(edits[0], rev_id=10, timestamp=START.replace(year=1960)))
    with follow() as client:
        for rev_id in (1, 5, 6, 7, 8, 9):
            client.await_edit("enwiki", rev_id)
        reasons = [client.edit("enwiki", rev_id).verdict.unscored_reason for rev_id in (2, 3, 4)]
        assert "has no room for it" in reasons[0]
        assert "answers 500" in reasons[1]
        assert "does not have the revision" in reasons[2]
        assert client.metric("source_items_skipped_total") == 1
        en.unreadable.clear()  # It had only just been announced.
        assert client.await_edit("enwiki", 4).alert
        with pytest.raises(NotFoundError, match="not a followed wiki"):
            client.retry_edits("dewiki")


def test_an_edit_that_was_given_up_is_scored_after_the_retry_command(outside, en, follow, cli, monkeypatch):
    monkeypatch.setattr(refetches, "_ATTEMPTS", 1)
    en.fatal = {1}
    for one in pages(2):
        outside.announce(en, one)
    with follow() as client:
        client.await_edit("enwiki", 2)
        outside.announce(en, pages(3)[2])  # Once it is stored, the first two are dealt with.
        client.await_edit("enwiki", 3)
        en.fatal = set()
        assert (client.sources()[0].waiting, client.edit("enwiki", 1).verdict.edit_score) == (0, None)
        monkeypatch.setenv("VANDALWATCH_GATEWAY_ADDRESS", client.address)
        assert json_lines(cli("retry", "enwiki", "--json").out)[0]["queued"] == 1
        assert client.await_edit("enwiki", 1).alert


def test_a_large_event_is_read_past(outside, en, follow):
    outside.publish(PAGE_CHANGES, {"wiki_id": "dewiki", "comment": "a" * 5_000_000})
    outside.announce(en, pages(1)[0])
    with follow() as client:
        assert client.await_edit("enwiki", 1).alert


def test_a_redirect_is_not_followed(outside, en, follow):
    elsewhere = outside.wiki("elsewhere")
    en.outage = Answer(302, "", [("Location", outside.api(elsewhere))])
    outside.announce(en, pages(1)[0])
    with follow() as client:
        assert outside.api(elsewhere) in client.await_source(lambda state: state.problem).problem
    assert outside.asked("elsewhere") == []


def test_reverts_blocks_moves_deletions_and_hidings_come_through(outside, en, follow, database_url):
    temporary, repaired = "~2026-12345-67", PAGE.replace("stone", "granite")
    first, vandalism, kept, undo = linked(
        history(
            ("Ann", PAGE),
            (temporary, VANDALISED),
            ("Ben", VANDALISED.replace("stone", "granite")),
            ("Ann", repaired),
        )
    )
    spam, secret, nameless = (
        edit(n, title=title, page_id=n, user=user, old_text="", new_text=text)
        for n, title, user, text in [
            (5, "Spam", "Imp", INSULTS[0]),
            (6, "Libel of Jo", "Doxer", INSULTS[1]),
            (7, "Ferry", "Withheld", PAGE),
        ]
    )
    later = START + timedelta(hours=1)
    for one in (first, vandalism, kept, spam, secret):
        outside.announce(en, one)
    outside.announce(en, nameless, revision={"editor": {}})
    outside.announce(en, replace(kept, title="Pellam Crossing", rev_id=50), "move")
    undoes = {"method": "undo", "is_exact": False, "rev_reverted_oldest_id": 2, "rev_reverted_newest_id": 2}
    outside.announce(en, replace(undo, title="Pellam Crossing"), revision={"revert": undoes})
    with follow() as client:
        report = client.await_edit("enwiki", 2, lambda report: report.revert and report.moved_to)
        assert (report.revert.rev_id, report.moved_to, client.edit("enwiki", 3).revert) == (
            4,
            "Pellam Crossing",
            None,
        )
        assert (client.edit("enwiki", 7).info.user, client.user(temporary).account) == (None, "temporary")

        outside.log(
            en, "block", "block", later, f"Участник:{temporary}", {"duration": "1 week", "sitewide": True}
        )
        outside.log(en, "block", "block", later, "User:Imp", {"duration": "1 week", "sitewide": False})
        outside.log(en, "block", "unblock", later, "User:Ben", [])
        outside.announce(en, replace(spam, timestamp=later), "delete")
        gone = dict.fromkeys(("is_content_visible", "is_editor_visible", "is_comment_visible"), False)
        event = {"wiki_id": "enwiki", "page_change_kind": "delete", "dt": later.isoformat()}
        revision = {"rev_id": 6, "rev_dt": later.isoformat(), **gone}
        outside.publish(
            PAGE_CHANGES, event | {"page": {"page_id": 6, "page_title": "x"}, "revision": revision}
        )
        shown = {"text": False, "user": True, "comment": True}
        outside.publish(VISIBILITY, {"database": "enwiki", "rev_id": 2, "visibility": shown})
        client.await_edit("enwiki", 2, lambda report: report.text_hidden)
        assert client.await_edit("enwiki", 5, lambda report: report.deleted_at).info.user == "Imp"
        eventually(lambda: not tables_holding(database_url, "Doxer"))
        assert tables_holding(database_url, "Libel") == tables_holding(database_url, "Withheld") == set()
        assert stored_diffs(database_url) == {1, 4, 7}
        assert client.user(temporary).blocks[0].until == later + timedelta(weeks=1)
        users = client.alerts(AlertFilter(kind=AlertKind.USER))
        assert {alert.subject: alert.status for alert in users} == {temporary: "resolved", "Imp": "open"}


def test_captured_streams_are_read_to_their_ends(outside, follow, data, database_url):
    """One has a broken event, and ends in the middle of another."""
    names = ("enwiki", "ruwiki", "metawiki", "commonswiki", "testwikidatawiki")
    for name in names:
        outside.wiki(name)
    for path in sorted((data / "events").glob("*.sse.gz")):
        outside.script.append(Cut(0, gzip.decompress(path.read_bytes())))
    outside.script.append(Cut(0, (data / "events/retyped/page-change-2026.sse").read_bytes()))
    samples = [json.loads(path.read_text()) for path in sorted((data / "events/page-change").glob("*.json"))]
    for event in samples:
        outside.publish(PAGE_CHANGES, event | {"meta": {}})
    outside.announce(outside.wikis["enwiki"], pages(1)[0])
    with follow(*names) as client:
        client.await_edit("enwiki", 1)
        assert client.metric("source_items_skipped_total") == 1
        announced = client.edit("metawiki", 31091488).info
        assert (announced.title, announced.parent_id) == ("Steward requests/Miscellaneous", 31091436)
    assert tables_holding(database_url, "anonblock") == {"blocks"}
    for hiding in ("metawiki,18480333,t,t,f", "ruwiki,139930564,f,f,t", "testwikidatawiki,686140,f,f,t"):
        assert tables_holding(database_url, hiding) == {"hidings"}
    assert tables_holding(database_url, "File:Jacobaea vulgaris") == {"pages"}
