"""Cross-validates each detector within a language, and tests it on each other language."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from sklearn.model_selection import StratifiedKFold

from vandalwatch_training.edit_corpus import Example
from vandalwatch_training.evaluation.scored import Scored
from vandalwatch_training.evaluation.words import scored_words
from vandalwatch_training.measures import Areas
from vandalwatch_training.paper.detectors import METHODS, Guesses, fit
from vandalwatch_training.paper.languages import Language
from vandalwatch_training.paper.samples import RATIOS

FOLDS = 10  # As in the paper.
WORD, EDIT = "word", "edit"


@dataclass(frozen=True, kw_only=True)
class Result:
    """Cross-validated if `train` and `test` are one language."""

    train: str
    test: str
    stand_ins: tuple[str, ...]  # The languages that stood in for either.
    ratio: int
    method: str
    level: str
    cases: int  # Words or edits, by `level`.
    vandal_cases: int
    roc_auc: float | None
    pr_auc: float | None


def run_experiments(
    languages: Sequence[Language], seed: int, report: Callable[[str], None] = lambda _: None
) -> Iterator[Result]:
    for train, ratio in product(languages, RATIOS):
        sample = train.pool.at(ratio)
        report(f"{train.title}: {len(sample):,} edits at {ratio}:1")
        for method in METHODS:
            yield from _results(train, train, ratio, method, *_cross_validate(method, sample, seed))
            detector = fit(method, sample, seed)
            for test in languages:
                if test is not train:
                    unseen = test.pool.at(ratio)
                    yield from _results(train, test, ratio, method, unseen, detector.guess(unseen))


def _cross_validate(method: str, sample: Sequence[Example], seed: int) -> tuple[list[Example], Guesses]:
    """Each edit with the guess of the one detector that saw none of its sentences."""
    examples: list[Example] = []
    guesses = Guesses([], [])
    labels = [example.vandalism for example in sample]
    for fitted, held_out in StratifiedKFold(FOLDS, shuffle=True, random_state=seed).split(labels, labels):
        unseen = [sample[i] for i in held_out]
        edits, words = fit(method, [sample[i] for i in fitted], seed).guess(unseen)
        examples += unseen
        guesses.edits.extend(edits)
        guesses.words.extend(words)
    return examples, guesses


def _results(
    train: Language, test: Language, ratio: int, method: str, examples: Sequence[Example], guesses: Guesses
) -> Iterator[Result]:
    levels = {WORD: scored_words(examples, guesses.words)} if guesses.words else {}
    for level, scored in (levels | {EDIT: Scored.of(examples, guesses.edits)}).items():
        areas = Areas.of(scored.labels, scored.scores)  # Unweighted: the ratio sets the balance.
        yield Result(
            train=train.lang,
            test=test.lang,
            stand_ins=tuple(sorted({*train.stand_ins, *test.stand_ins})),
            ratio=ratio,
            method=method,
            level=level,
            cases=len(scored.labels),
            vandal_cases=int(scored.labels.sum()),
            roc_auc=areas.roc_auc,
            pr_auc=areas.pr_auc,
        )
