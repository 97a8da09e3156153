"""The models that a wiki may use, and how they compare."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from vandalwatch.domain.goals import CapState, GoalState, Yield


class Choice(NamedTuple):
    """The version that a wiki uses, and the threshold of its goal if it has one."""

    version: str
    threshold: float | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Comparison:
    """Two models on cases from `since` on. `low` and `high` bound the candidate's gain in PR-AUC."""

    since: datetime
    vandalism: int
    good: int
    current_pr_auc: float
    candidate_pr_auc: float
    low: float
    high: float
    current_alerts: Yield
    candidate_alerts: Yield


class Decision(StrEnum):
    PROMOTED = "promoted"
    REJECTED = "rejected"
    HELD = "held"  # It is better, but its threshold or a person's choice stands in its way.
    TOO_LITTLE_DATA = "too_little_data"
    MEASURED = "measured"


@dataclass(frozen=True, slots=True, kw_only=True)
class Outcome:
    """What a job did about one of a wiki's models."""

    name: str
    decision: Decision
    reason: str
    current: str  # The version that was in use when the job began.
    candidate: str = ""
    comparison: Comparison | None = None


class Origin(StrEnum):
    DEFAULT = "default"  # Shipped, or from the model folder. It serves each wiki that has none of its own.
    RETRAINED = "retrained"
    IMPORTED = "imported"


@dataclass(frozen=True, slots=True)
class Figure:
    name: str
    value: float


@dataclass(frozen=True, slots=True, kw_only=True)
class ModelEntry:
    wiki: str
    name: str
    version: str
    origin: Origin
    in_use: bool
    added_at: datetime
    threshold: float  # That of the goal, if one is met.
    terms: str
    data: tuple[str, ...]
    trained_until: datetime | None
    figures: tuple[Figure, ...]
    outcome: Outcome | None  # Of its latest comparison.
    goal: GoalState | None
    promoted_at: datetime | None
    promoted_by: str
    rolled_back_at: datetime | None
    wiki_has_edits: bool
    cap: CapState | None
