"""The paper's 24 features of the words that an edit inserted."""

import bz2
import zlib
from functools import lru_cache

from vandalwatch.domain.diffs import Diff
from vandalwatch.labeling.spelling import SPELLING, spelling

_COMPRESSION = ("lowest_lzw_ratio", "lowest_zlib_ratio", "lowest_bz2_ratio")
FEATURES = (*SPELLING, *_COMPRESSION)


@lru_cache(maxsize=2**13)  # Each fold asks for the same edits again.
def features(diff: Diff) -> tuple[float, ...]:
    """One value for each name in `FEATURES`. Without words, all are 0."""
    words = [word for sentence in diff.added for word in sentence.changed_words()]
    lowest = map(min, zip(*map(_ratios, words), strict=True)) if words else [0.0] * len(_COMPRESSION)
    return (*spelling(words), *lowest)


def lzw_codes(data: bytes) -> int:
    """How many codes Lempel-Ziv-Welch gives, starting from a table of the single bytes."""
    table: set[bytes] = set()
    start = 0
    for end in range(2, len(data) + 1):
        if end - start > 1 and data[start:end] not in table:
            table.add(data[start:end])
            start = end - 1
    # Each new entry put out one code, and the rest of the data is the last.
    return len(table) + bool(data)


@lru_cache(maxsize=2**16)  # bz2 sets up large tables for each word.
def _ratios(word: str) -> tuple[float, ...]:
    """Compressed size over plain size, which is low for `hahahahaha`."""
    data = word.encode(errors="replace")
    sizes = lzw_codes(data), len(zlib.compress(data)), len(bz2.compress(data, 1))
    return tuple(size / len(data) for size in sizes)
