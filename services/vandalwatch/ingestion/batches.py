"""Cuts a stream of revisions into batches."""

from collections.abc import Iterable, Iterator

from vandalwatch.domain.edits import Revision

BATCH_EDITS = 100  # Spreads a commit's cost thin, and holds a wiki's live edits up only briefly.
BATCH_CHARS = 2 * 2**20


def weight(revision: Revision) -> int:
    """The characters that travel with it."""
    change = revision.change
    return len(revision.info.comment or "") + (len(change.old_text) + len(change.new_text) if change else 0)


def batches(revisions: Iterable[Revision], max_edits: int = BATCH_EDITS) -> Iterator[list[Revision]]:
    batch: list[Revision] = []
    chars = 0
    for revision in revisions:
        batch.append(revision)
        chars += weight(revision)
        if len(batch) >= max_edits or chars >= BATCH_CHARS:
            yield batch
            batch, chars = [], 0
    if batch:
        yield batch
