"""Accounts, and the events that their score is made from."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from vandalwatch.domain.blocks import Block

# A user's score depends on no more than this many of their latest events, from this many days.
WINDOW_EVENTS = 64
WINDOW_DAYS = 365  # With 90, the many good users who come back after a pause look as new as any vandal.
ADDRESS_WINDOW_DAYS = 7  # An address passes from one person to another.
_QUIET_DAYS = 90
_USER_NAMESPACES = (2, 3)

# IPv4 (with the masked last part of early Wikipedia) or IPv6.
_ADDRESS = re.compile(r"(\d{1,3}\.){3}(\d{1,3}|xxx)|([\da-fA-F]{0,4}:){2,7}[\da-fA-F]{0,4}")
_TEMPORARY = re.compile(r"~\d[\d-]*")


def is_address(name: str) -> bool:
    return _ADDRESS.fullmatch(name) is not None


def is_logged_out(name: str) -> bool:
    """An address or a temporary account."""
    return is_address(name) or _TEMPORARY.fullmatch(name) is not None


def page_owner(title: str, namespace: int) -> str | None:
    """The user whose user page or talk page this is, or a subpage of those."""
    return title.partition(":")[2].partition("/")[0] if namespace in _USER_NAMESPACES else None


def window_span(name: str) -> timedelta:
    """How long an event counts for or against the user."""
    return timedelta(days=ADDRESS_WINDOW_DAYS if is_address(name) else WINDOW_DAYS)


def quiet_span(name: str) -> timedelta:
    """A user who is flagged again after this long without being so starts a new episode, with a new alert."""
    return min(window_span(name), timedelta(days=_QUIET_DAYS))


class UserKey(NamedTuple):
    wiki: str
    name: str


class EventKind(StrEnum):
    # An edit sorts before its revert in the same second because "edit" < "revert".
    EDIT = "edit"
    REVERT = "revert"


@dataclass(frozen=True, slots=True, order=True)
class UserEvent:
    """An edit by the user, or someone else's revert of it `delay_s` later. Sorts in the model's order.

    `edit_score` and `repair` are the edit's in both cases.
    """

    timestamp: datetime
    rev_id: int
    kind: EventKind
    title: str
    namespace: int
    delay_s: float = 0.0
    edit_score: float | None = None
    repair: bool = False


@dataclass(frozen=True, slots=True)
class UserScore:
    """The model's view of a user just after one event."""

    event: UserEvent
    score: float
    flagged: bool


@dataclass(frozen=True, slots=True)
class ScoredEvent:
    """An event with the user's score just after it, which is None until it has been worked out."""

    event: UserEvent
    user_score: float | None


@dataclass(frozen=True, slots=True)
class Influence:
    """What one aspect of a history adds to the log odds, and the events that moved it most that way.

    `attention` is None for the edit scores, which are added outside the network.
    """

    aspect: str
    attention: float | None
    weight: float
    events: tuple[UserEvent, ...]


@dataclass(frozen=True, slots=True)
class SimilarUser:
    """Someone who behaves alike, by the cosine of the two embeddings."""

    user: str
    cosine: float
    user_score: float


@dataclass(frozen=True, slots=True)
class Editor:
    """What the wiki said of an account at `seen_at`. It is for display, and never a model's input."""

    name: str
    seen_at: datetime
    groups: tuple[str, ...] = ()
    edit_count: int | None = None
    registered_at: datetime | None = None


class AccountKind(StrEnum):
    ADDRESS = "address"
    TEMPORARY = "temporary"
    REGISTERED = "registered"
    BOT = "bot"


def account_kind(name: str, editor: Editor | None = None) -> AccountKind:
    if is_logged_out(name):
        return AccountKind.ADDRESS if is_address(name) else AccountKind.TEMPORARY
    return AccountKind.BOT if editor and "bot" in editor.groups else AccountKind.REGISTERED


@dataclass(frozen=True, slots=True, kw_only=True)
class UserReport:
    wiki: str
    user: str
    edits: int
    reverted_edits: int
    user_score: float | None
    first_alert_time: datetime | None
    model: str
    explanation: tuple[Influence, ...] = ()
    events: tuple[ScoredEvent, ...] = ()
    similar: tuple[SimilarUser, ...] = ()
    account: AccountKind = AccountKind.REGISTERED
    editor: Editor | None = None
    blocks: tuple[Block, ...] = ()
