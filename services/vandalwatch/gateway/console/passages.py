"""Cuts a diff into the runs of text that a page marks up."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from vandalwatch.domain.diffs import Diff, Sentence
from vandalwatch.domain.verdicts import Word

BRIEF_CHARS = 600  # Of each side, in a list of alerts.
_GAP_CHARS = 40  # Two words with more between them are in different passages.
_SHADES = (0.1, 0.3, 0.5, 0.7, 0.9)  # The scores from which a word gets each darker shade.


class Piece(NamedTuple):
    text: str
    score: float | None = None  # The highest, if its words are suspect.

    @property
    def shade(self) -> int:
        return 0 if self.score is None else max(bisect_right(_SHADES, self.score), 1)


class _Token(NamedTuple):
    start: int
    end: int
    changed: bool
    score: float | None


class Run(NamedTuple):
    changed: bool
    pieces: list[Piece]


class Line(NamedTuple):
    text: str
    runs: list[Run]


class Sides(NamedTuple):
    before: list[Line]
    after: list[Line]
    left_out: int  # Sentences that are stored and not shown.
    truncated: bool  # The change was too long to be stored whole.

    @property
    def whole(self) -> bool:
        """No word in these sentences is unchanged."""
        return all(run.changed for line in (*self.before, *self.after) for run in line.runs)


def sides_of(diff: Diff, suspects: Iterable[Word], budget_chars: float) -> Sides:
    scores = {word.start: word.score for word in suspects}
    before, after = _lines(diff.removed, {}, budget_chars), _lines(diff.added, scores, budget_chars)
    return Sides(
        before, after, len(diff.removed) + len(diff.added) - len(before) - len(after), diff.truncated
    )


def scored_lines(text: str, words: Sequence[Word]) -> list[Line]:
    """The stretches of a new text that hold these words, for an edit whose diff is not stored."""
    stretches: list[list[_Token]] = []
    for word in sorted(words, key=lambda word: word.start):
        gap = text[stretches[-1][-1].end : word.start] if stretches else "\n"
        if "\n" in gap or len(gap) > _GAP_CHARS:
            stretches.append([])
        stretches[-1].append(
            _Token(word.start, word.end, False, word.score if word.score >= _SHADES[0] else None)
        )
    return [_line(text, tokens) for tokens in stretches]


def _lines(sentences: Sequence[Sentence], scores: Mapping[int, float], budget_chars: float) -> list[Line]:
    """Those with the worst words, if not all fit."""
    scored = [(each, [scores.get(each.start + start) for start in each.token_starts]) for each in sentences]
    shown = []
    for sentence, own in sorted(scored, key=lambda pair: -max(filter(None, pair[1]), default=0)):
        if budget_chars <= 0:
            break
        shown.append((sentence, own))
        budget_chars -= max(len(sentence.text), BRIEF_CHARS / 6)  # A short one takes a line too.
    return [
        _line(each.text, [*map(_Token, each.token_starts, each.token_ends, each.changed, own)])
        for each, own in sorted(shown, key=lambda pair: pair[0].start)
    ]


def _line(text: str, tokens: Sequence[_Token]) -> Line:
    """What stands between two tokens is marked as far as both are."""
    parts = [(tokens[0].changed, Piece(text[tokens[0].start : tokens[0].end], tokens[0].score))]
    for one, other in pairwise(tokens):
        between = Piece(text[one.end : other.start], min(one.score or 0, other.score or 0) or None)
        parts.append((one.changed and other.changed, between))
        parts.append((other.changed, Piece(text[other.start : other.end], other.score)))
    runs = groupby((part for part in parts if part[1].text), lambda part: part[0])
    return Line(
        text[tokens[0].start : tokens[-1].end],
        [Run(changed, list(_joined(piece for _, piece in run))) for changed, run in runs],
    )


def _joined(pieces: Iterable[Piece]) -> Iterator[Piece]:
    for shade, run in groupby(pieces, lambda piece: piece.shade):
        texts, scores = zip(*run, strict=True)
        yield Piece("".join(texts), max(scores) if shade else None)
