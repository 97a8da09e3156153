"""Splits examples for cross-validation, so that a held-out part is as new as what the model will meet."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedGroupKFold

from vandalwatch_training.edit_corpus import Example, Label

FOLDS = 5


def fold_numbers(examples: Sequence[Example], seed: int, by_author: bool) -> NDArray[np.int64]:
    """A minor wiki is held out whole, as an unknown language would be, and a major one by page.

    Where either class has too few pages for that, the split is by author or, failing that, by edit.
    """
    vandalism = Counter(example.info.wiki for example in examples if example.vandalism)
    major = {wiki for wiki, count in vandalism.items() if count * FOLDS > vandalism.total()}
    groupings = (
        [f"{e.info.wiki} {e.info.title if e.info.wiki in major else ''}" for e in examples],
        [example.info.user or "" for example in examples],
        [str(number) for number in range(len(examples))],
    )
    groups = next(each for each in groupings[by_author:] if _fewest_groups(each, examples) >= FOLDS)
    splitter = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=seed)
    numbers = np.zeros(len(examples), dtype=np.int64)
    # Given labels are spread evenly too. Else a few long histories would crowd them all into one fold.
    strata = [2 * (example.label is Label.GIVEN) + example.vandalism for example in examples]
    for number, (_, held_out) in enumerate(splitter.split(groups, strata, groups)):
        numbers[held_out] = number
    return numbers


def _fewest_groups(groups: Sequence[str], examples: Sequence[Example]) -> int:
    labelled = set(zip((example.vandalism for example in examples), groups, strict=True))
    return min(Counter(vandalism for vandalism, _ in labelled).values())
