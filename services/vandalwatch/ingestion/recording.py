"""The first transaction: edits, verdicts, the reverts that they reveal, user events, marks and alerts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from vandalwatch.domain.alerts import AlertStatus, RaisedAlert
from vandalwatch.domain.edits import MAX_BATCH_EDITS, EditInfo, EditKey
from vandalwatch.domain.facts import Facts, Hiding
from vandalwatch.domain.records import EditRecord, events_by_user
from vandalwatch.domain.users import UserKey
from vandalwatch.ingestion.reverts import REACH, page_histories, settled
from vandalwatch.store import alerts, blocks, edits, events, facts, groups, marks, users
from vandalwatch.store.database import Transaction

Changes = Sequence[tuple[EditRecord | None, EditRecord]]  # Each edit before and after.


class Judged(NamedTuple):
    record: EditRecord
    diff: bytes | None  # Packed.


@dataclass(frozen=True)
class Recorded:
    new: list[EditRecord]
    scored: list[EditRecord]  # Those that had no score before. The text may come later than the edit.
    users: set[UserKey]  # Those who were marked.
    raised: list[RaisedAlert]
    clashes: list[EditInfo]  # Left out, as other edits have their keys.


def record(
    transaction: Transaction, batch: Sequence[Judged], live: bool, marked: Sequence[EditKey] = ()
) -> Recorded:
    """Whatever the order and the batches in which edits come, and however often, the same rows result.

    The `marked` edits are stored ones that a new fact bears on.
    """
    keys = [*(judged.record.info.key for judged in batch), *marked]
    edits.lock(transaction, (key.wiki for key in keys))
    stored = edits.load(transaction, keys)
    merged, diffs = _merge(batch, stored)
    clashes = [each.info for each, _ in batch if each.info.clashes_with(merged[each.info.key].info)]
    hidden = [each for each, _ in batch if each.hidden and each.info not in clashes]
    for wiki in {each.info.wiki for each in hidden}:
        hidings = [Hiding(each.info.rev_id, each.hidden) for each in hidden if each.info.wiki == wiki]
        facts.save_hidings(transaction, wiki, hidings, live)
    merged, forced = _with_hindsight(transaction, merged), set(marked)
    touched = {key: each for key, each in merged.items() if each != stored.get(key) or key in forced}
    if not touched:
        return Recorded([], [], set(), [], clashes)
    # The outer half of the margin is only context for the inner half, which may change.
    stored |= {
        each.info.key: each for each in edits.around(transaction, page_histories(touched.values()), 2 * REACH)
    }
    changes = [(stored.get(each.info.key), each) for each in _settle(touched, stored)]
    changes = [(before, after) for before, after in changes if before != after]

    edits.save(transaction, (after for _, after in changes))
    purged = _save_diffs(transaction, changes, diffs)
    authors = _save_events(transaction, changes, live)
    alerted = [after for before, after in changes if _alert(before) != _alert(after)]
    groups.mark(transaction, [*(each.info.wiki for each in alerted), *(key.wiki for key in purged)])
    raised = alerts.save_for_edits(transaction, alerted, backfill=not live)
    new = [after for before, after in changes if before is None]
    scored = [after for before, after in changes if not after.unscored and (not before or before.unscored)]
    return Recorded(new, scored, authors, raised, clashes)


def record_facts(transaction: Transaction, reported: Facts) -> set[UserKey]:
    """Only marks the edits that they bear on, which may be any number. Names the users whom it marks."""
    edits.lock(transaction, [reported.wiki])
    blocked = facts.save(transaction, reported)
    marks.mark(transaction, blocked, live=True)
    return set(blocked)


def record_marked(transaction: Transaction, wiki: str) -> Recorded | None:
    """Brings some of the wiki's marked edits into line with the facts. None if there were none."""
    edits.lock(transaction, [wiki])
    marked, live = facts.take_marks(transaction, wiki, MAX_BATCH_EDITS)
    return record(transaction, [], live, marked) if marked else None


def _alert(record: EditRecord | None) -> tuple[AlertStatus, float | None] | None:
    return (record.alert_status, record.verdict.edit_score) if record and record.alert_status else None


def _merge(
    batch: Sequence[Judged], stored: Mapping[EditKey, EditRecord]
) -> tuple[dict[EditKey, EditRecord], dict[EditKey, bytes]]:
    """The records with their repeats filled in, and the diffs of those that got a score."""
    merged, diffs = dict(stored), {}
    for incoming, diff in batch:
        known = merged.get(incoming.info.key)
        merged[incoming.info.key] = known.filled_from(incoming) if known else incoming
        if diff and (known is None or known.takes_score_of(incoming)):
            diffs[incoming.info.key] = diff
    return merged, diffs


def _with_hindsight(
    transaction: Transaction, records: Mapping[EditKey, EditRecord]
) -> dict[EditKey, EditRecord]:
    known = facts.hindsight(transaction, [each.info for each in records.values()])
    result = {key: each.with_hindsight(known[key]) if key in known else each for key, each in records.items()}
    flagged = [each for each in result.values() if each.verdict.flagged]
    terms = blocks.terms(transaction, filter(None, (each.author for each in flagged)))
    for each in flagged:
        block = terms[each.author].following(each.info.timestamp) if each.author else None
        result[each.info.key] = replace(each, blocked_at=block.start if block else None)
    return result


def _settle(touched: Mapping[EditKey, EditRecord], stored: Mapping[EditKey, EditRecord]) -> list[EditRecord]:
    """The touched records and all within their reach, with reverts worked out anew."""
    records = []
    for history in page_histories({**stored, **touched}.values()):
        positions = [position for position, each in enumerate(history) if each.info.key in touched]
        if positions:
            records += settled(history)[max(positions[0] - REACH, 0) : positions[-1] + REACH + 1]
    return records


def _save_diffs(transaction: Transaction, changes: Changes, diffs: Mapping[EditKey, bytes]) -> list[EditKey]:
    """Names the stored edits whose text it has purged."""
    scored = (after for _, after in changes if not after.unscored and after.info.key in diffs)
    edits.save_diffs(transaction, ((each, diffs[each.info.key]) for each in scored))
    had_diffs = [(before, after) for before, after in changes if before and not before.unscored]
    edits.drop_diffs(transaction, [after.info.key for _, after in had_diffs if after.unscored])
    purged = [after.info.key for before, after in had_diffs if before.quotable and not after.quotable]
    edits.purge_diffs(transaction, purged)
    return purged


def _save_events(transaction: Transaction, changes: Changes, live: bool) -> set[UserKey]:
    old = _events(before for before, _ in changes if before)
    new = _events(after for _, after in changes)
    now_trusted = (after.author for before, after in changes if before and after.trusted != before.trusted)
    touched = {user for user, _ in old ^ new}.union(filter(None, now_trusted))
    marks.mark(transaction, touched, live)
    events.retract(transaction, old - new)
    events.add(transaction, new - old, backfill=not live)
    users.forget_eventless(transaction, {user for user, _ in old} - {user for user, _ in new})
    return touched


def _events(records: Iterable[EditRecord]) -> set[events.OwnedEvent]:
    return {(user, event) for user, own in events_by_user(records).items() for event in own}
