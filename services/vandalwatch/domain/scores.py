"""A revision's bare score, for tools that were made for Lift Wing and ORES."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from vandalwatch.domain.records import EditRecord
from vandalwatch.domain.verdicts import SOUND_SCORE

MAX_REVISIONS = 50  # A request, as in ORES and in the Action API.


class Obstacle(StrEnum):
    MISSING = "missing"  # The wiki does not have the revision, or has deleted its page.
    HIDDEN = "hidden"
    PARENT_MISSING = "parent_missing"
    PARENT_HIDDEN = "parent_hidden"
    UNSCORABLE = "unscorable"
    UNAVAILABLE = "unavailable"  # The wiki could not be asked just now.


@dataclass(frozen=True, slots=True)
class RevisionScore:
    """It has either a `score`, from that `model`, or an `obstacle`."""

    rev_id: int
    score: float | None = None
    model: str = ""
    obstacle: Obstacle | None = None

    @classmethod
    def of(cls, record: EditRecord) -> Self:
        """These tools get no `alert` to tell them that a repair is not to blame for what it restores."""
        rev_id, score = record.info.rev_id, record.verdict.edit_score
        if record.hidden.text:
            return cls(rev_id, obstacle=Obstacle.MISSING if record.deleted_at else Obstacle.HIDDEN)
        if score is None:
            return cls(
                rev_id, obstacle=Obstacle.PARENT_HIDDEN if record.parent_hidden else Obstacle.UNSCORABLE
            )
        return cls(rev_id, min(score, SOUND_SCORE) if record.repair else score, record.verdict.model)
