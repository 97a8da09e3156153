"""What retraining reads, and the labelled edits that retention keeps for it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from vandalwatch.domain.diffs import Diff, WordLabels
from vandalwatch.domain.edits import EditInfo, EditKey
from vandalwatch.store.codecs import codec
from vandalwatch.store.database import Transaction, as_json
from vandalwatch.store.diffs import unpack_diff

_KEPT_VANDALISM, _KEPT_GOOD = 2000, 18_000  # Of each wiki: as many as one retraining reads.


class Kept(NamedTuple):
    info: EditInfo
    diff: Diff
    vandalism: bool
    reviewed: bool
    word_labels: WordLabels | None


def horizon(transaction: Transaction, wiki: str) -> datetime:
    time: datetime = transaction.rows("examples.horizon", wiki=wiki)[0]["horizon"]
    return time


def wanted(transaction: Transaction, wiki: str, settled_by: datetime, limit: int) -> list[EditKey]:
    rows = transaction.run("examples.wanted", wiki=wiki, settled_by=settled_by, limit=limit)
    return [EditKey(wiki, row["rev_id"]) for row in rows]


def bots(transaction: Transaction, wiki: str) -> set[str]:
    return {row["user_name"] for row in transaction.rows("examples.bots", wiki=wiki)}


def save_labels(
    transaction: Transaction, wiki: str, labels: Iterable[tuple[int, bool, WordLabels | None]]
) -> None:
    """They replace the wiki's earlier ones."""
    rows = [dict(zip(("rev_id", "vandalism", "word_labels"), each, strict=True)) for each in labels]
    transaction.run("examples.forget_labels", wiki=wiki)
    transaction.run("examples.save_labels", wiki=wiki, rows=as_json(rows))


def keep(transaction: Transaction, wiki: str, expiring: Sequence[EditInfo]) -> None:
    """Those that have a label. A stand-in for the name tells only whether the author was logged out."""
    infos = [
        {"rev_id": each.rev_id, "info": replace(each, user=f"{'~' if each.logged_out else '#'}{each.rev_id}")}
        for each in expiring
    ]
    subjects = [str(each.rev_id) for each in expiring]
    transaction.run("examples.keep", wiki=wiki, infos=as_json(infos), subjects=subjects)


def kept(transaction: Transaction, wiki: str) -> list[Kept]:
    return [
        codec(Kept).validate_python(
            [unpack_diff(row[name]) if name == "diff" else row[name] for name in Kept._fields]
        )
        for row in transaction.rows("examples.kept", wiki=wiki)
    ]


def prune(transaction: Transaction) -> None:
    transaction.run("examples.prune", vandal=_KEPT_VANDALISM, good=_KEPT_GOOD)


def purge(
    transaction: Transaction, wiki: str, rev_ids: Sequence[int] = (), page_ids: Sequence[int] = ()
) -> None:
    """Of revisions that the wiki hides in any part, their children, and pages that it deletes."""
    transaction.run("examples.purge", wiki=wiki, rev_ids=list(rev_ids), page_ids=list(page_ids))
