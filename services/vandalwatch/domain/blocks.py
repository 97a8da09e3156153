"""Entries of a wiki's block log, and the time for which they keep someone from editing."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from itertools import groupby, zip_longest
from typing import NamedTuple

_NEVER = datetime.max.replace(tzinfo=UTC)


class BlockAction(StrEnum):
    BLOCK = "block"
    PARTIAL = "partial"  # From some pages only, so it settles nothing.
    UNBLOCK = "unblock"


@dataclass(frozen=True, slots=True)
class Block:
    """`target` is an account, an address or a range of them. With no `until`, a block has no end."""

    target: str
    action: BlockAction
    timestamp: datetime
    until: datetime | None = None
    reason: str = ""
    log_id: int = 0


class Term(NamedTuple):
    start: datetime
    end: datetime


class Terms:
    """When one user was blocked. `span` is how long after an edit a block still answers it."""

    def __init__(self, blocks: Iterable[Block], span: timedelta) -> None:
        self._span, self._terms = span, list[Term]()
        in_order = sorted(blocks, key=lambda block: (block.target, block.timestamp, block.log_id))
        for _, entries in groupby(in_order, key=lambda block: block.target):
            own = list(entries)
            self._terms += [
                Term(block.timestamp, min(block.until or _NEVER, later.timestamp if later else _NEVER))
                for block, later in zip_longest(own, own[1:])
                if block.action is BlockAction.BLOCK
            ]
        self._terms.sort()

    def in_force(self, time: datetime) -> Term | None:
        return next((term for term in self._terms if term.start <= time < term.end), None)

    def following(self, edited_at: datetime) -> Term | None:
        return next((term for term in self._terms if edited_at <= term.start <= edited_at + self._span), None)

    def stopping(self, edited_at: datetime) -> Term | None:
        """The block that has dealt with the author of an edit, if any."""
        return self.in_force(edited_at) or self.following(edited_at)
