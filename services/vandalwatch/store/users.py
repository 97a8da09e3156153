"""Each user's latest state, and reports on them."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from vandalwatch.domain.users import (
    WINDOW_EVENTS,
    Editor,
    Influence,
    ScoredEvent,
    UserKey,
    UserReport,
    UserScore,
    account_kind,
)
from vandalwatch.store import blocks, neighbours
from vandalwatch.store.codecs import codec
from vandalwatch.store.database import Transaction, as_json
from vandalwatch.store.events import event_key, event_of
from vandalwatch.store.marks import user_keys, user_of


class State(NamedTuple):
    user: UserKey
    score: UserScore
    embedding: Sequence[float]
    explanation: Sequence[Influence]


class Brief(NamedTuple):
    score: float
    explanation: Sequence[Influence]
    edits: int
    reverted_edits: int


def save_states(transaction: Transaction, states: Iterable[State], model: str) -> None:
    """Keeps each state whose event is the user's latest."""
    rows = [
        {**event_key(user, score.event), "score": score.score, "embedding": embedding, "explanation": why}
        for user, score, embedding, why in states
    ]
    transaction.run("users.save_states", rows=as_json(rows), model=model)


def forget_eventless(transaction: Transaction, users: Collection[UserKey]) -> None:
    """Deletes the state and the details of those who have no event left."""
    if users:
        transaction.run("users.forget_eventless", users=user_keys(users))


def wikis_with_name(transaction: Transaction, name: str) -> list[str]:
    return [row["wiki"] for row in transaction.rows("users.wikis_with_name", name=name)]


def briefs(transaction: Transaction, users: Collection[UserKey]) -> dict[UserKey, Brief]:
    """Of those who have been scored."""
    why = codec(tuple[Influence, ...]).validate_python
    return {
        user_of(row): Brief(row["score"], why(row["explanation"]), row["edits"], row["reverted_edits"])
        for row in (transaction.rows("users.briefs", users=user_keys(users)) if users else ())
    }


def report(transaction: Transaction, user: UserKey, similar: int) -> UserReport:
    """With so many of the users who behave most alike."""
    (summary,) = transaction.rows("users.summary", **user._asdict())
    latest = transaction.rows("users.latest_events", **user._asdict(), limit=WINDOW_EVENTS)
    editor = summary["seen_at"] and Editor(
        user.name,
        summary["seen_at"],
        tuple(summary["groups"]),
        summary["edit_count"],
        summary["registered_at"],
    )
    return UserReport(
        wiki=user.wiki,
        user=user.name,
        edits=summary["edits"],
        reverted_edits=summary["reverted_edits"],
        user_score=summary["score"],
        first_alert_time=summary["first_alert_time"],
        model=summary["model"],
        explanation=codec(tuple[Influence, ...]).validate_python(summary["explanation"]),
        events=tuple(ScoredEvent(event_of(row), row["score"]) for row in reversed(latest)),
        similar=tuple(neighbours.similar(transaction, user, similar)) if similar else (),
        account=account_kind(user.name, editor),
        editor=editor,
        blocks=tuple(blocks.of_users(transaction, [user])[user][-WINDOW_EVENTS:]),
    )
