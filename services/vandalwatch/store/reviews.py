"""Reviewers' verdicts."""

from collections.abc import Iterable
from datetime import datetime

from vandalwatch.domain.alerts import AlertKind
from vandalwatch.domain.errors import NotFoundError
from vandalwatch.domain.reviews import Review, Subject, Vote
from vandalwatch.store import alerts
from vandalwatch.store.database import Transaction, as_json

_NOUNS = {AlertKind.EDIT: "revision", AlertKind.USER: "edit by", AlertKind.GROUP: "group"}


def save(
    transaction: Transaction, reviews: Iterable[Review], reviewer: str, at: datetime | None = None
) -> None:
    """Of two on one subject, the later counts. `at` is for a verdict that an undo brings back."""
    latest = {each.subject: each.vandalism for each in reviews}
    rows = as_json([{**subject._asdict(), "vandalism": vandalism} for subject, vandalism in latest.items()])
    for row in transaction.rows("reviews.unknown", rows=rows):
        raise NotFoundError(
            f"no {_NOUNS[row['kind']]} {row['name'][:100]} is stored for {row['wiki'][:100]!r}"
        )
    transaction.run("reviews.save", rows=rows, by=reviewer, at=at)
    alerts.mark_reviewed(transaction, rows)


def votes(transaction: Transaction, subjects: Iterable[Subject]) -> dict[Subject, list[Vote]]:
    found: dict[Subject, list[Vote]] = {subject: [] for subject in subjects}
    for row in transaction.rows("reviews.votes", subjects=as_json([each._asdict() for each in found])):
        subject = Subject(row["wiki"], AlertKind(row["kind"]), row["subject"])
        found[subject].append(Vote(row["reviewer"], row["vandalism"], row["reviewed_at"]))
    return found


def majorities(transaction: Transaction, wiki: str, kind: AlertKind) -> dict[str, bool | None]:
    """By subject. None is a tie."""
    rows = transaction.rows("reviews.majorities", wiki=wiki, kind=kind)
    return {row["subject"]: row["vandalism"] for row in rows}
