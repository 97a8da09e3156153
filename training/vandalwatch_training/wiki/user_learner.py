"""Fits and tries user models on one wiki's accounts."""

import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime

import numpy as np

from vandalwatch.domain.records import EditRecord, events_by_user
from vandalwatch.domain.users import WINDOW_EVENTS, EventKind
from vandalwatch.models.bundle import USER_MODEL, Bundle
from vandalwatch.scoring.model import UserModel
from vandalwatch_training.edit_corpus import VANDALISM_PER_AUTHOR
from vandalwatch_training.measures import threshold_for_goal
from vandalwatch_training.users.accounts import BASE_RATE, Account
from vandalwatch_training.users.draft import Draft
from vandalwatch_training.users.edit_weights import MIN_ACCOUNTS, fit_edit_weights
from vandalwatch_training.users.live import Scores, scores_of
from vandalwatch_training.users.training import train_behaviour
from vandalwatch_training.users.umd import FIRST_EDITS
from vandalwatch_training.wiki.edit_learner import inherited_terms
from vandalwatch_training.wiki.history import WikiHistory
from vandalwatch_training.wiki.labels import Labels
from vandalwatch_training.wiki.trials import Cases, Trial

_MAX_VANDALS, _GOOD_PER_VANDAL = 1000, 3
_MAX_TRIED = 20_000


class UserLearner:
    """An account belongs to the time of its first edit."""

    name, noun, least, kept_vandalism = USER_MODEL, "accounts", MIN_ACCOUNTS, 0

    def __init__(self, history: WikiHistory, labels: Labels, seed: int = 0) -> None:
        self._history, self._labels, self._seed = history, labels, seed
        accounts = sorted(self._labelled(history.records), key=lambda account: account.events[0])
        self._accounts = labels.settled(
            accounts, lambda each: each.events[0].timestamp, lambda each: each.vandal
        )
        self.vandal_times = [account.events[0].timestamp for account in self._accounts if account.vandal]

    def _labelled(self, records: Sequence[EditRecord]) -> Iterator[Account]:
        """As far into their history as training reads.

        An account that was reverted for other reasons is no vandal, or every revert would mark one.
        """
        labels, conduct = self._labels, self._labels.conduct
        counts = Counter((each.info.user, each.vandalism) for each in labels.edits)
        due = Counter(each.info.user for each in records if each.info.timestamp <= labels.settled_by)
        for (_, name), events in events_by_user(records).items():
            bad, good, first = counts[name, True], counts[name, False], events[0].timestamp
            edits = max(due[name], bad + good)
            by_edits = bad > good and (2 * bad > edits or bad >= VANDALISM_PER_AUTHOR)
            vandal = conduct.reviewed.get(name, conduct.is_vandal(name, first) or by_edits)
            clean = edits and 2 * labels.accusations[name] <= good and not conduct.blocked.get(name)
            if vandal or clean or name in conduct.reviewed:
                blocked = min((time for time in conduct.blocked.get(name, ()) if time >= first), default=None)
                yield Account(name, events, vandal, blocked).part(0, FIRST_EDITS + WINDOW_EVENTS)

    def fit(self, until: datetime, base: Bundle, report: Callable[[str], None]) -> Bundle:
        draft, metrics = self.draft(until, base, report)
        wiki = self._history.wiki
        return draft.bundle([*base.manifest.data, wiki], inherited_terms(base, wiki), metrics)

    def draft(
        self, until: datetime, start: Bundle | None, report: Callable[[str], None]
    ) -> tuple[Draft, dict[str, float]]:
        """A stored edit score is from before any model had learnt from the edit, as its weight needs."""
        accounts = [
            replace(account, events=events)
            for account in self._accounts
            if (events := [event for event in account.events if event.timestamp <= until])
        ]
        vandals = [account for account in accounts if account.vandal][-_MAX_VANDALS:]
        good = [account for account in accounts if not account.vandal]
        good = random.Random(self._seed).sample(good, min(len(good), _GOOD_PER_VANDAL * len(vandals)))
        draft, metrics = train_behaviour(vandals + good, self._seed, report, start)
        scored = accounts[-_MAX_TRIED:]
        weights = fit_edit_weights(draft, scored)
        others = [account.part(0, FIRST_EDITS) for account in scored if not account.vandal]
        threshold = threshold_for_goal([own.max() for own in scores_of(draft.model(weights), others)])
        draft = replace(draft, parameters={**draft.parameters, "threshold": threshold})
        return draft.with_edit_weights(weights), metrics

    def trials(self, bundles: Sequence[Bundle], after: datetime) -> list[Trial]:
        later = [account for account in self._accounts if account.events[0].timestamp > after]
        return account_trials(later[-_MAX_TRIED:], bundles, after)


def account_trials(later: Sequence[Account], bundles: Sequence[Bundle], after: datetime) -> list[Trial]:
    accounts = [account.part(0, FIRST_EDITS) for account in later]
    cases = Cases(
        since=min((account.events[0].timestamp for account in accounts), default=after),
        labels=np.array([account.vandal for account in accounts], dtype=bool),
        authors=[account.name for account in accounts],
        base_rate=BASE_RATE,
    )
    return [_trial(cases, accounts, UserModel(bundle)) for bundle in bundles]


def _trial(cases: Cases, accounts: Sequence[Account], model: UserModel) -> Trial:
    scores = scores_of(model, accounts)
    return Trial(
        cases=cases,
        scores=np.array([*map(_peak_while_editing, accounts, scores)]),
        alert_scores=np.array([own.max() for own in scores]),
        threshold=model.threshold,
    )


def _peak_while_editing(account: Account, scores: Scores) -> float:
    """Reverts make most labels, so a model must not win by noticing those that come after the last edit."""
    in_time = [
        position
        for position, event in enumerate(account.events)
        if event.kind is EventKind.EDIT and (account.blocked is None or event.timestamp < account.blocked)
    ]
    return float(scores[: max(in_time, default=0) + 1].max())
