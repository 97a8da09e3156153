from dataclasses import replace
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.inputs import START, edit, history
from vandalwatch.domain.records import EditRecord
from vandalwatch.domain.users import EventKind
from vandalwatch.domain.verdicts import NO_TEXT, Verdict
from vandalwatch.ingestion.admission import admit
from vandalwatch.ingestion.reverts import REACH, with_reverts


def records(edits):
    return [EditRecord.of(admit(one), NO_TEXT) for one in edits]


def settled(texts):
    return with_reverts(records(history(*((f"user{i}", text) for i, text in enumerate(texts)))))


def reverted_by(texts):
    return {r.info.rev_id: r.found_revert.rev_id for r in settled(texts) if r.found_revert}


@pytest.mark.parametrize(("distance", "found"), [(1, True), (15, True), (16, False)])
def test_a_revert_reaches_back_over_fifteen_revisions(distance, found):
    texts = ["A", *(f"B{i}" for i in range(distance)), "A"]
    assert reverted_by(texts) == (dict.fromkeys(range(2, distance + 2), distance + 2) if found else {})


def test_an_edit_that_changes_nothing_neither_reverts_nor_is_reverted():
    assert reverted_by("ABBA") == {2: 4}
    assert reverted_by("ABB") == {}
    assert reverted_by("ABAA") == {2: 3}


def test_hidden_texts_match_nothing_but_can_be_reverted():
    assert reverted_by([None, "B", None]) == {}
    assert reverted_by(["A", None, "A"]) == {2: 3}


def test_a_second_blanking_does_not_revert_the_work_since_the_first():
    assert reverted_by(["A", "", "B", "C", ""]) == {}
    assert reverted_by(["A", ""]) == {}


def test_in_an_edit_war_only_those_who_restore_the_standing_text_repair():
    assert reverted_by("ABABA") == {2: 3, 3: 4, 4: 5}
    assert [record.repair for record in settled("ABABA")] == [False, False, True, False, True]


def test_a_revert_that_goes_further_back_is_not_held_against_an_earlier_one():
    assert reverted_by("ABCBA") == {2: 5, 3: 4}
    assert not settled("ABCBAB")[-1].repair


def test_a_revert_is_found_without_the_revision_that_it_restores():
    vandalism, repair = with_reverts(records(history(("Ann", "A"), ("Imp", "B"), ("Ann", "A"))[1:]))
    assert (vandalism.found_revert.rev_id, repair.repair) == (3, True)


def test_excerpts_are_never_taken_for_reverts():
    edits = history(("Ann", "A"), ("Imp", "B"), ("Ann", "A"), excerpt=True)
    assert not any(record.found_revert for record in with_reverts(records(edits)))


@pytest.mark.parametrize(("reverter", "kinds"), [("Ann", ["edit", "revert"]), ("Imp", ["edit"])])
def test_a_self_revert_is_not_held_against_its_author(reverter, kinds):
    record = with_reverts(records(history(("Ann", "A"), ("Imp", "B"), (reverter, "A"))))[1]
    assert record.revert.user == reverter
    assert [event.kind for event in record.events()] == kinds


def test_a_stated_revert_is_an_event_at_its_own_time():
    (record,) = records([edit(1, reverted_at=START + timedelta(minutes=3))])
    event = record.events()[1]
    assert (event.kind, event.timestamp, event.delay_s) == (
        EventKind.REVERT,
        START + timedelta(minutes=3),
        120,
    )


def test_a_repeat_fills_in_and_never_overwrites():
    (bare,) = records([edit(user=None, comment="first", new_text=None)])
    full = replace(records([edit(comment="second")])[0], verdict=Verdict(edit_score=0.25))
    merged = bare.filled_from(full)
    assert (merged.info.user, merged.info.comment, merged.sha1) == ("192.0.2.1", "first", full.sha1)
    assert merged.filled_from(replace(full, verdict=Verdict(edit_score=0.75))).verdict.edit_score == 0.25


@given(texts=st.lists(st.sampled_from("ABCDEFGHIJKLMNOP"), min_size=90, max_size=120), data=st.data())
def test_a_revision_bears_on_none_beyond_its_reach(texts, data):
    whole = settled(texts)
    gap = data.draw(st.integers(0, len(texts) - 1))
    for position, record in enumerate(with_reverts(whole[:gap] + whole[gap + 1 :])):
        if position < gap - REACH or position >= gap + REACH:
            assert record == whole[record.info.rev_id - 1]
