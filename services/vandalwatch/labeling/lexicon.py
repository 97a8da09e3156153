"""How common a word is, in everyday language and in articles, and which pairs of words articles use."""

import zlib
from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

import safetensors.numpy

LEXICON_FILE = "lexicon.safetensors"
PAIR_BITS = 2**24  # With under a million pairs, one unknown pair in twenty passes for a known one.
STEPS = 15  # A frequency is stored as a byte: this many steps for each power of ten.


class Frequency(NamedTuple):
    """Each is a power of ten, and 0 if unknown."""

    everyday: float  # Uses in a billion words.
    articles: float  # Pages in a million that hold it.
    informal: float  # How much rarer in articles it is than words that are as common otherwise.


_UNKNOWN = Frequency(0.0, 0.0, 0.0)


def word_hash(word: str) -> int:
    return zlib.crc32(word.encode())


def pair_hashes(pairs: Iterable[tuple[str, str]]) -> list[int]:
    return [each % PAIR_BITS for each in map(zlib.crc32, map(str.encode, map(" ".join, pairs)))]


class Lexicon:
    """Takes words in lower case."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        arrays = safetensors.numpy.load(data)
        self._hashes = arrays["hashes"].data  # In rising order.
        self._frequencies = arrays["frequencies"].data  # Three for each hash.
        self._languages = frozenset(arrays["languages"].tobytes().decode().split())
        self._pairs = arrays["pairs"].tobytes()

    def covers(self, lang: str) -> bool:
        """Only in such a language does an unknown word say anything."""
        return lang.partition("-")[0] in self._languages

    def frequency(self, word: str) -> Frequency:
        wanted = word_hash(word)
        at = bisect_left(self._hashes, wanted)
        if at == len(self._hashes) or self._hashes[at] != wanted:
            return _UNKNOWN
        everyday, articles, informal = self._frequencies[3 * at : 3 * at + 3]
        return Frequency(everyday / STEPS, articles / STEPS, informal / STEPS)

    def known_pairs(self, pairs: Iterable[tuple[str, str]]) -> list[int]:
        """1 for each pair that articles use, and 0 for any other."""
        bits = self._pairs
        return [bits[at >> 3] >> (at & 7) & 1 for at in pair_hashes(pairs)]
