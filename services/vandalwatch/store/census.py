"""Counts of what is stored, for the metrics."""

from typing import NamedTuple

from vandalwatch.store.database import Transaction


class Tally(NamedTuple):
    labels: dict[str, str]
    value: float


def take(transaction: Transaction, name: str) -> list[Tally]:
    """`name` is a query in `census.sql`."""
    return [Tally(value=float(row.pop("value")), labels=row) for row in transaction.rows(f"census.{name}")]


def wikis(transaction: Transaction) -> list[str]:
    return [row["wiki"] for row in transaction.rows("census.wikis")]
