"""Hashed bags of words, which linear models turn into one number each for the trees."""

import re
from collections.abc import Iterable
from itertools import pairwise
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

BUCKETS = 2**18
Bag = NDArray[np.int32]

_WORD = re.compile(r"[^\W\d]+")
_ADDRESS_CHARS = 60  # The site, and the start of the path.
_GRAM_CHARS = 14  # Letters further into a word add little, and gibberish has no end of them.


def comment_bag(typed: str) -> Bag:
    words = _WORD.findall(typed.lower())
    return bag(_buckets([*words, *map(" ".join, pairwise(["", *words]))]))


def word_buckets(word: str) -> list[int]:
    """The word, and its sequences of four letters."""
    padded = f"^{word[:_GRAM_CHARS]}$"
    return _buckets([f"={word}", *[padded[i : i + 4] for i in range(len(padded) - 3)]])


def address_buckets(url: str) -> list[int]:
    """The words of a web address."""
    return _buckets([f"={word}" for word in _WORD.findall(url[:_ADDRESS_CHARS])])


def _buckets(texts: list[str]) -> list[int]:
    return [crc32(text.encode()) % BUCKETS for text in texts]


def bag(buckets: Iterable[int]) -> Bag:
    distinct = set(buckets)
    return np.fromiter(distinct, np.int32, len(distinct))


def bag_value(entries: Bag) -> float:
    """What each entry counts, so that a long bag weighs no more than a short one."""
    return float(max(len(entries), 1) ** -0.5)


def bag_score(weights: NDArray[np.float32], entries: Bag) -> float:
    return float(weights.take(entries).sum(dtype=np.float64)) * bag_value(entries)
