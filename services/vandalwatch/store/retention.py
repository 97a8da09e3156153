"""Deletes old edits, with all that rests on them but examples for training. No other score changes."""

from datetime import timedelta

from vandalwatch.domain.edits import MAX_BATCH_EDITS, EditKey
from vandalwatch.domain.records import events_by_user
from vandalwatch.store import edits, events, examples, groups, marks, users
from vandalwatch.store.database import Database, Transaction


def expire(database: Database, age: timedelta) -> int:
    """One short transaction for each wiki. Counts the edits; call it again until there are none."""
    with database.transaction() as transaction:
        wikis = [row["wiki"] for row in transaction.rows("retention.wikis", age=age)]
    expired = 0
    for wiki in wikis:
        with database.transaction() as transaction:
            expired += _expire_edits(transaction, wiki, age)
    if not expired:
        with database.transaction() as transaction:
            transaction.run("retention.delete_leftovers", age=age)
            examples.prune(transaction)
    return expired


def _expire_edits(transaction: Transaction, wiki: str, age: timedelta) -> int:
    groups.lock(transaction, wiki)  # First, so that live edits never wait for a clustering round.
    edits.lock(transaction, [wiki])
    rev_ids = [
        row["rev_id"] for row in transaction.rows("retention.due", wiki=wiki, age=age, limit=MAX_BATCH_EDITS)
    ]
    if not rev_ids:
        return 0
    records = edits.load(transaction, (EditKey(wiki, each) for each in rev_ids)).values()
    examples.keep(transaction, wiki, [record.info for record in records])
    owned = events_by_user(records)
    marks.mark(transaction, owned, live=True)
    events.delete(transaction, [(user, event) for user, own in owned.items() for event in own])
    users.forget_eventless(transaction, owned)
    transaction.run("retention.repoint_group_alerts", wiki=wiki, rev_ids=rev_ids)
    transaction.run("retention.delete_edits", wiki=wiki, rev_ids=rev_ids)
    groups.mark(transaction, [wiki])
    return len(rev_ids)
