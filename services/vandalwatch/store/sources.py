"""How far each imported source is committed."""

from datetime import datetime

from vandalwatch.store.database import Transaction


def commit_range(transaction: Transaction, source: str, positions: range) -> None:
    transaction.run("sources.commit_range", id=source, start=positions.start, end=positions.stop)


def checkpoint(transaction: Transaction, source: str) -> int:
    return next((row["position"] for row in transaction.rows("sources.checkpoint", id=source)), 0)


def last_commit(transaction: Transaction, source: str) -> datetime | None:
    return next((row["updated_at"] for row in transaction.rows("sources.last_commit", id=source)), None)
