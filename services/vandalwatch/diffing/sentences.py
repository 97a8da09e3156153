"""Finds the sentences that only one of two texts holds, in linear time."""

import re
import zlib
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, compress, count
from operator import add

Span = tuple[int, str]  # The offset at which a piece of text starts, and the piece.

# Longer runs are cut up, which bounds the work of every later step on one sentence.
MAX_SENTENCE_CHARS = 500
_WORDS_PER_CUT = 32

# One set of characters comes first, as the engine skips to those far faster than it tries branches.
_BOUNDARY = re.compile(
    r"""[.!?。！？<] (?:
        # A full stop after a lone capital ends an initial, and one before a small letter an abbreviation.
        (?<=[.!?]) (?<!\b[A-Z]\.) ["')]? \s++ (?![a-z])
      | (?<=[。！？]) | (?<=<)/ref> | (?<=<)(?P<reference>ref[ >])
    )""",
    re.VERBOSE,
)
_RUN = re.compile(r"\S{1,200}")


def changed_sentences(old: str, new: str) -> tuple[list[Span], list[Span]]:
    """The removed and the added sentences. One that only moved is neither."""
    old_lines, new_lines = _unmatched_lines(old.split("\n"), new.split("\n"))
    return _surpluses(_sentences(old_lines), _sentences(new_lines))


def _unmatched_lines(old: list[str], new: list[str]) -> tuple[list[Span], list[Span]]:
    """Most lines are on both sides equally often, and those are dropped with no loop of ours."""
    uneven = {line for line, _ in Counter(old).items() ^ Counter(new).items() if line}

    def spans(lines: list[str]) -> list[Span]:
        starts = map(add, accumulate(map(len, lines), initial=0), count())
        return [*compress(zip(starts, lines, strict=False), map(uneven.__contains__, lines))]

    return _surpluses(spans(old), spans(new))


def _surpluses(old: list[Span], new: list[Span]) -> tuple[list[Span], list[Span]]:
    return _surplus(old, new), _surplus(new, old)


def _surplus(spans: list[Span], others: list[Span]) -> list[Span]:
    """The spans that are left when each of the others has cancelled one with the same text."""
    available: dict[str, int] = {}
    for _, text in others if spans else ():
        available[text] = available.get(text, 0) + 1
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
        ends = [match.start() if match.lastindex else match.end() for match in _BOUNDARY.finditer(line)]
        start = 0
        for end in (*ends, len(line)):
            for cut in (*_cuts_in_run(line, start, end), end) if end - start > MAX_SENTENCE_CHARS else (end,):
                if piece := line[start:cut].lstrip():
                    sentences.append((offset + cut - len(piece), piece.rstrip()))
                start = cut
    return sentences


def _cuts_in_run(line: str, start: int, end: int) -> Iterator[int]:
    """Cuts before words chosen by their hash, so that an insertion does not move every later cut."""
    for word in _RUN.finditer(line, start, end):
        if word.end() - start > MAX_SENTENCE_CHARS or zlib.crc32(word.group().encode()) % _WORDS_PER_CUT == 0:
            start = word.start()
            yield start
