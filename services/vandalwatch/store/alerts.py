"""Alerts and their change feed. Save them last in a transaction: the feed's lock is held until it ends."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict

from psycopg.types.json import Json

from vandalwatch.domain.alerts import (
    Alert,
    AlertChange,
    AlertFilter,
    AlertKind,
    AlertOrder,
    AlertStatus,
    RaisedAlert,
)
from vandalwatch.domain.edits import EditKey
from vandalwatch.domain.episodes import episodes
from vandalwatch.domain.groups import Group
from vandalwatch.domain.imports import Totals
from vandalwatch.domain.records import EditRecord
from vandalwatch.domain.users import UserKey, quiet_span
from vandalwatch.store import blocks, edits, events, groups, marks
from vandalwatch.store.database import Row, Transaction, as_json, query

_SCORE_NOISE = 5e-6  # Batches of other shapes round a score differently, which is no news to a watcher.
_FEED_LOCK = "alert feed"
_SORT_KEYS = {AlertOrder.NEWEST: "occurred_at", AlertOrder.RISKIEST: "score"}


def save_for_edits(
    transaction: Transaction, records: Iterable[EditRecord], backfill: bool
) -> list[RaisedAlert]:
    """Raises, updates or withdraws each record's alert."""
    rows = [
        {
            "wiki": record.info.wiki,
            "kind": AlertKind.EDIT,
            "subject": str(record.info.rev_id),
            "episode": 1,
            "status": record.alert_status or AlertStatus.WITHDRAWN,
            "score": record.verdict.edit_score or 0.0,
            "occurred_at": record.info.timestamp,
            "backfill": backfill,
            "rev_id": record.info.rev_id,
        }
        for record in records
    ]
    return _save(transaction, rows)


def save_for_users(transaction: Transaction, users: Collection[UserKey]) -> list[RaisedAlert]:
    """Makes the users' alerts match the episodes in their scores."""
    rows = {
        (row["wiki"], row["subject"], row["episode"]): {**row, "status": AlertStatus.WITHDRAWN}
        for row in transaction.rows("alerts.against_users", users=marks.user_keys(users))
    }
    flags = events.flags(transaction, users)
    for user, terms in blocks.terms(transaction, flags).items():
        for number, episode in enumerate(episodes(flags[user], terms, quiet_span(user.name)), start=1):
            rows[*user, number] = {
                **episode.first._asdict(),
                "wiki": user.wiki,
                "kind": AlertKind.USER,
                "subject": user.name,
                "episode": number,
                "status": AlertStatus.RESOLVED if episode.block else AlertStatus.OPEN,
            }
    raised = _save(transaction, list(rows.values()))
    if withdrawn := [row["id"] for row in rows.values() if row["status"] is AlertStatus.WITHDRAWN]:
        transaction.run("alerts.detach_hidden_names", ids=withdrawn)
    return raised


def save_for_groups(
    transaction: Transaction, wiki: str, before: Sequence[Group], after: Sequence[Group], blocked: set[str]
) -> list[RaisedAlert]:
    """An alert changes with its group's members, and not with each edit.

    It is resolved when all of them are among the `blocked`.
    """
    old, new = ({group.id: group for group in each if group.alert} for each in (before, after))
    was_resolved = {row["subject"] for row in transaction.rows("alerts.resolved_groups", wiki=wiki)}
    resolved = {key for key, group in new.items() if blocked.issuperset(group.users)}
    statuses = dict.fromkeys(new, AlertStatus.OPEN) | dict.fromkeys(resolved, AlertStatus.RESOLVED)
    changed = [
        group
        for key, group in new.items()
        if key not in old or old[key].users != group.users or (key in resolved) != (key in was_resolved)
    ]
    rows = [
        {
            "wiki": group.wiki,
            "kind": AlertKind.GROUP,
            "subject": group.id,
            "episode": 1,
            "status": statuses.get(group.id, AlertStatus.WITHDRAWN),
            "score": group.score,
            "occurred_at": group.last_time,
            "rev_id": group.last_rev_id,
            "members": group.users,
        }
        for group in (*changed, *(old[key] for key in old.keys() - new.keys()))
    ]
    origins = transaction.rows("alerts.imported", edits=as_json(rows)) if rows else []
    imported = {EditKey(**row) for row in origins}
    raised = _save(transaction, [{**row, "backfill": (wiki, row["rev_id"]) in imported} for row in rows])
    transaction.run("alerts.forget_members", wiki=wiki)
    return raised


