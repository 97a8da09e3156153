"""Comparing two models, and meeting a goal."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

from support.inputs import START
from vandalwatch.domain.errors import InvalidInputError, TooLittleDataError
from vandalwatch.domain.goals import Goal, GoalKind, GoalState
from vandalwatch_training.measures import areas
from vandalwatch_training.wiki.trials import Cases, Trial, compare, threshold_problem

LABELS = np.arange(600) < 60


def trial(scores, authors=range(600)):
    cases = Cases(since=START, labels=LABELS, authors=[*map(str, authors)], base_rate=0.085)
    return Trial(cases=cases, scores=scores, alert_scores=scores, threshold=0.5)


def noisy(seed, skill):
    """Rounded, so that there are ties."""
    return (1 / (1 + np.exp(1 - skill * LABELS - np.random.default_rng(seed).normal(size=600)))).round(2)


def test_the_areas_are_those_of_the_evaluation_and_only_a_real_gain_is_beyond_noise():
    weak, strong = noisy(0, 1), noisy(1, 3)
    found = compare(trial(weak), trial(strong))
    weights = np.where(LABELS, 0.085 / 60, 0.915 / 540)
    expected = [areas(LABELS, scores, weights)[1] for scores in (weak, strong)]
    assert [found.current_pr_auc, found.candidate_pr_auc] == pytest.approx(expected)
    assert 0 < found.low < expected[1] - expected[0] < found.high
    passes = sum(compare(trial(noisy(seed, 2)), trial(noisy(seed + 99, 2))).low > 0 for seed in range(20))
    assert passes <= 3


def test_a_gain_on_one_authors_edits_is_noise_however_many_they_are():
    before = noisy(0, 2)
    before[:40] = 0
    after = np.where(np.arange(600) < 40, 1, before)
    assert compare(trial(before), trial(after)).low > 0
    authors = [max(number, 39) for number in range(600)]
    assert compare(trial(before, authors), trial(after, authors)).low <= 0


@pytest.mark.parametrize(
    ("threshold", "rate", "met_now", "problem"),
    [
        (0.2, None, False, "its own threshold raises more false alerts"),
        (0.995, None, False, "its own threshold catches less"),
        (0.9, None, False, ""),
        (0.2, 0.01, True, ""),
        (0.2, 0.001, False, "its own threshold raises more false alerts"),
        (0.9, 0.001, True, "it cannot be shown to meet the wiki's goal"),
    ],
)
def test_a_better_ranking_can_come_with_worse_alerts(threshold, rate, met_now, problem):
    current, candidate = replace(trial(noisy(0, 3)), threshold=0.85), trial(noisy(1, 4))
    found = compare(current, replace(candidate, threshold=threshold))
    goal = rate and GoalState(Goal(GoalKind.FALSE_ALERTS, rate), current.alerts() if met_now else None)
    assert (threshold_problem(found, candidate.tradeoff(), goal) or "").partition(":")[0] == problem


def test_too_few_authors_are_too_little_data():
    with pytest.raises(TooLittleDataError, match="by 6 vandals and 54 other editors"):
        trial(noisy(0, 1), [number // 10 for number in range(600)])


@settings(max_examples=60)
@given(seed=st.integers(0, 999), kind=st.sampled_from(GoalKind), value=st.floats(0.006, 0.99))
def test_a_goal_is_met_by_the_threshold_that_catches_most(seed, kind, value):
    scores = noisy(seed, 2.5)

    def meets(threshold):
        flagged = LABELS[scores >= threshold]
        if kind is GoalKind.FALSE_ALERTS:
            return (~flagged).sum() <= value * 540
        return len(flagged) >= 10 and flagged.sum() >= value * len(flagged)

    best = max(((scores[LABELS] >= each).sum() for each in set(scores) if meets(each)), default=0)
    assume(best)
    found = trial(scores).tradeoff().meeting(Goal(kind, value))
    assert meets(found.threshold)
    assert found.recall == best / 60
    assert (found.recall_low, found.recall_high) == pytest.approx(
        binomtest(best, 60).proportion_ci(method="wilson"), abs=1e-4
    )


@pytest.mark.parametrize(
    ("goal", "message"),
    [
        (Goal(GoalKind.FALSE_ALERTS, 0.001), "it takes 3,000 good cases .* there are 540"),
        (Goal(GoalKind.PRECISION, 0.9), "no threshold meets that goal"),
    ],
)
def test_a_goal_that_the_data_cannot_show_is_refused(goal, message):
    with pytest.raises(InvalidInputError, match=message):
        trial(noisy(0, 0)).tradeoff().meeting(goal)
