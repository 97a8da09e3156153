"""Gathers all that a reviewer is shown of an alert or an edit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from vandalwatch.domain.alerts import Alert, AlertKind
from vandalwatch.domain.reviews import Subject, Vote
from vandalwatch.domain.users import UserKey
from vandalwatch.domain.verdicts import EditReport
from vandalwatch.gateway.console.passages import BRIEF_CHARS, Sides, sides_of
from vandalwatch.store import edits, reviews, users
from vandalwatch.store.database import Transaction
from vandalwatch.store.diffs import unpack_diff


@dataclass(frozen=True)
class Card:
    subject: Subject
    edit: EditReport
    sides: Sides | None  # None if there is no text to show.
    votes: Sequence[Vote]
    alert: Alert | None = None
    account: users.Brief | None = None  # For a user's alert.


def of_alerts(transaction: Transaction, alerts: Sequence[Alert]) -> list[Card]:
    subjects = [Subject(alert.wiki, alert.kind, alert.subject) for alert in alerts]
    votes = reviews.votes(transaction, subjects)
    accounts = users.briefs(
        transaction, [UserKey(s.wiki, s.name) for s in subjects if s.kind is AlertKind.USER]
    )
    sides = _sides(transaction, [alert.edit for alert in alerts], BRIEF_CHARS)
    return [
        Card(
            subject,
            alert.edit,
            own,
            votes[subject],
            alert,
            accounts.get(UserKey(alert.wiki, alert.subject)) if alert.kind is AlertKind.USER else None,
        )
        for alert, subject, own in zip(alerts, subjects, sides, strict=True)
    ]


def of_edit(transaction: Transaction, report: EditReport) -> Card:
    subject = Subject(report.info.wiki, AlertKind.EDIT, str(report.info.rev_id))
    (sides,) = _sides(transaction, [report], math.inf)
    return Card(subject, report, sides, reviews.votes(transaction, [subject])[subject])


def _sides(
    transaction: Transaction, reports: Sequence[EditReport], budget_chars: float
) -> list[Sides | None]:
    packed = edits.packed_diffs(transaction, (report.info.key for report in reports))
    diffs = {key: unpack_diff(each) for key, each in packed.items()}
    return [
        sides_of(diff, report.verdict.words, budget_chars) if (diff := diffs.get(report.info.key)) else None
        for report in reports
    ]
