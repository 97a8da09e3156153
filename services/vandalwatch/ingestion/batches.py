"""Cuts a stream of revisions into batches."""

from collections.abc import Iterable, Iterator

from vandalwatch.domain.edits import Revision

BATCH_EDITS = 200  # Spreads a commit's cost thin, and holds a wiki's live edits up only briefly.
BATCH_CHARS = 2 * 2**20


def batches(revisions: Iterable[Revision], max_edits: int = BATCH_EDITS) -> Iterator[list[Revision]]:
    batch: list[Revision] = []
    chars = 0
    for revision in revisions:
        batch.append(revision)
        chars += len(revision.info.comment or "")
        if revision.change:
            chars += len(revision.change.old_text) + len(revision.change.new_text)
        if len(batch) >= max_edits or chars >= BATCH_CHARS:
            yield batch
            batch, chars = [], 0
    if batch:
        yield batch
