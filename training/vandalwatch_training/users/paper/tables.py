"""The paper's two tables: detection at a user's last edit, and early detection."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import repeat

import numpy as np
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score

from vandalwatch_training.users.paper.experiment import Experiment

LAST_EDIT = ("precision", "recall", "f1", "accuracy")
EARLY = ("early_precision", "early_recall", "early_f1", "edits_spared", "detected_early")

# By threshold, in the order of the names above. All but the edits are percentages.
PUBLISHED = {
    0.5: (88.35, 96.67, 92.32, 91.33, 84.10, 99.07, 90.97, 3.50, 97.35),
    0.6: (88.69, 96.01, 92.20, 91.24, 84.96, 98.99, 91.44, 3.48, 96.87),
    0.7: (89.31, 94.85, 92.00, 91.10, 85.81, 98.82, 91.86, 3.41, 95.94),
    0.8: (90.36, 92.27, 91.31, 90.52, 86.88, 98.76, 92.44, 3.33, 93.34),
    0.9: (93.13, 74.10, 82.53, 83.09, 89.89, 98.34, 93.93, 2.48, 72.32),
}


@dataclass(frozen=True)
class Cell:
    """The mean and the standard deviation over seeds."""

    mean: float
    spread: float
    published: float | None = None


@dataclass(frozen=True)
class Tables:
    aspects: list[str]
    reverts: str
    has_categories: bool
    training_users: int
    test_users: int
    early_users: int  # The test users with two or more edits.
    seeds: int
    roc_auc: Cell
    rows: dict[float, dict[str, Cell]]


def measure(experiment: Experiment, seeds: int, comparable: bool, report: Callable[[str], None]) -> Tables:
    """The published figures are `comparable` only on the paper's dataset."""
    tested = [i for i, subject in enumerate(experiment.subjects) if subject.for_testing]
    labels = [experiment.subjects[i].vandal for i in tested]
    runs, areas = [], []
    for seed in range(seeds):
        report(f"fitting the paper's model, seed {seed + 1} of {seeds}")
        outcomes = experiment.run(seed)
        scores = [outcomes[i].scores.tolist() for i in tested]
        runs.append([figures(labels, scores, threshold) for threshold in PUBLISHED])
        areas.append(roc_auc_score(labels, [own[-1] for own in scores]))
    means, spreads = np.mean(runs, axis=0).tolist(), np.std(runs, axis=0).tolist()
    return Tables(
        aspects=experiment.aspects,
        reverts=experiment.reverts,
        has_categories=experiment.has_categories,
        training_users=len(experiment.subjects) - len(tested),
        test_users=len(tested),
        early_users=sum(len(experiment.subjects[i].steps) > 1 for i in tested),
        seeds=seeds,
        roc_auc=Cell(float(np.mean(areas)), float(np.std(areas))),
        rows={
            threshold: dict(
                zip(
                    LAST_EDIT + EARLY,
                    map(Cell, mean, spread, published if comparable else repeat(None)),
                    strict=True,
                )
            )
            for (threshold, published), mean, spread in zip(PUBLISHED.items(), means, spreads, strict=True)
        },
    )


def figures(labels: Sequence[bool], scores: Sequence[Sequence[float]], threshold: float) -> list[float]:
    """A vandal is detected early if an edit of theirs follows the flag. Those edits are the ones spared."""
    at_last = [own[-1] > threshold for own in scores]
    longer = [(vandal, own) for vandal, own in zip(labels, scores, strict=True) if len(own) > 1]
    ever = [max(own) > threshold for _, own in longer]
    spared = [
        next((len(own) - 1 - step for step, score in enumerate(own) if score > threshold), 0)
        for vandal, own in longer
        if vandal
    ] or [0]
    return [
        *_percentages(labels, at_last),
        100 * float(np.mean(np.equal(labels, at_last))),
        *_percentages([vandal for vandal, _ in longer], ever),
        float(np.mean(spared)),
        100 * np.count_nonzero(spared) / len(spared),
    ]


def _percentages(labels: Sequence[bool], flags: Sequence[bool]) -> list[float]:
    if not labels:
        return [0.0] * 3
    found = precision_recall_fscore_support(labels, flags, average="binary", zero_division=0)
    return [100 * float(each) for each in found[:3]]
