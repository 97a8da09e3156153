"""Users' events and the score after each. Write them only while holding the user's mark."""

from collections.abc import Collection, Iterable
from itertools import groupby
from typing import NamedTuple

from psycopg.types.json import Json

from vandalwatch.domain.episodes import Flag
from vandalwatch.domain.users import WINDOW_EVENTS, EventKind, UserEvent, UserKey, UserScore
from vandalwatch.store.database import Row, Transaction, as_json
from vandalwatch.store.marks import user_keys, user_of

OwnedEvent = tuple[UserKey, UserEvent]


class StoredEvent(NamedTuple):
    event: UserEvent
    scored: bool
    claimed: bool  # It is unscored, and this transaction is to score it.


def add(transaction: Transaction, events: Iterable[OwnedEvent], backfill: bool) -> None:
    rows = [
        {
            **event_key(user, event),
            "title": event.title,
            "namespace": event.namespace,
            "delay_s": event.delay_s,
            "edit_score": event.edit_score,
            "repair": event.repair,
            "backfill": backfill,
            "flagged": False,
        }
        for user, event in events
    ]
    transaction.run("events.add", rows=as_json(rows))


def delete(transaction: Transaction, events: Collection[OwnedEvent]) -> None:
    """Leaves the scores that rest on them."""
    transaction.run("events.delete", rows=_keys(events))


def retract(transaction: Transaction, events: Collection[OwnedEvent]) -> None:
    if events:
        delete(transaction, events)
        transaction.run("events.unscore_neighbours", rows=_keys(events))


def _keys(events: Iterable[OwnedEvent]) -> Json:
    return as_json([event_key(user, event) for user, event in events])


def claim(transaction: Transaction, users: Iterable[UserKey], limit: int) -> dict[UserKey, list[StoredEvent]]:
    """Up to `limit` unscored events, in order, among all the events that share a window with them."""
    rows = transaction.rows("events.claim", users=user_keys(users), limit=limit, context=WINDOW_EVENTS - 1)
    return {
        user: [StoredEvent(event_of(row), row["score"] is not None, row["claimed"]) for row in own]
        for user, own in groupby(rows, key=user_of)
    }


def save_scores(transaction: Transaction, scores: Iterable[tuple[UserKey, UserScore]], model: str) -> None:
    rows = [{**event_key(user, s.event), "score": s.score, "flagged": s.flagged} for user, s in scores]
    transaction.run("events.save_scores", rows=as_json(rows), model=model)


def flags(transaction: Transaction, users: Iterable[UserKey]) -> dict[UserKey, list[Flag]]:
    rows = transaction.rows("events.flags", users=user_keys(users))
    return {
        user: [Flag(*(row[field] for field in Flag._fields)) for row in own]
        for user, own in groupby(rows, key=user_of)
    }


def event_key(user: UserKey, event: UserEvent) -> Row:
    return {
        "wiki": user.wiki,
        "user_name": user.name,
        "occurred_at": event.timestamp,
        "rev_id": event.rev_id,
        "kind": event.kind,
    }


def event_of(row: Row) -> UserEvent:
    return UserEvent(
        row["occurred_at"],
        row["rev_id"],
        EventKind(row["kind"]),
        row["title"],
        row["namespace"],
        row["delay_s"],
        row["edit_score"],
        row["repair"],
    )
