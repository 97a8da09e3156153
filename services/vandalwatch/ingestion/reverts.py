"""Finds reverts in a page's history from the hashes of its texts.

In the history A B C A', where A' has the text of A, the revision A' reverts B and C. It is also a
repair, because A still stood. If B' then brings back the text of B, it reverts A' but is no repair:
it restores text that had been thrown out.

In A B C B' A', the revert A' goes further back than B' did. That finishes the work of B', so B' does
not count as reverted: else patrollers who roll back too little would look like vandals.

An undo need not restore any earlier text. So where no hash matches, the wiki's word counts. Such a revert is
a repair unless it undoes a revert.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from vandalwatch.domain.edits import Revert
from vandalwatch.domain.records import EditRecord
from vandalwatch.domain.verdicts import NO_TEXT

RADIUS = 15  # The most revisions that one revert undoes, as in MediaWiki.
# A revision bears on the reverts and repairs of no more than this many on each side of it.
REACH = 2 * (RADIUS + 1)

EMPTY_SHA1 = hashlib.sha1(b"").digest()


class _Match(NamedTuple):
    first_undone: int
    # The revision that had the text, or None if only its child's `parent_sha1` tells of it.
    holder: int | None


def page_histories(records: Iterable[EditRecord]) -> Iterator[list[EditRecord]]:
    """The records of each page, in order of time."""
    pages = defaultdict(list)
    for record in records:
        pages[record.info.wiki, record.page].append(record)
    for history in pages.values():
        yield sorted(history, key=lambda record: record.page_order)


def settled(history: Sequence[EditRecord]) -> list[EditRecord]:
    """One page's history with its reverts, and with no score for a later revision taken for the first."""
    first, *later = with_reverts([history[0], *_purged_after_hidden(history)])
    return [
        first,
        *(replace(r, verdict=NO_TEXT, assumed_first=False) if r.assumed_first else r for r in later),
    ]


def with_reverts(history: Sequence[EditRecord]) -> list[EditRecord]:
    """One page's history with `found_revert` and `repair` worked out anew."""
    undone: list[Revert | None] = [None] * len(history)
    repairs, thrown_out = [False] * len(history), [False] * len(history)
    reached: dict[int, int] = {}  # The first revision that each revert undid.
    for position, record in enumerate(history):
        matches = _earlier_texts(history, position)
        targets: Sequence[int]
        if matches:
            targets = range(matches[0].first_undone, position)
            repairs[position] = any(match.holder is None or not thrown_out[match.holder] for match in matches)
        elif (said := record.undoes) and record.sha1 != EMPTY_SHA1:
            earlier = range(max(position - RADIUS, 0), position)
            targets = [each for each in earlier if said.holds(history[each].info.rev_id)]
            credible = bool(targets) or said.holds(record.info.parent_id or 0)
            repairs[position] = credible and not any(target in reached for target in targets)
        else:
            continue
        revert = Revert(record.info.timestamp, record.info.user, record.info.rev_id)
        first = reached[position] = min(targets, default=position)
        for reverted in targets:
            thrown_out[reverted] = True
            if reached.get(reverted, -1) < first and not _changes_nothing(history, reverted):
                undone[reverted] = undone[reverted] or revert
    return [
        record
        if (record.found_revert, record.repair) == (revert, repair)
        else replace(record, found_revert=revert, repair=repair)
        for record, revert, repair in zip(history, undone, repairs, strict=True)
    ]


def _purged_after_hidden(history: Sequence[EditRecord]) -> list[EditRecord]:
    """Where a revision does not name its parent, the one before it is taken for that."""
    return [
        replace(record, parent_hidden=True).purged()
        if before.hidden.text
        and not before.deleted_at
        and record.info.parent_id in (None, before.info.rev_id)
        else record
        for before, record in pairwise(history)
    ]


def _changes_nothing(history: Sequence[EditRecord], position: int) -> bool:
    """Protecting or moving a page leaves such a revision. It can neither revert nor be reverted."""
    record, before = history[position], history[position - 1].sha1 if position else None
    return record.sha1 is not None and record.sha1 in (record.parent_sha1, before)


def _earlier_texts(history: Sequence[EditRecord], position: int) -> list[_Match]:
    """Where the page had this revision's text before, nearest first."""
    sha1 = history[position].sha1
    if sha1 is None or _changes_nothing(history, position):
        return []
    # Two blankings some edits apart are two vandals, not a revert of the work between them.
    radius = 1 if sha1 == EMPTY_SHA1 else RADIUS
    matches = []
    for first in range(position - 1, max(position - radius, 0) - 1, -1):
        if first and history[first - 1].sha1 == sha1:
            matches.append(_Match(first, first - 1))
        elif history[first].parent_sha1 == sha1:
            matches.append(_Match(first, None))
    return matches
