"""Groups of accounts, and the evidence that they are made from."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

# Far under the alert threshold: a ring spreads its edits over accounts, and each alone may raise no alert.
SUSPECT_SCORE = 0.05


class Sighting(NamedTuple):
    """An edit that raised an alert, or at which (or at whose revert) its author had `SUSPECT_SCORE`.

    Never a repair, nor one that looks sound: its author may be a vandal's victim, on the vandal's page.
    """

    timestamp: datetime
    rev_id: int
    user: str
    title: str
    namespace: int = 0
    text: str = ""  # Its suspect words, with a space between each two.


class EvidenceKind(StrEnum):
    PAGE = "page"
    TEXT = "text"
    NAME = "name"
    NETWORK = "network"
    USER_PAGE = "user_page"


@dataclass(frozen=True, slots=True, kw_only=True)
class Evidence:
    """Something that these members share. Chance would give that about once in `exp(weight)` times."""

    kind: EvidenceKind
    value: str
    users: tuple[str, ...]
    first_time: datetime
    last_time: datetime
    weight: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Group:
    """`score` ranks the evidence from 0 to 1. It is not a probability."""

    id: str
    wiki: str
    users: tuple[str, ...]
    score: float
    alert: bool
    pages: tuple[str, ...]
    first_time: datetime
    last_time: datetime
    last_rev_id: int
    likeness: float  # The mean cosine of linked members' embeddings.
    evidence: tuple[Evidence, ...]


@dataclass(frozen=True, slots=True)
class GroupPage:
    groups: tuple[Group, ...]
    next_page_token: str
