"""Reads a wiki's history from the store, in transactions too short to hold anything up."""

from collections.abc import Callable
from datetime import timedelta

from vandalwatch.domain.alerts import AlertKind
from vandalwatch.domain.blocks import Block
from vandalwatch.domain.edits import EditKey
from vandalwatch.domain.records import EditRecord
from vandalwatch.store import blocks, edits, examples, reviews
from vandalwatch.store.database import Database
from vandalwatch.store.diffs import unpack_diff
from vandalwatch_training.edit_corpus import Example, Label
from vandalwatch_training.texts import Texts
from vandalwatch_training.wiki.history import WikiHistory
from vandalwatch_training.wiki.labels import Labelled

MAX_EDITS = 200_000  # The latest so many. It bounds a job's time and memory.
_BATCH_EDITS = 2000


def read_history(
    database: Database, wiki: str, survival: timedelta, report: Callable[[float], None]
) -> WikiHistory:
    with database.transaction() as transaction:
        horizon = examples.horizon(transaction, wiki)
        keys = examples.wanted(transaction, wiki, horizon - survival, MAX_EDITS)
    records: list[EditRecord] = []
    diffs: dict[EditKey, bytes] = {}
    blocked: dict[str, list[Block]] = {}
    for start in range(0, len(keys), _BATCH_EDITS):
        report(start / len(keys))
        batch = keys[start : start + _BATCH_EDITS]
        with database.transaction() as transaction:
            loaded = edits.load(transaction, batch).values()
            diffs |= edits.packed_diffs(transaction, batch)
            authors = {each.author for each in loaded if each.author and each.author.name not in blocked}
            blocked |= {user.name: own for user, own in blocks.of_users(transaction, authors).items()}
        records += loaded
    with database.transaction() as transaction, transaction.idling():
        of_edits = reviews.majorities(transaction, wiki, AlertKind.EDIT)
        return WikiHistory(
            wiki=wiki,
            records=records,
            texts=Texts.of_diffs(diffs, lambda key: unpack_diff(diffs[key])),
            horizon=horizon,
            blocks=blocked,
            bots=examples.bots(transaction, wiki),
            reviewed_edits={int(rev_id): vandalism for rev_id, vandalism in of_edits.items()},
            reviewed_users=reviews.majorities(transaction, wiki, AlertKind.USER),
            kept=[*map(_example, examples.kept(transaction, wiki))],
        )


def _example(kept: examples.Kept) -> Example:
    label = Label.GIVEN if kept.reviewed else Label.MINED
    return Labelled(kept.info, kept.vandalism, label, kept.word_labels).example(kept.diff)
