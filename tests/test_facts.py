"""Blocks, hidings, moves and deletions, however they arrive."""

import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from support.following import stored_diffs, tables_holding
from support.inputs import INSULTS, PAGE, START, VANDALISED, busy_wiki, edit, history, linked, write_export
from support.processes import eventually
from support.results import differences, results, snapshot
from vandalwatch.client import (
    AlertFilter,
    AlertKind,
    Block,
    BlockAction,
    Facts,
    Hidden,
    Hiding,
    InvalidInputError,
    PageAction,
    PageEvent,
)
from vandalwatch.domain.edits import Undone
from vandalwatch.ingestion.admission import admit
from vandalwatch.ingestion.live.log_entries import end_of_block
from vandalwatch.ingestion.recording import record_facts

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
EVERYTHING = Hidden(text=True, user=True, comment=True)


def settle(client, wiki="enwiki"):
    eventually(lambda: client.finish_import("feed", [wiki]).totals)


def statuses(client, kind):
    alerts = client.alerts(AlertFilter(kind=kind))
    return sorted((alert.subject, alert.episode, alert.status.value) for alert in alerts)


def vandalism(rev_id, user, when):
    return edit(rev_id, title=f"Page {rev_id}", user=user, timestamp=when, new_text=f"{PAGE} {INSULTS[0]}")


def block(client, target, when, until=None, action=BlockAction.BLOCK):
    client.submit_facts(Facts("enwiki", blocks=(Block(target, action, when, until),)))


def eventful_wiki(seed):
    rng, edits = random.Random(seed), linked(busy_wiki(seed, 160))
    moved, deleted = rng.choice(edits), rng.choice(edits[:60])
    items = [
        PageEvent(moved.page_id, PageAction.MOVE, moved.timestamp, "Moved"),
        PageEvent(deleted.page_id, rng.choice([PageAction.DELETE, PageAction.SUPPRESS]), deleted.timestamp),
    ]
    for one in edits:
        if one.page_id == moved.page_id and one.rev_id > moved.rev_id:
            one = replace(one, title="Moved")
        undone = max(one.rev_id - rng.randint(1, 9), 1)
        undoes = Undone(undone, undone) if rng.random() < 0.05 else None
        items.append(replace(admit(one), undoes=undoes, trusted=one.user == "Imp" and one.rev_id % 2 == 0))
        if rng.random() < 0.12:
            items.append(Hiding(one.rev_id, Hidden(*(rng.random() < 0.5 for _ in range(3)))))
        if rng.random() < 0.1:
            target = rng.choice(["Troll", "Imp", "192.0.2.9", "198.51.100.0/25"])
            action = rng.choice([*BlockAction, BlockAction.BLOCK])
            items.append(Block(target, action, one.timestamp, one.timestamp + HOUR / 6, "", one.rev_id))
    return items


def feed(client, wiki, items):
    def only(kind):
        return tuple(item for item in items if isinstance(item, kind))

    revisions = [replace(each, info=replace(each.info, wiki=wiki)) for each in items if hasattr(each, "info")]
    client.import_revisions("feed", 0, revisions)
    client.submit_facts(Facts(wiki, only(Hiding), only(Block), only(PageEvent)))


@pytest.mark.parametrize("seed", range(6))
def test_edits_and_facts_give_the_same_results_in_any_order(client, database_url, seed):
    items, rng = eventful_wiki(seed), random.Random(seed)
    feed(client, "orderly", items)
    settle(client, "orderly")
    shuffled = rng.sample(items + items[::3], len(items + items[::3]))
    while shuffled:
        size = rng.randint(1, 25)
        feed(client, "shuffled", shuffled[:size])
        del shuffled[:size]
        if rng.random() < 0.4:
            settle(client, "shuffled")
    settle(client, "shuffled")
    orderly = results(database_url, "orderly")
    assert differences(orderly, results(database_url, "shuffled")) == []
    assert any("'resolved'" in key for key in orderly["alerts"])

    before = snapshot(database_url)
    feed(client, "orderly", items)
    assert {table for table, rows in snapshot(database_url).items() if rows != before[table]} <= {
        "sources",
        "pages",
    }


