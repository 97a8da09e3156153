"""What a part-of-speech tagger is given, and what it gives back."""

from collections.abc import Sequence
from typing import Protocol

from vandalwatch.domain.diffs import UNREAD_ZONES, Zone


class Tagger(Protocol):
    """Tags one language. Threads may share it."""

    version: str

    def tag(self, sentences: Sequence[Sequence[str]]) -> list[list[str]]:
        """A Universal POS tag for each word of each sentence. A sentence may be empty."""


def readable_positions(zones: Sequence[Zone]) -> list[int]:
    """A tagger gets the words as a reader meets them, with markup and addresses taken out."""
    return [position for position, zone in enumerate(zones) if zone not in UNREAD_ZONES]
