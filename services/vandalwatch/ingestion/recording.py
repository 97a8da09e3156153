"""The first transaction: edits, verdicts, the reverts that they reveal, user events, marks and alerts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from vandalwatch.domain.alerts import AlertStatus
from vandalwatch.domain.diffs import Diff
from vandalwatch.domain.edits import EditInfo, EditKey
from vandalwatch.domain.records import EditRecord, events_by_user
from vandalwatch.domain.users import UserKey
from vandalwatch.ingestion.reverts import REACH, page_histories, settled
from vandalwatch.store import alerts, edits, events, groups, marks
from vandalwatch.store.database import Transaction


class Judged(NamedTuple):
    record: EditRecord
    diff: Diff | None


@dataclass(frozen=True)
class Recorded:
    new: list[EditRecord]
    users: set[UserKey]  # Those who were marked.
    live_alerts: int
    clashes: list[EditInfo]  # Left out, as other edits have their keys.


def record(transaction: Transaction, batch: Sequence[Judged], live: bool) -> Recorded:
    """Whatever the order and the batches in which edits come, and however often, the same rows result."""
    # A revert spans revisions that other batches bring, so a wiki's batches commit one at a time.
    for wiki in sorted({judged.record.info.wiki for judged in batch}):
        transaction.lock(f"edits of {wiki}")
    stored = edits.load(transaction, (judged.record.info.key for judged in batch))
    merged, diffs = _merge(batch, stored)
    clashes = [each.info for each, _ in batch if each.info.clashes_with(merged[each.info.key].info)]
    touched = {key: each for key, each in merged.items() if each != stored.get(key)}
    if not touched:
        return Recorded([], set(), 0, clashes)
    # The outer half of the margin is only context for the inner half, which may change.
    stored |= {
        each.info.key: each for each in edits.around(transaction, page_histories(touched.values()), 2 * REACH)
    }
    changes = [(stored.get(each.info.key), each) for each in _settle(touched, stored)]
    changes = [(before, after) for before, after in changes if before != after]

    edits.save(transaction, (after for _, after in changes))
    scored = [after.info.key for _, after in changes if not after.unscored]
    voided = [
        after.info.key for before, after in changes if before and not before.unscored and after.unscored
    ]
    edits.save_diffs(transaction, (diffs[key] for key in scored if key in diffs))
    edits.drop_diffs(transaction, voided)
    users = _save_events(transaction, changes, live)
    alerted = [after for before, after in changes if _alert(before) != _alert(after)]
    groups.mark(transaction, (each.info.wiki for each in alerted))
    live_alerts = alerts.save_for_edits(transaction, alerted, backfill=not live)
    return Recorded([after for before, after in changes if before is None], users, live_alerts, clashes)


def _alert(record: EditRecord | None) -> tuple[AlertStatus, float | None] | None:
    return (record.alert_status, record.verdict.edit_score) if record and record.alert_status else None


def _merge(
    batch: Sequence[Judged], stored: Mapping[EditKey, EditRecord]
) -> tuple[dict[EditKey, EditRecord], dict[EditKey, tuple[EditRecord, Diff]]]:
    """The records with their repeats filled in, and the diffs of those that got a score."""
    merged, diffs = dict(stored), {}
    for incoming, diff in batch:
        known = merged.get(incoming.info.key)
        merged[incoming.info.key] = known.filled_from(incoming) if known else incoming
        if diff and merged[incoming.info.key].verdict is incoming.verdict:
            diffs[incoming.info.key] = incoming, diff
    return merged, diffs


def _settle(touched: Mapping[EditKey, EditRecord], stored: Mapping[EditKey, EditRecord]) -> list[EditRecord]:
    """The touched records and all within their reach, with reverts worked out anew."""
    records = []
    for history in page_histories({**stored, **touched}.values()):
        positions = [position for position, each in enumerate(history) if each.info.key in touched]
        if positions:
            records += settled(history)[max(positions[0] - REACH, 0) : positions[-1] + REACH + 1]
    return records


def _save_events(
    transaction: Transaction, changes: Sequence[tuple[EditRecord | None, EditRecord]], live: bool
) -> set[UserKey]:
    old = _events(before for before, _ in changes if before)
    new = _events(after for _, after in changes)
    users = {user for user, _ in old ^ new}
    marks.mark(transaction, users, live)
    events.retract(transaction, old - new)
    events.add(transaction, new - old, backfill=not live)
    return users


def _events(records: Iterable[EditRecord]) -> set[events.OwnedEvent]:
    return {(user, event) for user, own in events_by_user(records).items() for event in own}