def mark_reviewed(transaction: Transaction, verdicts: Json) -> None:
    """Under the feed's lock, so that it misses no alert and no other verdict that is about to commit."""
    transaction.lock(_FEED_LOCK)
    transaction.run("alerts.mark_reviewed", rows=verdicts)


def page(
    transaction: Transaction, wanted: AlertFilter, order: AlertOrder, after_id: int | None, limit: int
) -> list[Alert]:
    sql = _filtered("alerts.list", key=_SORT_KEYS[order])
    rows = transaction.connection.execute(
        sql, {**asdict(wanted), "after_id": after_id, "limit": limit}
    ).fetchall()
    return _alerts(transaction, rows)


def count(transaction: Transaction, wanted: AlertFilter, limit: int) -> int:
    sql = _filtered("alerts.count")
    (row,) = transaction.connection.execute(sql, {**asdict(wanted), "limit": limit})
    return int(row["count"])


def by_id(transaction: Transaction, alert_id: int) -> list[Alert]:
    return _alerts(transaction, transaction.rows("alerts.by_id", id=alert_id))


def head(transaction: Transaction) -> int:
    """The position of the latest change. None before it is still to commit."""
    return int(transaction.rows("alerts.head")[0]["position"])


def listen(session: Transaction) -> None:
    session.run("alerts.listen")


def changed(session: Transaction, timeout_s: float) -> bool:
    """Waits for word that the feed may have grown, on a session that listens."""
    notifies = session.connection.notifies
    return bool([*notifies(timeout=0)] or [*notifies(timeout=timeout_s, stop_after=1)])


def changes(transaction: Transaction, wanted: AlertFilter, after: int, until: int) -> list[AlertChange]:
    sql = _filtered("alerts.changes")
    rows = transaction.connection.execute(sql, {**asdict(wanted), "after": after, "until": until}).fetchall()
    alerts = _alerts(transaction, rows)
    return [
        AlertChange(alert, row["new"], str(row["position"])) for alert, row in zip(alerts, rows, strict=True)
    ]


def totals(transaction: Transaction, wikis: Iterable[str]) -> Totals:
    return Totals(**transaction.rows("alerts.totals", wikis=list(wikis))[0])


def _filtered(name: str, **parts: str) -> str:
    return query(name).format(filter=query("alerts.filter"), standing=query("alerts.standing"), **parts)


def _save(transaction: Transaction, rows: list[Row]) -> list[RaisedAlert]:
    if not rows:
        return []
    transaction.lock(_FEED_LOCK)
    raised = transaction.rows("alerts.save", rows=as_json(rows), score_noise=_SCORE_NOISE)
    transaction.run("alerts.notify")
    return [RaisedAlert(**row) for row in raised]


def _alerts(transaction: Transaction, rows: Sequence[Row]) -> list[Alert]:
    reports = edits.reports(transaction, (EditKey(row["wiki"], row["rev_id"]) for row in rows))
    standing = groups.by_id(transaction, [row["subject"] for row in rows if row["kind"] == AlertKind.GROUP])
    return [
        Alert(
            id=row["id"],
            wiki=row["wiki"],
            kind=AlertKind(row["kind"]),
            subject=row["subject"],
            episode=row["episode"],
            status=AlertStatus(row["status"]),
            score=row["score"],
            timestamp=row["occurred_at"],
            backfill=row["backfill"],
            reviewed=row["reviewed"],
            edit=reports[EditKey(row["wiki"], row["rev_id"])],
            group=standing.get(row["subject"]) if row["kind"] == AlertKind.GROUP else None,
        )
        for row in rows
    ]
