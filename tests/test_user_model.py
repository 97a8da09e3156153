from dataclasses import replace
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logit

from support.inputs import START
from support.results import close, roughly
from vandalwatch.domain.users import WINDOW_EVENTS, EventKind, UserEvent, is_logged_out, window_span
from vandalwatch.scoring.model import UserModel
from vandalwatch.scoring.windows import History

GAPS_S = [0, 5, 100, 4000, 86_400, 86_400, 50 * 86_400]
MINUTE = timedelta(minutes=1)
NAMES = st.sampled_from(["Ann", "192.0.2.1"])
SOUND, BLATANT = 0.01, 0.99


@pytest.fixture(scope="module")
def model(bundles):
    return UserModel(bundles["users"])


def edited(number, time, score=None, title=None, **fields):
    title = title or f"Page {number % 2}"
    return UserEvent(time, number, EventKind.EDIT, title, 0, edit_score=score, **fields)


def reverted(edit, delay_s=15):
    time = edit.timestamp + timedelta(seconds=delay_s)
    return [edit, replace(edit, timestamp=time, kind=EventKind.REVERT, delay_s=delay_s)]


def spree(edits, score=None, start=START):
    return [
        event for number in range(edits) for event in reverted(edited(number, start + number * MINUTE, score))
    ]


@st.composite
def histories(draw):
    gaps = st.sampled_from(draw(st.sampled_from([GAPS_S, GAPS_S[:4]])))
    step = st.tuples(gaps, st.none() | gaps, st.integers(0, 30), st.none() | st.floats(0, 1), st.booleans())
    events, time = [], START
    for number, (gap_s, delay_s, page, score, repair) in enumerate(
        draw(st.lists(step, min_size=50, max_size=70))
    ):
        time += timedelta(seconds=gap_s)
        edit = replace(edited(number, time, score, f"Page:{page}", repair=repair), namespace=page % 4)
        events += [edit] if delay_s is None else reverted(edit, delay_s)
    return sorted(events)


def scored(model, events, name="Ann"):
    return model.score([History.whole(name, sorted(events))])[0]


def scores(model, events, name="Ann"):
    return [each.score for each in scored(model, events, name).scores]


@settings(max_examples=25)
@given(name=NAMES, events=histories())
def test_each_score_is_a_function_of_its_window_alone(model, name, events):
    """So removing later events never changes it, and nothing older lingers in it."""
    windows = [
        [e for e in events[: end + 1][-WINDOW_EVENTS:] if last.timestamp - e.timestamp <= window_span(name)]
        for end, last in enumerate(events)
    ]
    alone = model.score([History(name, window, [len(window) - 1]) for window in windows])
    whole = scored(model, events, name)
    assert [each.score for each in whole.scores] == [close(each.scores[0].score) for each in alone]
    assert whole.explanation == roughly(alone[-1].explanation)


@settings(max_examples=25)
@given(name=NAMES, events=histories())
def test_an_explanation_adds_up_to_the_score(model, name, events):
    def unexplained(result):
        return logit(result.scores[-1].score) - sum(each.weight for each in result.explanation)

    result = scored(model, events, name)
    assert unexplained(result) == pytest.approx(unexplained(scored(model, spree(1))), abs=1e-4)
    assert sum(each.attention or 0 for each in result.explanation) == close(1)


def test_an_explanation_names_the_revert_and_the_blatant_edit(model):
    bad, revert = reverted(edited(2, START + MINUTE, BLATANT))
    why = {each.aspect: each for each in scored(model, [edited(1, START, 0.3), bad, revert]).explanation}
    assert (why["edit scores"].events, why["edit scores"].attention) == ((bad,), None)
    assert revert in why["reverts"].events


def test_a_burst_of_reverted_edits_is_flagged_and_the_same_burst_unreverted_is_not(model):
    assert scores(model, spree(4))[-1] >= model.threshold
    assert max(scores(model, [edited(n, START + n * MINUTE) for n in range(200)])) < model.threshold


def test_a_blatant_first_edit_counts_at_once_unless_it_is_a_repair(model):
    sound, unscored, blatant = (scores(model, [edited(1, START, s)])[0] for s in (SOUND, None, BLATANT))
    assert sound < unscored < model.threshold <= blatant
    assert scores(model, [edited(1, START, BLATANT, repair=True)]) == [close(unscored)]


def test_edits_that_look_sound_do_not_excuse_a_user_once_they_are_reverted(model):
    assert scores(model, spree(4, SOUND))[-1] == close(scores(model, spree(4))[-1])


def test_a_patroller_who_edits_fast_and_is_reverted_by_vandals_is_not_flagged(model):
    events = []
    for number in range(200):
        repair = edited(number, START + number * MINUTE / 2, BLATANT, f"Page {number}", repair=True)
        events += reverted(repair, 20) if number % 8 == 7 else [repair]
    assert max(scores(model, events)) < model.threshold


def test_a_bot_whose_old_edits_are_undone_by_the_hundred_is_not_flagged(model):
    edits = [edited(n, START + n * MINUTE, SOUND, f"Page {n}") for n in range(200)]
    assert (
        max(scores(model, [event for edit in edits for event in reverted(edit, 90 * 86_400)]))
        < model.threshold
    )


def test_a_veteran_is_not_flagged_for_one_edit_that_looks_bad_and_is_reverted(model):
    career = [edited(n, START + timedelta(hours=7 * n), SOUND, f"Page {n % 9}") for n in range(40)]
    slip = reverted(edited(40, START + timedelta(days=13), BLATANT))
    assert max(scores(model, career + slip)) < model.threshold


@pytest.mark.parametrize(("name", "days"), [("192.0.2.1", 8), ("Ann", 366)])
def test_an_old_offence_is_forgotten_and_soonest_on_an_address(model, name, days):
    def after(gap_days):
        later = edited(99, START + timedelta(days=gap_days))
        return scores(model, [*spree(4, BLATANT), later], name)[-1]

    assert after(days) == close(scores(model, [edited(99, START)], name)[0])
    assert after(days - 2) > after(days)


@pytest.mark.parametrize(
    ("name", "logged_out"),
    [
        ("192.0.2.1", True),
        ("2001:DB8:0:0:0:0:0:1", True),
        ("~2025-12345-67", True),
        ("Ann", False),
        ("Abe:1", False),
    ],
)
def test_addresses_and_temporary_accounts_are_logged_out(name, logged_out):
    assert is_logged_out(name) is logged_out
