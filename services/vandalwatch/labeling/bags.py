"""Hashed bags of words, which linear models turn into one number each for the trees."""

import re
from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from vandalwatch.labeling.lexicon import word_hash

BUCKETS = 2**18
Bag = NDArray[np.int32]

_WORD = re.compile(r"[^\W\d]+")
_ADDRESS_CHARS = 60  # The site, and the start of the path.
_GRAM_CHARS = 14  # Letters further into a word add little, and gibberish has no end of them.


def comment_bag(typed: str) -> Bag:
    words = _WORD.findall(typed.lower())
    return bag(word_hash(text) % BUCKETS for text in (*words, *map(" ".join, pairwise(["", *words]))))


def word_buckets(word: str) -> tuple[int, ...]:
    """The word, and its sequences of four letters."""
    padded = f"^{word[:_GRAM_CHARS]}$"
    texts = [f"={word}", *[padded[i : i + 4] for i in range(len(padded) - 3)]]
    return tuple([word_hash(text) % BUCKETS for text in texts])


def address_buckets(url: str) -> tuple[int, ...]:
    """The words of a web address."""
    return tuple([word_hash(f"={word}") % BUCKETS for word in _WORD.findall(url[:_ADDRESS_CHARS])])


def bag(buckets: Iterable[int]) -> Bag:
    return np.fromiter(set(buckets), np.int32)


def bag_value(entries: Bag) -> float:
    """What each entry counts, so that a long bag weighs no more than a short one."""
    return float(max(len(entries), 1) ** -0.5)


def bag_score(weights: NDArray[np.float32], entries: Bag) -> float:
    return float(weights[entries].sum(dtype=np.float64)) * bag_value(entries)
