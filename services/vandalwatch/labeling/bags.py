"""Hashed bags of words, which linear models turn into one number each for the trees."""

import re
import zlib
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from vandalwatch.domain.diffs import Sentence

BUCKETS = 2**18
Bag = NDArray[np.int64]

_SECTION = re.compile(r"/\*[^*]*\*/")
_WORD = re.compile(r"[^\W\d]+")
_COMMENT_CHARS = 500  # The most that MediaWiki lets an editor type.
_GRAM_CHARS = 14


def typed_comment(comment: str | None) -> str:
    """The comment without the section heading that MediaWiki puts there."""
    return _SECTION.sub("", (comment or "")[:_COMMENT_CHARS]).strip()


def comment_bag(comment: str | None) -> Bag:
    words = _WORD.findall(typed_comment(comment).lower())
    return _bag(map(_bucket, [*words, *map(" ".join, pairwise(["", *words]))]))


def text_bag(sentences: Iterable[Sentence]) -> Bag:
    """The changed words, their pairs and their letter sequences."""
    buckets: list[int] = []
    for sentence in sentences:
        words = [token.lower() for token in sentence.changed_tokens()]
        buckets += (_bucket(" ".join(pair)) for pair in pairwise(words))
        for word in words:
            buckets += _word_buckets(word)
    return _bag(buckets)


def bag_value(bag: Bag) -> float:
    """What each entry counts, so that a long bag weighs no more than a short one."""
    return float(max(len(bag), 1) ** -0.5)


def bag_score(weights: NDArray[np.float32], bag: Bag) -> float:
    return float(weights[bag].sum()) * bag_value(bag)


@lru_cache(maxsize=2**15)
def _word_buckets(word: str) -> tuple[int, ...]:
    padded = f"^{word[:_GRAM_CHARS]}$"
    return _bucket(word), *(_bucket(f"#{padded[i : i + 4]}") for i in range(len(padded) - 3))


def _bucket(text: str) -> int:
    return zlib.crc32(text.encode()) % BUCKETS


def _bag(buckets: Iterable[int]) -> Bag:
    return np.array(sorted(set(buckets)), dtype=np.int64)
