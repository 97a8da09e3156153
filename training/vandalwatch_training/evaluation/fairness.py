"""Whether the alerts fall on logged-out editors more than their edits deserve."""

from collections.abc import Sequence
from dataclasses import dataclass

from vandalwatch_training.edit_corpus import Example
from vandalwatch_training.evaluation.scored import Figures, Scored

_ACCOUNTS = ("ip_address", "temporary", "registered", "hidden")


@dataclass(frozen=True)
class Fairness:
    # Logged-out editors' rate over that of all others. None if the others' is 0, or either made no edit.
    flagged_ratio: float | None
    vandalism_ratio: float | None
    accounts: dict[str, Figures]  # The kinds that occur.


def fairness(examples: Sequence[Example], scored: Scored, threshold: float) -> Fairness:
    logged_out = scored.where([example.logged_out for example in examples])
    others = scored.where([not example.logged_out for example in examples])
    accounts = [_account(example) for example in examples]
    return Fairness(
        flagged_ratio=_ratio(logged_out.flagged_share(threshold), others.flagged_share(threshold)),
        vandalism_ratio=_ratio(logged_out.vandalism_rate(), others.vandalism_rate()),
        accounts={
            kind: scored.where([account == kind for account in accounts]).figures(threshold)
            for kind in _ACCOUNTS
            if kind in accounts
        },
    )


def _account(example: Example) -> str:
    if example.info.user is None:
        return "hidden"
    if not example.logged_out:
        return "registered"
    return "temporary" if example.info.user.startswith("~") else "ip_address"


def _ratio(rate: float | None, other: float | None) -> float | None:
    return rate / other if rate is not None and other else None
