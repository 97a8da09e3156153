"""Alerts, and the ways to ask for them."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from vandalwatch.domain.groups import Group
from vandalwatch.domain.verdicts import EditReport


class AlertKind(StrEnum):
    EDIT = "edit"
    USER = "user"
    GROUP = "group"


class AlertStatus(StrEnum):
    OPEN = "open"
    RESOLVED = "resolved"
    WITHDRAWN = "withdrawn"


class AlertOrder(StrEnum):
    NEWEST = "newest"
    RISKIEST = "riskiest"


@dataclass(frozen=True, slots=True, kw_only=True)
class Alert:
    """`edit` is the flagged edit, the one at which a user's score crossed the threshold, or a group's latest.

    A group's alert has the group as it is now, if it still exists.
    """

    id: int
    wiki: str
    kind: AlertKind
    subject: str
    episode: int
    status: AlertStatus
    score: float
    timestamp: datetime
    backfill: bool
    edit: EditReport
    group: Group | None = None
    reviewed: bool = False


class RaisedAlert(NamedTuple):
    """A live alert that is new."""

    wiki: str
    occurred_at: datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class AlertFilter:
    """Each field that is set narrows the alerts down."""

    wiki: str = ""
    user: str = ""
    kind: AlertKind | None = None
    status: AlertStatus | None = None
    live_only: bool = False
    reviewed: bool | None = None


@dataclass(frozen=True, slots=True)
class AlertPage:
    """Watching from the first page's `cursor` yields every change that the list does not show."""

    alerts: tuple[Alert, ...]
    next_page_token: str
    cursor: str


@dataclass(frozen=True, slots=True)
class AlertChange:
    """An alert that was raised (`new`) or changed. Watch from `cursor` to go on after it."""

    alert: Alert
    new: bool
    cursor: str
