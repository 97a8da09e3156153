"""How the changed words are spelt: the features of Tran et al. (2015), less three compression ratios."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress
from typing import Any

from vandalwatch.models.word_lists import word_kind

_RUN = re.compile(r"((.)\2+)", re.DOTALL)
_COUNTED = (
    "pronouns",
    "vulgar_words",
    "slang_words",
    "capitalised_words",
    "upper_words",
    "digit_words",
    "alphabetic_words",
    "alphanumeric_words",
    "single_letters",
    "single_digits",
    "single_characters",
)
_HIGHEST = ("upper_to_lower", "upper_share", "digit_share", "symbol_share", "longest_repeat", "longest_word")
SPELLING = (*_COUNTED, *_HIGHEST, "lowest_diversity", "unique_words", "unique_length", "words")


def spelling(words: Sequence[str]) -> list[float]:
    """One value for each name in `SPELLING`."""
    if not words:
        return [0.0] * len(SPELLING)
    counts = Counter(words)
    kinds, *columns, diversity = zip(*map(_measures, counts), strict=True)
    of_kind = [0] * len(_COUNTED)
    for own, count in zip(kinds, counts.values(), strict=True):
        for kind in own:
            of_kind[kind] += count
    return [*of_kind, *map(max, columns), min(diversity), len(counts), sum(map(len, counts)), len(words)]


@lru_cache(maxsize=2**15)
def _measures(word: str) -> tuple[Any, ...]:
    """Which of `_COUNTED` it is, its values for `_HIGHEST`, and its diversity."""
    kind, length, distinct = word_kind(word), len(word), len(set(word))
    alphabetic, alphanumeric, digit = word.isalpha(), word.isalnum(), word.isdigit()
    kinds = (
        *(kind == "pronouns", kind == "vulgar", kind == "slang", word.istitle(), word.isupper()),
        *(digit, alphabetic, alphanumeric, length == 1 and alphabetic, length == 1 and digit, length == 1),
    )
    upper = 0 if word.islower() else sum(map(str.isupper, word))
    return (
        (*compress(range(len(kinds)), kinds),),
        upper and upper / (1 + sum(map(str.islower, word))),
        upper / length,
        0 if alphabetic else sum(map(str.isdigit, word)) / length,
        0 if alphanumeric else 1 - sum(map(str.isalnum, word)) / length,
        1 if distinct == length else max([len(run) for run, _ in _RUN.findall(word)], default=1),
        length,
        distinct / length,
    )
