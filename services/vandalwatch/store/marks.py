"""The "needs scoring" mark on a user. Its row is also the lock on that user's events."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from psycopg.types.json import Json

from vandalwatch.domain.users import UserKey
from vandalwatch.store.database import Row, Transaction, as_json

# Ingestion has live users scored at once, so the sweep finds their marks only after a crash.
_LIVE_PATIENCE = timedelta(seconds=2)
# An import goes page by page, so most of its events are late ones, each of which costs a full window
# of rescoring. Waiting until a user has been quiet this long lets one pass cover them all.
_IMPORT_PATIENCE = timedelta(minutes=2)


def user_keys(users: Iterable[UserKey]) -> Json:
    return as_json([{"wiki": wiki, "user_name": name} for wiki, name in set(users)])


def user_of(row: Row) -> UserKey:
    return UserKey(row["wiki"], row["user_name"])


def mark(transaction: Transaction, users: Iterable[UserKey], live: bool) -> None:
    patience = _LIVE_PATIENCE if live else _IMPORT_PATIENCE
    transaction.run("marks.mark", users=user_keys(users), live=live, patience=patience)


def lock_named(transaction: Transaction, users: Iterable[UserKey]) -> list[UserKey]:
    """Those of the users who are marked, after waiting for anyone else who is scoring them."""
    return [user_of(row) for row in transaction.rows("marks.lock_named", users=user_keys(users))]


def lock_due(transaction: Transaction, marked_by: datetime | None, limit: int) -> list[UserKey]:
    """Users who are overdue or were marked by that time, and whom nobody else is working on."""
    return [user_of(row) for row in transaction.rows("marks.lock_due", marked_by=marked_by, limit=limit)]


def count_due(transaction: Transaction, marked_by: datetime | None) -> int:
    return int(transaction.rows("marks.count_due", marked_by=marked_by)[0]["count"])


def clear(transaction: Transaction, users: Iterable[UserKey]) -> list[UserKey]:
    """Unmarks the users whose events all have a score, and names them."""
    return [user_of(row) for row in transaction.rows("marks.clear", users=user_keys(users))]
