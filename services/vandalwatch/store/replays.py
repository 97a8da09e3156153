"""Walks a wiki's user events for a new user model, a few at a time, so that no live edit waits long."""

from datetime import timedelta
from typing import NamedTuple

from vandalwatch.domain.users import UserKey
from vandalwatch.store import groups, marks
from vandalwatch.store.database import Transaction, as_json

_RECENT = timedelta(days=1)  # An alert that a replay raises on an older event is no news, but backfill.


class Step(NamedTuple):
    users: list[UserKey]
    unfinished: UserKey | None  # Whose events come next.


def begin(transaction: Transaction, wiki: str) -> None:
    transaction.run("replays.begin", wikis=[wiki])


def begin_for_users_of(transaction: Transaction, version: str) -> None:
    wikis = [row["wiki"] for row in transaction.rows("replays.users_of", version=version)]
    transaction.run("replays.begin", wikis=wikis)


def under_way(transaction: Transaction, wiki: str) -> bool:
    return bool(transaction.rows("replays.under_way", wiki=wiki)[0]["exists"])


def step(transaction: Transaction, limit: int) -> Step | None:
    """Unscores the next events, and marks their users. None if there is no replay to do."""
    found = transaction.rows("replays.take", limit=limit + 1)
    if not found:
        return None
    rows, wiki = found[:limit], found[0]["wiki"]
    if rows[0]["user_name"] is None:
        transaction.run("replays.end", wiki=wiki)
        groups.mark(transaction, [wiki])
        return Step([], None)
    users = list({marks.user_of(row) for row in rows})
    marks.mark(transaction, users, live=True)
    transaction.run("replays.unscore", rows=as_json(rows), recent=_RECENT)
    transaction.run("replays.advance", **rows[-1])
    return Step(users, marks.user_of(found[limit]) if len(found) > limit else None)
