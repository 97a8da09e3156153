"""Joins the stretches of a page's history that lie apart, in different files of one source."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from typing import IO, NamedTuple

from vandalwatch.ingestion.files.export import Exported


class Paired(NamedTuple):
    """`first` says that there is no parent because the page seems to begin here."""

    item: Exported
    parent: Exported | None
    first: bool


class _Shelved(NamedTuple):
    """A revision whose text is on disk, as a dump has millions of pages."""

    item: Exported
    start: int
    size: int | None

    @property
    def order(self) -> tuple[datetime, int]:
        return self.item.edit.timestamp, self.item.edit.rev_id


class _Stretch(NamedTuple):
    head: _Shelved
    tail: _Shelved
    first: bool


class Seams:
    """Holds back each stretch's earliest revision until every file has been read."""

    def __init__(self, shelf: IO[bytes]) -> None:
        self._shelf = shelf
        self._pages: dict[tuple[str, str], list[_Stretch]] = defaultdict(list)

    def add(self, head: Paired, tail: Exported) -> None:
        stretch = _Stretch(self._put(head.item), self._put(tail), head.first)
        self._pages[tail.edit.wiki, tail.edit.title].append(stretch)

    def heads(self) -> Iterator[Paired]:
        for stretches in self._pages.values():
            tails = {stretch.tail.item.edit.rev_id: stretch.tail for stretch in stretches}
            latest: _Shelved | None = None
            for head, tail, first in sorted(stretches, key=lambda stretch: stretch.head.order):
                parent = tails.get(head.item.edit.parent_id or 0)
                # No parent is named, or one from the future: time decides, as it does within a file.
                if first or (parent and parent.order > head.order):
                    parent, first = latest if latest and latest.order < head.order else None, True
                yield Paired(self._take(head), parent and self._take(parent), first and latest is None)
                latest = max(tail, latest or tail, key=lambda each: each.order)

    def _put(self, item: Exported) -> _Shelved:
        start, text = self._shelf.tell(), item.edit.new_text
        size = None if text is None else self._shelf.write(text.encode())
        return _Shelved(_with_text(item, None), start, size)

    def _take(self, shelved: _Shelved) -> Exported:
        self._shelf.seek(shelved.start)
        text = None if shelved.size is None else self._shelf.read(shelved.size).decode()
        return _with_text(shelved.item, text)


def _with_text(item: Exported, text: str | None) -> Exported:
    return replace(item, edit=replace(item.edit, new_text=text))
