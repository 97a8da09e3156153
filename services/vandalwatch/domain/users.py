"""Accounts, and the events that their score is made from."""

import re
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

# A user's score depends on no more than this many of their latest events, from this many days.
WINDOW_EVENTS = 64
WINDOW_DAYS = 90

# IPv4 (with the masked last part of early Wikipedia), IPv6, or a temporary account.
_LOGGED_OUT = re.compile(r"(\d{1,3}\.){3}(\d{1,3}|xxx)|([\da-fA-F]{0,4}:){2,7}[\da-fA-F]{0,4}|~\d[\d-]*")


def is_logged_out(name: str) -> bool:
    return _LOGGED_OUT.fullmatch(name) is not None


class UserKey(NamedTuple):
    wiki: str
    name: str


class EventKind(StrEnum):
    # An edit sorts before its revert in the same second because "edit" < "revert".
    EDIT = "edit"
    REVERT = "revert"


@dataclass(frozen=True, slots=True, order=True)
class UserEvent:
    """An edit by the user, or someone else's revert of it `delay_s` later. Sorts in the model's order."""

    timestamp: datetime
    rev_id: int
    kind: EventKind
    title: str
    namespace: int
    delay_s: float = 0.0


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
    edit_score: float | None


@dataclass(frozen=True, slots=True, kw_only=True)
class UserReport:
    wiki: str
    user: str
    edits: int
    reverted_edits: int
    user_score: float | None
    first_alert_time: datetime | None
    model: str
    events: tuple[ScoredEvent, ...] = ()
