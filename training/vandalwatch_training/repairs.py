"""Labels a history's edits by what the wiki did about them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from vandalwatch.domain.edits import EditKey
from vandalwatch.domain.records import EditRecord
from vandalwatch.ingestion.reverts import EMPTY_SHA1, page_histories, with_reverts

_VANDALISM = re.compile(r"[vw]andal|\brvv\b|вандал", re.IGNORECASE)
_BARE_REVERT = re.compile(r"\W*(rv|rvt|revert(ed|ing)?)\W*", re.IGNORECASE)
_GOOD_FAITH = re.compile(r"good.faith|\bAGF\b", re.IGNORECASE)


def mine_labels(records: Sequence[EditRecord]) -> Iterator[tuple[EditKey, bool]]:
    """Whether each edit was vandalism. Edits whose fate does not say are left out.

    Vandalism was repaired by someone else who gave no other reason, and its author had at least half
    of their edits repaired; that leaves out disputes among regulars. A good edit survived, and its
    author is not such a one. A blanking is never taken for good: pages also come back by hand, which
    their hashes do not show.
    """
    histories = [with_reverts(history) for history in page_histories(records)]
    settled = {record.info.key: record for history in histories for record in history}
    edits, repaired = Counter[tuple[str, str | None]](), Counter[tuple[str, str | None]]()
    repairs = {}
    for key, record in settled.items():
        revert = record.found_revert
        repair = settled[EditKey(key.wiki, revert.rev_id)] if revert and revert.rev_id else None
        edits[key.wiki, record.info.user] += 1
        if repair and repair.repair and repair.info.user != record.info.user:
            repairs[key] = repair
            repaired[key.wiki, record.info.user] += 1
    for key, record in settled.items():
        author = key.wiki, record.info.user
        mostly_repaired = 2 * repaired[author] >= edits[author]
        if key in repairs and mostly_repaired and _says_vandalism(repairs[key], record):
            yield key, True
        elif record.revert is None and not mostly_repaired and record.sha1 != EMPTY_SHA1:
            yield key, False


def _says_vandalism(repair: EditRecord, reverted: EditRecord) -> bool:
    """In every language, the ready-made comment of a rollback or an undo names the reverted user."""
    comment, user = repair.info.comment or "", reverted.info.user
    if _GOOD_FAITH.search(comment):
        return False
    return bool(_VANDALISM.search(comment) or _BARE_REVERT.fullmatch(comment) or (user and user in comment))
