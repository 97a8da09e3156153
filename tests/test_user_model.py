from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.inputs import START
from support.results import close
from vandalwatch.domain.users import WINDOW_DAYS, WINDOW_EVENTS, EventKind, UserEvent, is_logged_out
from vandalwatch.scoring.model import History, UserModel

GAPS_S = [0, 5, 100, 4000, 86_400, 86_400, 50 * 86_400]


@pytest.fixture(scope="module")
def model(bundles):
    return UserModel(bundles["users"])


@st.composite
def histories(draw):
    gaps = draw(st.sampled_from([GAPS_S, GAPS_S[:4]]))
    step = st.tuples(st.sampled_from(gaps), st.sampled_from(EventKind), st.integers(0, 30))
    events, time = [], START
    for rev_id, (gap_s, kind, page) in enumerate(draw(st.lists(step, min_size=70, max_size=100))):
        time += timedelta(seconds=gap_s)
        events.append(
            UserEvent(time, rev_id, kind, f"Page {page}", page % 4, gap_s if kind == "revert" else 0)
        )
    return events


def scores(model, events):
    return [each.score for each in model.score([History.whole(events)])[0].scores]


def spree(edits, reverted, gap):
    events = []
    for number in range(edits):
        time = START + number * gap
        events.append(UserEvent(time, number, EventKind.EDIT, f"Page {number % 2}", 0))
        if reverted:
            events.append(
                UserEvent(time + timedelta(seconds=15), number, EventKind.REVERT, f"Page {number % 2}", 0, 15)
            )
    return events


@settings(max_examples=25)
@given(events=histories())
def test_each_score_is_a_function_of_its_window_alone(model, events):
    """So nothing later changes it, and nothing older lingers in it."""
    windows = [
        [
            e
            for e in events[: end + 1][-WINDOW_EVENTS:]
            if last.timestamp - e.timestamp <= timedelta(days=WINDOW_DAYS)
        ]
        for end, last in enumerate(events)
    ]
    alone = model.score([History(window, [len(window) - 1]) for window in windows])
    assert scores(model, events) == [close(scored.scores[0].score) for scored in alone]


def test_a_burst_of_reverted_edits_is_flagged_and_the_same_burst_unreverted_is_not(model):
    assert scores(model, spree(4, True, timedelta(minutes=1)))[-1] >= model.threshold
    assert max(scores(model, spree(200, False, timedelta(minutes=1)))) < model.threshold


def test_an_old_offence_is_forgotten(model):
    later = UserEvent(START + timedelta(days=WINDOW_DAYS + 1), 99, EventKind.EDIT, "Page 0", 0)
    assert scores(model, [*spree(4, True, timedelta(minutes=1)), later])[-1] == close(
        scores(model, [later])[0]
    )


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
