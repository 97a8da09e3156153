"""Draws the paper's samples: vandal edits, and so many times as many normal ones."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from vandalwatch_training.edit_corpus import Example
from vandalwatch_training.evaluation.words import word_truth

RATIOS = (1, 2, 4)  # Normal edits for each vandal edit.
MIN_VANDAL_EDITS = 20  # Two for each of ten folds.


def usable(examples: Iterable[Example]) -> list[Example]:
    """The paper's examples are sentences of articles, so an edit must have left one, with a word in it."""
    return [e for e in examples if e.trusted and e.info.namespace == 0 and word_truth(e)]


@dataclass(frozen=True)
class Pool:
    """Every ratio has the same vandal edits, and the normal ones of the ratios below it."""

    vandal: list[Example]
    normal: list[Example]

    @classmethod
    def draw(cls, examples: Sequence[Example], max_vandal_edits: int, seed: int) -> Self:
        # Sorted first, so that the order of the files does not matter.
        shuffled = sorted(examples, key=lambda example: example.info.key)
        random.Random(seed).shuffle(shuffled)
        normal = [example for example in shuffled if not example.vandalism]
        vandal = [example for example in shuffled if example.vandalism]
        return cls(vandal[: min(max_vandal_edits, len(normal) // max(RATIOS))], normal)

    def at(self, ratio: int) -> list[Example]:
        return self.vandal + self.normal[: ratio * len(self.vandal)]


def shortage(examples: Sequence[Example]) -> str | None:
    """Why these are too few for every ratio, if they are."""
    vandal = sum(example.vandalism for example in examples)
    normal, normal_needed = len(examples) - vandal, MIN_VANDAL_EDITS * max(RATIOS)
    if vandal >= MIN_VANDAL_EDITS and normal >= normal_needed:
        return None
    return (
        f"too few cases: {vandal} vandal and {normal} normal edits of articles' sentences, "
        f"where it takes {MIN_VANDAL_EDITS} and {normal_needed}"
    )
