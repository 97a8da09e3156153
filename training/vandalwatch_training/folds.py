"""Splits examples for cross-validation, so that a held-out part is as new as what the model will meet."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedGroupKFold

from vandalwatch_training.edit_corpus import Example

FOLDS = 5


def fold_numbers(examples: Sequence[Example], seed: int) -> NDArray[np.int64]:
    """A minor wiki is held out whole, as an unknown language would be, and a major one by page.

    With too few pages for that, the split is by author.
    """
    vandalism = Counter(example.info.wiki for example in examples if example.vandalism)
    major = {wiki for wiki, count in vandalism.items() if count * FOLDS > vandalism.total()}
    groups = [f"{e.info.wiki} {e.info.title if e.info.wiki in major else ''}" for e in examples]
    if len({group for group, e in zip(groups, examples, strict=True) if e.vandalism}) < FOLDS:
        groups = [example.info.user or "" for example in examples]
    splitter = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=seed)
    numbers = np.zeros(len(examples), dtype=np.int64)
    for number, (_, held_out) in enumerate(splitter.split(groups, [e.vandalism for e in examples], groups)):
        numbers[held_out] = number
    return numbers
