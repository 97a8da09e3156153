"""Turns a title, or the names of categories, into the mean of its words' GloVe vectors."""

import re
import unicodedata
import zlib
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vandalwatch_training.users.text_files import text_lines

_WORD = re.compile(r"[^\W_]+")
_UNKNOWN_RANGE = 0.5  # About as far as GloVe's own numbers stray from 0.


def mean_vectors(texts: Sequence[str], glove: Path) -> NDArray[np.float32]:
    """A row for each text. An unknown word has a random vector of its own, and an empty text is 0."""
    words = [_WORD.findall(_normal(text)) for text in texts]
    wanted = {word for own in words for word in own}
    size, vectors = _read(glove, wanted)
    for word in wanted - vectors.keys():
        random = np.random.default_rng(zlib.crc32(word.encode()))
        vectors[word] = random.uniform(-_UNKNOWN_RANGE, _UNKNOWN_RANGE, size).astype(np.float32)
    means = np.zeros((len(texts), size), dtype=np.float32)
    for mean, own in zip(means, words, strict=True):
        mean += sum(vectors[word] for word in own) / max(len(own), 1)
    return means


def _normal(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower()


def _read(path: Path, wanted: Collection[str]) -> tuple[int, dict[str, NDArray[np.float32]]]:
    """How many numbers a vector has, and the first vector of each wanted word."""
    size, vectors = 0, dict[str, NDArray[np.float32]]()
    with text_lines(path, "word vectors, each line a word and its numbers") as lines:
        for number, line in enumerate(lines, start=1):
            word, *cells = line.split() or [""]
            # word2vec and fastText begin with the number of words and their size.
            if not word or (not size and len(cells) == 1 and word.isdecimal()):
                continue
            if not size or (len(cells) <= size and _normal(word) in wanted):
                size = size or len(cells)
                vector = np.array(cells, dtype=np.float32)
                if not 0 < len(vector) == size or not np.isfinite(vector).all():
                    raise ValueError(f"line {number} is not a word and {size or 'its'} numbers")
                vectors.setdefault(_normal(word), vector)
        if not size:
            raise ValueError("it is empty")
    return size, vectors
