"""Reviewers' verdicts."""

from collections.abc import Iterable

from vandalwatch.domain.alerts import AlertKind
from vandalwatch.domain.errors import NotFoundError
from vandalwatch.domain.reviews import Review
from vandalwatch.store.database import Transaction, as_json


def save(transaction: Transaction, reviews: Iterable[Review], reviewer: str) -> None:
    """Of two on one subject, the later counts."""
    latest = {
        (each.wiki, each.rev_id, each.user): {
            "wiki": each.wiki,
            "kind": AlertKind.EDIT if each.user is None else AlertKind.USER,
            "subject": str(each.rev_id) if each.user is None else each.user,
            "rev_id": each.rev_id,
            "vandalism": each.vandalism,
        }
        for each in reviews
    }
    rows = as_json(list(latest.values()))
    for row in transaction.rows("reviews.unknown", rows=rows):
        what = "edit by" if row["rev_id"] is None else "revision"
        raise NotFoundError(f"no {what} {row['subject'][:100]} is stored for {row['wiki'][:100]!r}")
    transaction.run("reviews.save", rows=rows, by=reviewer)


def majorities(transaction: Transaction, wiki: str, kind: AlertKind) -> dict[str, bool | None]:
    """By subject. None is a tie."""
    rows = transaction.rows("reviews.majorities", wiki=wiki, kind=kind)
    return {row["subject"]: row["vandalism"] for row in rows}
