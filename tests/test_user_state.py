"""On PostgreSQL, stepping users' stored states equals running their whole histories at once."""

import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.inputs import START, edit
from support.results import close, roughly
from vandalwatch.domain.records import EditRecord
from vandalwatch.domain.users import WINDOW_EVENTS
from vandalwatch.domain.verdicts import NO_TEXT, Verdict
from vandalwatch.ingestion.admission import admit
from vandalwatch.ingestion.recording import Judged, record
from vandalwatch.offline import score_users
from vandalwatch.runtime.metrics import Metrics
from vandalwatch.scoring import scorer
from vandalwatch.scoring.model import UserModel
from vandalwatch.store import users
from vandalwatch.store.shelf import Shelf

GAPS_S = st.sampled_from([0, 5, 100, 4000, 3 * 86_400, 100 * 86_400])
STEPS = st.tuples(
    st.sampled_from(["Ann", "Ann", "192.0.2.1"]), GAPS_S, st.none() | GAPS_S, st.none() | st.floats(0, 1)
)


def records_of(steps, wiki):
    time = START
    for number, (user, gap_s, delay_s, score) in enumerate(steps, start=1):
        time += timedelta(seconds=gap_s)
        reverted_at = None if delay_s is None else time + timedelta(seconds=delay_s)
        fields = {
            "wiki": wiki,
            "user": user,
            "title": f"Page {number % 5}",
            "old_text": None,
            "new_text": None,
        }
        revision = admit(edit(number, timestamp=time, reverted_at=reverted_at, **fields))
        yield EditRecord.of(revision, NO_TEXT if score is None else Verdict(edit_score=score))


def in_disorder(records, rng):
    """Some come twice, and some at first without their revert or their score."""
    repeats = rng.choices(records, k=len(records) // 3)
    partial = [{}, {"stated_revert": None}, {"verdict": NO_TEXT}]
    feed = records + [replace(each, **rng.choice(partial)) for each in repeats]
    lateness = rng.choice([0, 3, 1000])
    feed.sort(key=lambda each: each.info.rev_id + rng.uniform(0, lateness))
    while feed:
        size = rng.choice([1, 2, 7, 40])
        yield feed[:size]
        feed = feed[size:]


@pytest.mark.parametrize("claim", [5, 1000], ids=["small claims", "whole claims"])
@settings(max_examples=15)
@given(
    steps=st.lists(STEPS, min_size=1, max_size=8) | st.lists(STEPS, min_size=70, max_size=90),
    rng=st.randoms(use_true_random=True),
)
def test_for_any_batches_repeats_late_events_and_two_replicas(
    database, bundles, monkeypatch, claim, steps, rng
):
    monkeypatch.setattr(scorer, "CLAIM_EVENTS", claim)
    model, records = UserModel(bundles["users"]), list(records_of(steps, uuid.uuid4().hex))
    replicas = [scorer.Scorer(database, Shelf("users", lambda _: model), Metrics()) for _ in range(2)]
    with ThreadPoolExecutor(len(replicas)) as pool:
        calls = []
        for batch in in_disorder(records, rng):
            with database.transaction() as transaction:
                marked = record(transaction, [Judged(each, None) for each in batch], live=True).users
            calls += [pool.submit(replica.score_users, marked) for replica in replicas]
            if rng.random() < 0.5:
                calls[-1].result()
        for call in calls:
            call.result()

    for user, whole in score_users(records, model).items():
        with database.transaction() as transaction:
            stored = users.report(transaction, user, similar=0)
            state = transaction.connection.execute(
                "select embedding, array(select score from user_events e where (e.wiki, e.user_name) = "
                "(u.wiki, u.user_name) order by occurred_at, rev_id, kind) as scores "
                "from users u where (wiki, user_name) = (%s, %s)",
                user,
            ).fetchone()
        assert state == {
            "embedding": close(whole.embedding),
            "scores": close([s.score for s in whole.scores]),
        }
        assert [each.event for each in stored.events] == [
            each.event for each in whole.scores[-WINDOW_EVENTS:]
        ]
        assert (stored.user_score, stored.explanation) == roughly((whole.scores[-1].score, whole.explanation))
        assert stored.first_alert_time == next((s.event.timestamp for s in whole.scores if s.flagged), None)
