"""What an edit changed. Every feature of the edit model is a function of this and of `EditInfo`."""

from dataclasses import dataclass
from typing import Literal

# Where in the wikitext a token stands. A `markup` token is the syntax itself.
Zone = Literal["prose", "heading", "link", "template", "table", "reference", "comment", "url", "markup"]

WordLabels = tuple[tuple[bool, ...], ...]  # For each token of each added sentence, whether it is vandalism.

UNREAD_ZONES = ("markup", "url")  # A reader of the page does not meet their tokens.
UNTAGGED = "X"  # Universal POS for "other": markup, addresses, and languages that have no tagger.


@dataclass(frozen=True, slots=True, kw_only=True)
class Sentence:
    """A changed sentence at character `start` of its text, with one entry a token in each tuple."""

    text: str
    start: int
    token_starts: tuple[int, ...]
    token_ends: tuple[int, ...]
    zones: tuple[Zone, ...]
    changed: tuple[bool, ...]
    tags: tuple[str, ...] = ()

    def tokens(self) -> list[str]:
        return [self.text[start:end] for start, end in zip(self.token_starts, self.token_ends, strict=True)]

    def changed_positions(self) -> list[int]:
        return [position for position, changed in enumerate(self.changed) if changed]

    def changed_words(self) -> list[str]:
        """The changed tokens that a reader of the page meets."""
        return [
            self.text[start:end]
            for start, end, zone, changed in zip(
                self.token_starts, self.token_ends, self.zones, self.changed, strict=True
            )
            if changed and zone not in UNREAD_ZONES
        ]


@dataclass(frozen=True, slots=True, kw_only=True)
class Diff:
    """The changed sentences of the new text (`added`, tagged) and of the old one (`removed`)."""

    added: tuple[Sentence, ...]
    removed: tuple[Sentence, ...]
    old_size: int | None
    size_change: int
    truncated: bool
