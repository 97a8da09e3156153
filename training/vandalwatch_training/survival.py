"""Follows an edit's words through later changes of the page.

A word is known by its pairs with the words on either side, so it is found wherever its sentence moves.
"""

import re
from collections import Counter
from collections.abc import Sequence

from vandalwatch.domain.diffs import Diff, Sentence, WordLabels
from vandalwatch_training.texts import Sides

_WORD = re.compile(r"\w+(?:['’]\w+)*")
_SAMPLED_TOKENS = 9  # Enough to tell what became of most of an edit, however long.


def inserted_words(diff: Diff, vandalism: bool) -> WordLabels:
    """The labels of an edit that stands or falls as a whole."""
    return tuple(tuple(vandalism and changed for changed in sentence.changed) for sentence in diff.added)


def removed_words(diff: Diff, later: Sequence[Sides], reverted: bool) -> WordLabels:
    """The labels of vandalism, given the changes from there up to its repair: what they took out again.

    A revert takes out all that the edit inserted, and a repair by hand perhaps less. Either may also take
    out words that the edit kept, which an earlier one had put there.
    """
    before, after = _texts(later)
    lost = _word_counts(before) - _word_counts(after)
    return tuple(
        tuple(
            (changed and reverted) or ((changed or token in lost) and _goes(sentence, i, before, after))
            for i, (token, changed) in enumerate(zip(sentence.tokens(), sentence.changed, strict=True))
        )
        for sentence in diff.added
    )


def taken_back(diff: Diff, later: Sequence[Sides]) -> bool:
    """Whether the changes remove most of what the edit inserted, or restore what it only removed."""
    before, after = _texts(later)
    if not diff.added:
        before, after = after, before
    tokens = [(sentence, i) for sentence in diff.added or diff.removed for i in sentence.changed_positions()]
    sample = tokens[:: len(tokens) // _SAMPLED_TOKENS + 1]
    return 2 * sum(_goes(sentence, i, before, after) for sentence, i in sample) > len(sample)


def _texts(changes: Sequence[Sides]) -> tuple[str, str]:
    """What comes and goes again between the first change and the last is in both, and so cancels out."""
    return "\n".join(each.old_text for each in changes), "\n".join(each.new_text for each in changes)


def _word_counts(text: str) -> Counter[str]:
    return Counter(_WORD.findall(text))


def _goes(sentence: Sentence, i: int, before: str, after: str) -> bool:
    starts, ends = sentence.token_starts, sentence.token_ends
    pairs = (
        sentence.text[starts[max(i - 1, 0)] : ends[i]],
        sentence.text[starts[i] : ends[min(i + 1, len(ends) - 1)]],
    )
    return all(before.count(pair) > after.count(pair) for pair in pairs)