def test_a_block_resolves_what_came_before_it_and_a_return_is_a_new_alert(client):
    client.submit_edits([vandalism(n, "Troll", START + n * HOUR / 60) for n in (1, 2, 3)])
    block(client, "Troll", START + HOUR, START + DAY, BlockAction.PARTIAL)
    assert statuses(client, AlertKind.USER) == [("Troll", 1, "open")]
    block(client, "Troll", START + 2 * HOUR, START + DAY)
    assert {status for *_, status in statuses(client, None)} == {"resolved"}

    late_revert = replace(vandalism(3, "Troll", START + HOUR / 20), reverted_at=START + 2 * DAY)
    client.submit_edits([late_revert, vandalism(4, "Troll", START + 3 * HOUR)])  # As on their talk page.
    assert statuses(client, AlertKind.USER) == [("Troll", 1, "resolved")]
    assert ("4", 1, "open") in statuses(client, AlertKind.EDIT)

    client.submit_edits([vandalism(5, "Troll", START + 3 * DAY)])
    assert statuses(client, AlertKind.USER) == [("Troll", 1, "resolved"), ("Troll", 2, "open")]
    block(client, "Troll", START + 4 * DAY)
    block(client, "Troll", START + 5 * DAY, action=BlockAction.UNBLOCK)
    client.submit_edits([vandalism(6, "Troll", START + 6 * DAY)])
    assert [status for *_, status in statuses(client, AlertKind.USER)] == ["resolved", "resolved", "open"]


def test_a_range_block_answers_only_the_recent_edits_of_its_addresses(client):
    users = ["192.0.2.0", "192.0.2.255", "192.0.3.0", "2001:DB8:0:0:0:0:0:1", "192.0.2.xxx", "192.0.2.7"]
    client.submit_edits(
        vandalism(n, user, START + 30 * DAY * (n < 6)) for n, user in enumerate(users, start=1)
    )
    for target in ("192.0.2.0/24", "2001:db8::/64", "999.0.2.0/24"):
        block(client, target, START + 31 * DAY)
    assert [
        subject for subject, _, status in statuses(client, AlertKind.EDIT) if status == "resolved"
    ] == list("124")


def test_a_group_is_resolved_when_all_are_blocked_and_forgets_what_is_hidden(client, database_url):
    names = ["Gravy King", "Gravy Queen", "Gravy Prince"]
    words = "poop zanzibar quibble hahaha"
    client.submit_edits(
        edit(n, title=f"Page {n // 3}", user=names[n % 3], new_text=f"{PAGE} {words}") for n in range(3, 12)
    )
    for name, status in zip(names, ["open", "open", "resolved"], strict=True):
        block(client, name, START + DAY)
        settle(client)
        assert [alert.status for alert in client.alerts(AlertFilter(kind=AlertKind.GROUP))] == [status]
    assert tables_holding(database_url, "hahaha") == {"diffs", "groups"}

    client.submit_facts(Facts("enwiki", tuple(Hiding(n, Hidden(text=True)) for n in range(3, 12))))
    settle(client)
    assert tables_holding(database_url, "hahaha") == set()
    client.submit_facts(Facts("enwiki", tuple(Hiding(n, EVERYTHING) for n in range(3, 12))))
    settle(client)
    assert eventually(lambda: not tables_holding(database_url, "Gravy"))


def test_hiding_a_name_leaves_the_user_as_if_that_edit_were_not_theirs(client):
    edits = [vandalism(n, "Troll", START + n * HOUR) for n in (1, 2, 3)]
    client.submit_edits([*edits, *(replace(one, wiki="otherwiki", lang="en") for one in edits[1:])])
    client.submit_facts(Facts("enwiki", (Hiding(1, Hidden(user=True)),)))
    hidden, never = (client.user("Troll", wiki) for wiki in ("enwiki", "otherwiki"))
    assert [each.user_score for each in hidden.events] == pytest.approx(
        [each.user_score for each in never.events]
    )
    assert {alert.edit.info.rev_id for alert in client.alerts(AlertFilter(wiki="enwiki", user="Troll"))} == {
        2,
        3,
    }


@pytest.mark.parametrize("link", [linked, list])
def test_hidden_text_goes_from_the_childs_diff_and_a_repeat_brings_nothing_back(client, database_url, link):
    edits = link(
        history(("Ann", PAGE), ("Troll", VANDALISED), ("Ben", PAGE), ("Ann", f"{PAGE} It is narrow."))
    )
    client.submit_edits(edits)
    assert "idiot" in client.edit("enwiki", 3).verdict.removed_text
    score = client.edit("enwiki", 2).verdict.edit_score
    client.submit_facts(Facts("enwiki", (Hiding(2, EVERYTHING),)))
    reports = [result.report for result in client.submit_edits(edits)]
    assert [report.text_hidden for report in reports] == [False, True, True, False]
    assert (reports[1].verdict.edit_score, reports[1].revert.rev_id) == (score, 3)
    assert tables_holding(database_url, "idiot") == tables_holding(database_url, "Troll") == set()
    assert stored_diffs(database_url) == {1, 4}


