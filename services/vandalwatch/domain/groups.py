"""Groups of accounts, and the evidence that they are made from."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, slots=True, order=True)
class Sighting:
    """An edit that raised an alert, or at which (or at whose revert) its author was over the threshold."""

    title: str
    timestamp: datetime
    user: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Group:
    """`score` ranks the evidence from 0 to 1. It is not a probability."""

    id: str
    wiki: str
    users: tuple[str, ...]
    score: float
    pages: tuple[str, ...]
    first_time: datetime
    last_time: datetime


@dataclass(frozen=True, slots=True)
class GroupPage:
    groups: tuple[Group, ...]
    next_page_token: str
