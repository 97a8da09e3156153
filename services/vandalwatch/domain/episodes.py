"""Cuts the times at which a user's score was over the threshold into episodes. Each is one alert."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from vandalwatch.domain.blocks import Term, Terms


class Flag(NamedTuple):
    """An event after which the user was flagged. For a revert, `edited_at` is the earlier time."""

    occurred_at: datetime
    edited_at: datetime
    rev_id: int
    score: float
    backfill: bool


@dataclass
class Episode:
    first: Flag
    block: Term | None = None


def episodes(flags: Iterable[Flag], terms: Terms, quiet: timedelta) -> list[Episode]:
    """One begins after a quiet span, or with an edit that is made when a block has run out.

    The reverts that follow a block belong to the episode that it ended.
    """
    found: list[Episode] = []
    previous = None
    for flag in flags:
        block = found[-1].block if found else None
        returned = block and flag.edited_at > block.end and not terms.in_force(flag.edited_at)
        if previous is None or flag.occurred_at - previous > quiet or returned:
            found.append(Episode(flag))
        episode = found[-1]
        # A late revert of what was done before the last block says nothing of this episode.
        if flag.edited_at >= episode.first.edited_at:
            episode.block = episode.block or terms.stopping(flag.edited_at)
        previous = flag.occurred_at
    return found