@pytest.mark.parametrize(
    "facts",
    [
        Facts("enwiki", page_events=(PageEvent(1, PageAction.DELETE, START + DAY),)),
        Facts("enwiki", tuple(Hiding(n, Hidden(text=True, comment=True)) for n in range(1, 6))),
    ],
)
def test_purging_texts_changes_no_revert_and_no_score(client, database_url, facts):
    client.submit_edits(linked(history(("Ann", VANDALISED), *[("Sly", PAGE), ("Ann", VANDALISED)] * 2)))
    before = results(database_url, "enwiki")
    client.submit_facts(facts)
    after = results(database_url, "enwiki")
    assert (after["events"], after["users"]) == (before["events"], before["users"])
    assert (client.user("Sly").reverted_edits, stored_diffs(database_url)) == (2, set())


def test_hiding_a_name_reopens_no_alert_and_a_hidden_reason_never_comes_back(client, database_url):
    client.submit_edits([vandalism(1, "Rude Name", START)])
    client.submit_facts(Facts("enwiki", hidden_log_ids=(7,)))
    client.submit_facts(
        Facts("enwiki", blocks=(Block("Rude Name", BlockAction.BLOCK, START, None, "Libel", 7),))
    )
    client.submit_facts(Facts("enwiki", hidden_names=("Rude Name",)))
    assert statuses(client, None) == [("1", 1, "resolved")]
    assert tables_holding(database_url, "Rude Name") == tables_holding(database_url, "Libel") == set()


def test_a_newer_export_that_hides_a_revision_purges_it(client, cli, database_url, tmp_path):
    export = write_export(tmp_path / "old.xml", history(("Ann", PAGE), ("Troll", VANDALISED), ("Ben", PAGE)))
    newer = export.read_text().replace(f"<text>{VANDALISED}</text>", '<text deleted="deleted"/>')
    (tmp_path / "new.xml").write_text(newer)
    for name, left in (("old.xml", {"diffs"}), ("new.xml", set())):
        assert cli("import", tmp_path / name).status == 0
        assert tables_holding(database_url, "idiot") == left


def test_facts_that_a_crash_left_half_done_are_swept_up(client, database):
    client.submit_edits([edit()])
    with database.transaction() as transaction:
        record_facts(transaction, Facts("enwiki", (Hiding(1, EVERYTHING),)))
    assert eventually(lambda: client.edit("enwiki", 1).text_hidden)


def test_an_undo_is_a_repair_unless_it_undoes_a_revert_or_names_no_edit(client):
    texts = [
        VANDALISED,
        PAGE,
        f"A. {PAGE}",
        f"A. {VANDALISED}",
        f"B. {PAGE}",
        f"C. {VANDALISED}",
        f"D. {VANDALISED} lol",
    ]
    undone = {4: 2, 6: 4, 7: 99}
    revisions = [
        replace(admit(one), undoes=Undone(target, target) if (target := undone.get(one.rev_id)) else None)
        for one in linked(history(*((f"192.0.2.{n}", text) for n, text in enumerate(texts))))
    ]
    client.import_revisions("feed", 0, revisions)
    reports = [client.edit("enwiki", n) for n in (4, 6, 7)]
    assert [(report.verdict.flagged, report.alert) for report in reports] == [
        (True, False),
        (True, True),
        (True, True),
    ]
    assert [client.edit("enwiki", n).revert is not None for n in (2, 3)] == [True, False]


@pytest.mark.parametrize(
    ("facts", "message"),
    [
        (Facts(" "), "wiki is empty"),
        (Facts("enwiki", (Hiding(0, EVERYTHING),)), "rev_id is 0"),
        (Facts("enwiki", (Hiding(1, EVERYTHING),) * 1001), "1,001 facts; the limit is 1,000"),
        (Facts("enwiki", blocks=(Block("Troll", None, START),)), "action is empty"),
        (Facts("enwiki", blocks=(Block("Troll", BlockAction.BLOCK, None),)), "timestamp is missing"),
        (Facts("enwiki", page_events=(PageEvent(1, PageAction.MOVE, START),)), "new_title is empty"),
    ],
)
def test_wrong_facts_are_refused(client, facts, message):
    with pytest.raises(InvalidInputError, match=message):
        client.submit_facts(facts)


@pytest.mark.parametrize(
    ("length", "end"),
    [
        ("31 hours", START + 31 * HOUR),
        ("1 week, 2 days", START + 9 * DAY),
        ("6 Months", START.replace(month=11)),
        ("indefinite", None),
        ("2025-01-02T03:04:05Z", datetime(2025, 1, 2, 3, 4, 5, tzinfo=UTC)),
        ("Thu, 02 Jan 2025 03:04:05 GMT", datetime(2025, 1, 2, 3, 4, 5, tzinfo=UTC)),
        ("until the cows come home", START),
        ("99999 years", START),
        ("", START),
    ],
)
def test_a_blocks_length_is_read_as_administrators_write_it(length, end):
    assert end_of_block(START, length) == end
