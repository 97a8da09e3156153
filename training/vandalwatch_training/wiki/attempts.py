"""One attempt at a better model: fit it on earlier labels, and let later ones judge it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Protocol

from vandalwatch.domain.errors import TooLittleDataError
from vandalwatch.domain.goals import Tradeoff
from vandalwatch.domain.registry import Decision, Outcome
from vandalwatch.models.bundle import Bundle
from vandalwatch_training.wiki.trials import LEAST_CASES, Trial, compare

_DAWN = datetime.min.replace(tzinfo=UTC)
# A third of the vandalism is held out, but no more than it takes to see a small gain.
_HELD_OUT_SHARE, _MOST_HELD_OUT = 1 / 3, 500
_TIMES_GUESSING = 2  # A PR-AUC under this many times that of guessing shows that the labels are noise.


class Learner(Protocol):
    name: str
    noun: str
    least: int  # Vandal cases that fitting takes.
    vandal_times: list[datetime]  # In order.
    kept_vandalism: int  # More cases, which are only for fitting.

    def fit(self, until: datetime, base: Bundle, report: Callable[[str], None]) -> Bundle: ...

    def trials(self, bundles: Sequence[Bundle], after: datetime) -> list[Trial]: ...


@dataclass(frozen=True)
class Attempt:
    outcome: Outcome
    candidate: Bundle | None = None
    tradeoffs: Mapping[str, Tradeoff] = field(default_factory=dict)  # By version.


def retrain(
    learner: Learner, wiki: str, current: Bundle, base: Bundle, report: Callable[[str], None]
) -> Attempt:
    """The candidate that is promoted is the very one that was compared, and is not fitted again."""
    try:
        until = split_time(learner)
        if until <= (seen := _seen(wiki, current, base)):
            raise TooLittleDataError(
                f"too little data: no new vandal {learner.noun} to learn from, "
                f"as the model knows this wiki until {seen:%Y-%m-%d}"
            )
        candidate = learner.fit(until, base, report).of_wiki(wiki, until)
    except TooLittleDataError as error:
        return Attempt(_starved(current, error), None, measure(learner, wiki, current).tradeoffs)
    report("comparing it with the model in use")
    return judge(learner, wiki, current, candidate)


def judge(learner: Learner, wiki: str, current: Bundle, candidate: Bundle) -> Attempt:
    # The model in use is measured on all that it has not learnt from, so that a goal rests on the most.
    tradeoffs = measure(learner, wiki, current).tradeoffs
    try:
        old, new = learner.trials([current, candidate], _seen(wiki, current, candidate))
    except TooLittleDataError as error:
        return Attempt(_starved(current, error, candidate.version), candidate, tradeoffs)
    comparison = compare(old, new)
    skilled = comparison.candidate_pr_auc >= _TIMES_GUESSING * old.cases.base_rate
    better = skilled and comparison.low > 0
    how = "better" if better else "worse" if comparison.high < 0 else "not better beyond noise"
    how = how if skilled else "hardly better than guessing"
    outcome = Outcome(
        name=learner.name,
        decision=Decision.PROMOTED if better else Decision.REJECTED,
        reason=f"the candidate is {how} on {len(old.scores):,} later {learner.noun}",
        current=current.version,
        candidate=candidate.version,
        comparison=comparison,
    )
    return Attempt(outcome, candidate, {candidate.version: new.tradeoff(), **tradeoffs})


def fall_back(learner: Learner, wiki: str, current: Bundle, default: Bundle) -> Attempt | None:
    """A wiki's vandals change. Its own model goes once the default would win against it."""
    attempt = judge(learner, wiki, current, default)
    if attempt.outcome.decision is not Decision.PROMOTED:
        return None
    reason = attempt.outcome.reason.replace("the candidate is", "the default is now")
    return Attempt(replace(attempt.outcome, reason=reason), None, attempt.tradeoffs)


def measure(learner: Learner, wiki: str, current: Bundle) -> Attempt:
    try:
        (trial,) = learner.trials([current], _seen(wiki, current))
    except TooLittleDataError as error:
        return Attempt(_starved(current, error))
    reason = f"measured on {len(trial.scores):,} {learner.noun}"
    outcome = Outcome(name=learner.name, decision=Decision.MEASURED, reason=reason, current=current.version)
    return Attempt(outcome, None, {current.version: trial.tradeoff()})


def split_time(learner: Learner) -> datetime:
    """The last moment to learn from."""
    times, total = learner.vandal_times, len(learner.vandal_times) + learner.kept_vandalism
    held_out = min(round(total * _HELD_OUT_SHARE), _MOST_HELD_OUT, len(times) - 1, total - learner.least)
    if held_out < LEAST_CASES:
        raise TooLittleDataError(
            f"too little data: {len(times)} vandal {learner.noun} are labelled; it takes {learner.least} "
            f"to learn from, and {LEAST_CASES} later ones to compare on"
        )
    return times[-held_out - 1]


def _seen(wiki: str, *bundles: Bundle) -> datetime:
    return max(bundle.manifest.seen_of(wiki) or _DAWN for bundle in bundles)


def _starved(current: Bundle, error: TooLittleDataError, candidate: str = "") -> Outcome:
    return Outcome(
        name=current.manifest.name,
        decision=Decision.TOO_LITTLE_DATA,
        reason=str(error),
        current=current.version,
        candidate=candidate,
    )
