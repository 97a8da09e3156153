"""An account with its label, as a live wiki would have seen it."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

import numpy as np
from numpy.typing import NDArray

from vandalwatch.domain.users import EventKind, UserEvent
from vandalwatch.scoring.windows import History

BASE_RATE = 0.017  # The share of vandals among the new accounts of UMDWikipedia's months.


@dataclass(frozen=True)
class Account:
    name: str
    events: list[UserEvent]
    vandal: bool
    blocked: datetime | None = None

    @property
    def history(self) -> History:
        return History.whole(self.name, self.events)

    @property
    def edit_positions(self) -> list[int]:
        return [position for position, event in enumerate(self.events) if event.kind is EventKind.EDIT]

    def part(self, first: int, count: int) -> Self:
        """So many edits from the `first` on, and their reverts."""
        kept = {self.events[position].rev_id for position in self.edit_positions[first : first + count]}
        return replace(self, events=[event for event in self.events if event.rev_id in kept])


def base_rate_weights(vandal: NDArray[np.bool_]) -> NDArray[np.float64]:
    """They add up to 1, and the vandals' to `BASE_RATE`."""
    return np.where(vandal, BASE_RATE / int(vandal.sum()), (1 - BASE_RATE) / int((~vandal).sum()))
