"""Finds the sentences that only one of two texts holds, in linear time."""

import re
import zlib
from collections import Counter
from collections.abc import Iterator
from itertools import chain, pairwise

Span = tuple[int, str]  # The offset at which a piece of text starts, and the piece.

# Longer runs are cut up, which bounds the work of every later step on one sentence.
MAX_SENTENCE_CHARS = 500
_WORDS_PER_CUT = 32

_LINE = re.compile(r"[^\n]+")
# A full stop after a lone capital ends an initial, and one before a small letter an abbreviation.
_BOUNDARY = re.compile(r"""[.!?](?<!\b[A-Z]\.)["')]?\s++(?![a-z])|[。！？]|</ref>|<ref[ >]""")
_RUN = re.compile(r"\S{1,200}")


def changed_sentences(old: str, new: str) -> tuple[list[Span], list[Span]]:
    """The removed and the added sentences. One that only moved is neither."""
    old_lines, new_lines = _lines(old), _lines(new)
    old_sentences = _sentences(_surplus(old_lines, new_lines))
    new_sentences = _sentences(_surplus(new_lines, old_lines))
    return _surplus(old_sentences, new_sentences), _surplus(new_sentences, old_sentences)


def _lines(text: str) -> list[Span]:
    return [(line.start(), line.group()) for line in _LINE.finditer(text)]


def _surplus(spans: list[Span], others: list[Span]) -> list[Span]:
    """The spans that are left when each of the others has cancelled one with the same text."""
    available = Counter(text for _, text in others)
    surplus = []
    for span in spans:
        if available.get(span[1]):
            available[span[1]] -= 1
        else:
            surplus.append(span)
    return surplus


def _sentences(lines: list[Span]) -> list[Span]:
    sentences = []
    for offset, line in lines:
        for start, end in pairwise(_cuts(line)):
            piece = line[start:end].lstrip()
            if piece:
                sentences.append((offset + end - len(piece), piece.rstrip()))
    return sentences


def _cuts(line: str) -> Iterator[int]:
    ends = (m.start() if m.group().startswith("<ref") else m.end() for m in _BOUNDARY.finditer(line))
    yield 0
    for start, end in pairwise(chain([0], ends, [len(line)])):
        if end - start > MAX_SENTENCE_CHARS:
            yield from _cuts_in_run(line, start, end)
        yield end


def _cuts_in_run(line: str, start: int, end: int) -> Iterator[int]:
    """Cuts before words chosen by their hash, so that an insertion does not move every later cut."""
    for word in _RUN.finditer(line, start, end):
        if word.end() - start > MAX_SENTENCE_CHARS or zlib.crc32(word.group().encode()) % _WORDS_PER_CUT == 0:
            start = word.start()
            yield start
