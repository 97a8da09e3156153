"""Picks what a person is shown of an edit: its suspect words, their sentences, and what went."""

import heapq
from collections.abc import Sequence

from vandalwatch.domain.diffs import Diff
from vandalwatch.domain.verdicts import Passage, Word

SUSPECT_SCORE = 0.5
MAX_WORDS = 200  # A wall of junk needs no more to be recognised.
_REMOVED_CHARS = 160


def suspect_words(
    diff: Diff, marginals: Sequence[float], edit_score: float, flagged: bool
) -> tuple[tuple[Word, ...], tuple[Passage, ...]]:
    """Inserted words that are more likely vandalism than not. In a flagged edit, the likeliest ones.

    The CRF sees one sentence and no more, so its opinion of a word is scaled by that of the whole edit.
    """
    inserted = ((sentence, i) for sentence in diff.added for i in sentence.changed_positions())
    candidates = [
        (edit_score * marginal, sentence, sentence.token_starts[i], sentence.token_ends[i])
        for marginal, (sentence, i) in zip(marginals, inserted, strict=True)
        if sentence.zones[i] != "markup"
    ]
    best = max((candidate[0] for candidate in candidates), default=1.0)
    bar = SUSPECT_SCORE * best if flagged else SUSPECT_SCORE
    suspects = [candidate for candidate in candidates if candidate[0] >= bar]
    # Of too many, the worst sentences are kept whole. The worst words would leave them marked in patches.
    peaks = {sentence.start: score for score, sentence, _, _ in sorted(suspects, key=lambda c: c[0])}
    suspects = heapq.nlargest(MAX_WORDS, suspects, key=lambda c: peaks[c[1].start])
    suspects.sort(key=lambda c: c[1].start + c[2])
    words = (
        Word(s.text[start:end], score, s.start + start, s.start + end) for score, s, start, end in suspects
    )
    return tuple(words), tuple(dict.fromkeys(Passage(s.text, s.start) for _, s, _, _ in suspects))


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
