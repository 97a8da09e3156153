"""What the tagger and the word labeller share: a CRF, and words in a form that a model may hold."""

import re
import threading
import zlib
from collections.abc import Sequence
from functools import lru_cache
from itertools import repeat

import pycrfsuite

Attributes = Sequence[str] | Sequence[bytes]

_THIRD_IN_A_ROW = re.compile(r"(.)(?=\1\1)")


def hashed(text: str) -> bytes:
    """Models hold words only as hashes, so that text which a wiki hides cannot be read out of them."""
    return b"%x" % zlib.crc32(text.encode())


def shape(word: str) -> str:
    """`McDonald's` is `XxXxx.x`, and `1984` is `99`."""
    if len(word) > 2 and word.isascii() and word.isalpha() and word[1:].islower():  # Most words.
        return "xx" if word[0].islower() else "Xxx"
    return _THIRD_IN_A_ROW.sub("", "".join(map(_character_class, word)))[:8]


@lru_cache(maxsize=2**12)
def _character_class(c: str) -> str:
    return "X" if c.isupper() else "x" if c.isalpha() else "9" if c.isdigit() else "."


class Crf:
    """A linear-chain CRF that threads may share."""

    def __init__(self, weights: bytes) -> None:
        # CRFsuite would read past the end of a file that is cut short.
        if int.from_bytes(weights[4:8], "little") != len(weights):
            raise ValueError("the weights are not of the size that their header gives")
        self._weights = weights  # CRFsuite reads from this buffer and does not copy it.
        self._tagger = pycrfsuite.Tagger()
        self._tagger.open_inmemory(weights)
        self._lock = threading.Lock()

    def best_labels(self, items: Sequence[Attributes]) -> list[str]:
        with self._lock:
            return list(self._tagger.tag(items))

    def marginals(self, items: Sequence[Attributes], label: str, positions: Sequence[int]) -> list[float]:
        with self._lock:
            self._tagger.set(items)
            return [*map(self._tagger.marginal, repeat(label), positions)]
