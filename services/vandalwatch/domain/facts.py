"""What a wiki reports besides edits. Each fact may come before the edits that it bears on, or twice."""

import operator
from dataclasses import dataclass, fields
from datetime import datetime
from enum import StrEnum

from vandalwatch.domain.blocks import Block
from vandalwatch.domain.edits import Hidden
from vandalwatch.domain.users import Editor


@dataclass(frozen=True, slots=True)
class Hiding:
    rev_id: int
    hidden: Hidden


class PageAction(StrEnum):
    MOVE = "move"
    DELETE = "delete"  # Hides the texts and comments up to then.
    SUPPRESS = "suppress"  # Hides the names and the title too.


@dataclass(frozen=True, slots=True)
class PageEvent:
    page_id: int
    action: PageAction
    timestamp: datetime
    new_title: str = ""


@dataclass(frozen=True, slots=True)
class Facts:
    wiki: str
    hidings: tuple[Hiding, ...] = ()
    blocks: tuple[Block, ...] = ()
    page_events: tuple[PageEvent, ...] = ()
    editors: tuple[Editor, ...] = ()
    hidden_log_ids: tuple[int, ...] = ()  # Entries of the block log whose reason must go.
    hidden_names: tuple[str, ...] = ()  # Hidden on all the edits that are stored so far.

    def __len__(self) -> int:
        return sum(map(len, self._lists()))

    def __add__(self, other: "Facts") -> "Facts":
        return Facts(self.wiki, *map(operator.add, self._lists(), other._lists()))

    def _lists(self) -> list[tuple[object, ...]]:
        return [getattr(self, each.name) for each in fields(self)[1:]]
