"""An edit as callers give it, and the trimmed revision that travels through the platform."""

from collections.abc import Sized
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from vandalwatch.domain.errors import InvalidInputError
from vandalwatch.domain.users import is_logged_out

MAX_TEXT_BYTES = 16 * 2**20  # Eight times the largest page that MediaWiki accepts by default.
MAX_BATCH_EDITS = 1000  # Keeps one transaction well inside a call's deadline.
MAX_ID = 2**63 - 1


def check_batch_size(batch: Sized, noun: str = "edits") -> None:
    if len(batch) > MAX_BATCH_EDITS:
        raise InvalidInputError(f"the batch has {len(batch):,} {noun}; the limit is {MAX_BATCH_EDITS:,}")


class EditKey(NamedTuple):
    wiki: str
    rev_id: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Edit:
    """One edit with its texts. The fields are the keys of edit JSONL."""

    wiki: str
    rev_id: int
    title: str
    user: str | None
    timestamp: datetime
    old_text: str | None = None
    new_text: str | None = None
    excerpt: bool = False
    old_size: int | None = None
    comment: str | None = None
    parent_id: int | None = None
    page_id: int | None = None
    namespace: int | None = None
    lang: str | None = None
    categories: tuple[str, ...] = ()
    reverted_at: datetime | None = None
    reverted_by: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class EditInfo:
    """Who edited what and when, with the defaults filled in."""

    wiki: str
    rev_id: int
    title: str
    user: str | None
    timestamp: datetime
    comment: str | None
    parent_id: int | None
    page_id: int | None
    namespace: int
    lang: str
    categories: tuple[str, ...]

    @property
    def key(self) -> EditKey:
        return EditKey(self.wiki, self.rev_id)

    @property
    def logged_out(self) -> bool:
        return self.user is not None and is_logged_out(self.user)

    def clashes_with(self, other: "EditInfo") -> bool:
        """Two edits with one key, as when two private wikis keep the default id. A move keeps the time."""
        return self.title != other.title and self.timestamp != other.timestamp


def describe_clash(left_out: EditInfo) -> str:
    return (
        f"revision {left_out.rev_id} of {left_out.wiki} is already another edit, so the one on "
        f"{left_out.title!r} is left out; if that is another wiki, give it its own id (an export's <dbname>)"
    )


@dataclass(frozen=True, slots=True, kw_only=True)
class Change:
    """Both texts less the lines that they share at each end. The new one starts at character `offset`."""

    old_text: str
    new_text: str
    offset: int
    old_size: int | None  # The whole old page's bytes, which an excerpt may not tell.
    size_change: int
    lang: str


@dataclass(frozen=True, slots=True)
class Revert:
    """When an edit was undone, and by whom as far as that is known."""

    timestamp: datetime
    user: str | None = None
    rev_id: int | None = None


@dataclass(frozen=True, slots=True)
class Hidden:
    """The parts of a revision that its wiki hides."""

    text: bool = False
    user: bool = False
    comment: bool = False

    def __bool__(self) -> bool:
        return self.text or self.user or self.comment

    def __or__(self, other: "Hidden") -> "Hidden":
        return Hidden(self.text or other.text, self.user or other.user, self.comment or other.comment)


NOTHING_HIDDEN = Hidden()


@dataclass(frozen=True, slots=True)
class Undone:
    """The revisions of its own page that the wiki says an edit undid."""

    first_rev_id: int
    last_rev_id: int

    def holds(self, rev_id: int) -> bool:
        return self.first_rev_id <= rev_id <= self.last_rev_id


@dataclass(frozen=True, slots=True, kw_only=True)
class Revision:
    """An edit as ingestion takes it. `change` is None when a text is not available."""

    info: EditInfo
    change: Change | None
    sha1: bytes | None = None
    parent_sha1: bytes | None = None
    revert: Revert | None = None
    # The reader saw no earlier revision and took the page to be new. A store may know better.
    assumed_first: bool = False
    hidden: Hidden = NOTHING_HIDDEN
    undoes: Undone | None = None
    trusted: bool = False
    problem: str = ""  # Why there is no `change`, if the reader knows.
