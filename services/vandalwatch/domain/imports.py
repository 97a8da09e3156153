"""The state of a bulk import, as the platform reports it."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class BatchReceipt:
    """How many revisions of a batch were new to the platform, and how many of those got no edit score."""

    new: int
    unscored: int
    problems: tuple[str, ...]  # One for each revision that was left out.


@dataclass(frozen=True, slots=True, kw_only=True)
class Totals:
    """What stands against some wikis. Withdrawn alerts do not count."""

    edit_alerts: int
    open_edit_alerts: int
    user_alerts: int
    groups: int


@dataclass(frozen=True, slots=True)
class ImportState:
    """`totals` is set once no user waits for a score and the groups are up to date."""

    pending_users: int
    totals: Totals | None = None
