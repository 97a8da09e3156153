"""The stored revisions that a live wiki is to be asked about again."""

from collections.abc import Collection
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from vandalwatch.domain.edits import MAX_ID
from vandalwatch.domain.errors import NotFoundError
from vandalwatch.store.database import Transaction
from vandalwatch.store.following import source_of

_ATTEMPTS = 12  # They take about half an hour.


class Walk(StrEnum):
    """Over which stored revisions we look for hidings, newest first, and round again."""

    ALERTED = "alerted"  # In the last week. These are the likeliest to be hidden, and the most seen.
    ANY = "any"


class Stored(NamedTuple):
    rev_id: int
    edited_at: datetime
    parent_id: int | None
    text_hidden: bool


def defer(transaction: Transaction, wiki: str, rev_ids: Collection[int]) -> None:
    """For those that the wiki could not be asked about. That is never given up."""
    transaction.run("refetches.defer", wiki=wiki, rev_ids=list(rev_ids))


def conclude(transaction: Transaction, wiki: str, done: Collection[int], failed: Collection[int]) -> None:
    """After the wiki has answered."""
    if failed:
        transaction.run("refetches.fail", wiki=wiki, rev_ids=list(failed))
    transaction.run("refetches.finish", wiki=wiki, done=list(done), failed=list(failed), attempts=_ATTEMPTS)


def due_wikis(transaction: Transaction, wikis: Collection[str]) -> list[str]:
    return [row["wiki"] for row in transaction.rows("refetches.due_wikis", wikis=list(wikis))]


def due(transaction: Transaction, wiki: str, limit: int) -> list[int]:
    return [row["rev_id"] for row in transaction.rows("refetches.due", wiki=wiki, limit=limit)]


def retry_unscored(transaction: Transaction, wiki: str) -> int:
    if not source_of(transaction, wiki):
        raise NotFoundError(f"{wiki[:100]!r} is not a followed wiki; for files, use `import --from-start`")
    return transaction.run("refetches.retry_unscored", wiki=wiki).rowcount


def next_of(transaction: Transaction, wiki: str, walk: Walk, limit: int) -> list[Stored]:
    below = next(
        (row["rechecked"].get(walk) for row in transaction.rows("following.holder", wiki=wiki)), None
    )
    rows = transaction.rows(f"refetches.next_{walk}", wiki=wiki, below=below or MAX_ID, limit=limit)
    return [Stored(**row) for row in rows]


def walked(transaction: Transaction, wiki: str, walk: Walk, below: int | None) -> None:
    transaction.run("refetches.walked", wiki=wiki, walk=walk, below=below)
