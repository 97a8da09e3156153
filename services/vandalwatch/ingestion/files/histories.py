"""Puts each page's exported revisions in order of time, and pairs each with its parent's text."""

import heapq
import tempfile
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from itertools import chain, groupby

from vandalwatch.domain.edits import Revision
from vandalwatch.domain.errors import InvalidInputError
from vandalwatch.ingestion.admission import admit
from vandalwatch.ingestion.files.export import Exported
from vandalwatch.ingestion.files.seams import Paired, Seams

# Exports are in order of id, which is nearly that of time. This much text waits to be sorted, and as
# much again is kept for the children of revisions that have gone on.
WINDOW_CHARS = 16 * 2**20
_OVERHEAD_CHARS = 1000  # What a revision weighs without its text, so that stubs fill the window too.


def with_parents(exported: Iterable[Exported], in_parts: bool) -> Iterator[Revision]:
    """`in_parts` says that they come from several files, so that a page may turn up again."""
    for item, parent, first in _across_seams(exported) if in_parts else _within_pages(exported):
        old_text = parent.edit.new_text if parent else "" if first else None
        try:
            revision = admit(replace(item.edit, old_text=old_text))
        except InvalidInputError as error:
            item.report(f"revision {item.edit.rev_id}: {error}")
        else:
            yield replace(revision, sha1=revision.sha1 or item.sha1, assumed_first=first, hidden=item.hidden)


def _within_pages(exported: Iterable[Exported]) -> Iterator[Paired]:
    return chain.from_iterable(_stretches(exported))


def _across_seams(exported: Iterable[Exported]) -> Iterator[Paired]:
    with tempfile.TemporaryFile() as shelf:
        seams = Seams(shelf)
        for stretch in _stretches(exported):
            head = tail = next(stretch)
            for tail in stretch:
                yield tail
            seams.add(head, tail.item)
        yield from seams.heads()


def _stretches(exported: Iterable[Exported]) -> Iterator[Iterator[Paired]]:
    for _, revisions in groupby(exported, key=lambda item: (item.part, item.edit.wiki, item.edit.title)):
        yield _Page().pair(revisions)


def _weight(item: Exported) -> int:
    return len(item.edit.new_text or "") + _OVERHEAD_CHARS


class _Page:
    def __init__(self) -> None:
        self._queue: list[tuple[datetime, int]] = []
        self._waiting: dict[int, Exported] = {}
        self._waiting_chars = 0
        self._released: OrderedDict[int, Exported] = OrderedDict()
        self._released_chars = 0
        self._latest: Exported | None = None
        self._earliest_time: datetime | None = None

    def pair(self, revisions: Iterable[Exported]) -> Iterator[Paired]:
        for item in revisions:
            self._add(item)
            yield from self._release(keep_chars=WINDOW_CHARS)
        yield from self._release(keep_chars=0)

    def _add(self, item: Exported) -> None:
        rev_id = item.edit.rev_id
        twin = self._waiting.get(rev_id)
        if twin is None:
            heapq.heappush(self._queue, (item.edit.timestamp, rev_id))
        elif twin.edit.new_text is None:  # Of a stub and a full export, the full one counts.
            self._waiting_chars -= _weight(twin)
        else:
            return
        self._waiting[rev_id] = item
        self._waiting_chars += _weight(item)

    def _release(self, keep_chars: int) -> Iterator[Paired]:
        while self._waiting_chars > keep_chars:
            item = self._waiting.pop(heapq.heappop(self._queue)[1])
            self._waiting_chars -= _weight(item)
            yield self._paired(item)
            self._remember(item)

    def _paired(self, item: Exported) -> Paired:
        edit, latest = item.edit, self._latest
        parent, first = None, False
        if item.after_gap or (edit.parent_id and edit.parent_id not in self._waiting):
            parent = self._released.get(edit.parent_id or 0)
        # No parent is named, or one from the future, as happens to imported revisions: time decides.
        elif self._earliest_time is None or edit.timestamp < self._earliest_time:
            first = True
        elif latest and (latest.edit.timestamp, latest.edit.rev_id) < (edit.timestamp, edit.rev_id):
            parent = latest
        return Paired(item, parent, first)

    def _remember(self, item: Exported) -> None:
        time = item.edit.timestamp
        self._earliest_time = min(time, self._earliest_time or time)
        if self._latest is None or time >= self._latest.edit.timestamp:
            self._latest = item
        if item.edit.rev_id not in self._released:
            self._released[item.edit.rev_id] = item
            self._released_chars += _weight(item)
        while self._released_chars > WINDOW_CHARS and len(self._released) > 1:
            self._released_chars -= _weight(self._released.popitem(last=False)[1])
