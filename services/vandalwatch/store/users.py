"""Each user's latest state, and reports on them."""

from collections.abc import Iterable, Sequence

from vandalwatch.domain.users import WINDOW_EVENTS, ScoredEvent, UserKey, UserReport, UserScore
from vandalwatch.store.database import Transaction, as_json
from vandalwatch.store.events import event_key, event_of


def save_states(
    transaction: Transaction, states: Iterable[tuple[UserKey, UserScore, Sequence[float]]], model: str
) -> None:
    """Keeps each score and embedding whose event is the user's latest."""
    rows = [
        {**event_key(user, score.event), "score": score.score, "embedding": embedding}
        for user, score, embedding in states
    ]
    transaction.run("users.save_states", rows=as_json(rows), model=model)


def wikis_with_name(transaction: Transaction, name: str) -> list[str]:
    return [row["wiki"] for row in transaction.rows("users.wikis_with_name", name=name)]


def report(transaction: Transaction, user: UserKey) -> UserReport:
    (summary,) = transaction.rows("users.summary", **user._asdict())
    latest = transaction.rows("users.latest_events", **user._asdict(), limit=WINDOW_EVENTS)
    return UserReport(
        wiki=user.wiki,
        user=user.name,
        edits=summary["edits"],
        reverted_edits=summary["reverted_edits"],
        user_score=summary["score"],
        first_alert_time=summary["first_alert_time"],
        model=summary["model"],
        events=tuple(ScoredEvent(event_of(row), row["score"], row["edit_score"]) for row in reversed(latest)),
    )
