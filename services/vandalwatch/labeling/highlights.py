"""Picks what a person is shown of an edit: its suspect words, their sentences, and what went."""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

from vandalwatch.domain.diffs import Diff, Sentence
from vandalwatch.domain.verdicts import Passage, Word

SUSPECT_SCORE = 0.5  # An edit that is not flagged has suspect words from this score on.
MAX_WORDS = 200  # A wall of junk needs no more to be recognised.
_SHARE_OF_WORST = 1 / 3
_REMOVED_CHARS = 160


class Labelled(NamedTuple):
    sentence: Sentence
    token: int
    inserted: bool
    marginal: float  # The CRF's own opinion, which tells the words of one edit apart.
    score: float

    def word(self) -> Word:
        return word_at(self.sentence, self.token, self.score)


def word_at(sentence: Sentence, token: int, score: float) -> Word:
    start, end = sentence.token_starts[token], sentence.token_ends[token]
    return Word(sentence.text[start:end], score, sentence.start + start, sentence.start + end)


def suspect_words(words: Sequence[Labelled]) -> tuple[tuple[Word, ...], tuple[Passage, ...]]:
    """A suspect edit's inserted words, less those that the CRF finds far less likely than the worst."""
    inserted = [each for each in words if each.inserted]
    bar = _SHARE_OF_WORST * max((each.marginal for each in inserted), default=0.0)
    suspects = [each for each in inserted if each.marginal >= bar]
    # Of too many, the worst sentences are kept whole. The worst words would leave them marked in patches.
    peaks = {each.sentence.start: each.marginal for each in sorted(suspects, key=lambda each: each.marginal)}
    suspects = heapq.nlargest(MAX_WORDS, suspects, key=lambda each: peaks[each.sentence.start])
    suspects.sort(key=lambda each: (each.sentence.start, each.token))
    passages = dict.fromkeys(Passage(each.sentence.text, each.sentence.start) for each in suspects)
    return tuple(each.word() for each in suspects), tuple(passages)


def removed_text(diff: Diff) -> str:
    """The start of what the edit took out, with an ellipsis wherever something is left out."""
    text = ""
    for sentence in diff.removed:
        previous = None
        for i in sentence.changed_positions():
            if previous == i - 1:
                text += sentence.text[sentence.token_ends[i - 1] : sentence.token_ends[i]]
            else:
                text += (" … " if text else "") + sentence.text[
                    sentence.token_starts[i] : sentence.token_ends[i]
                ]
            if len(text) > _REMOVED_CHARS:
                return text[:_REMOVED_CHARS] + "…"
            previous = i
    return text
