"""How the changed words are spelt: the features of Tran et al. (2015), less three compression ratios."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

from vandalwatch.models.word_lists import word_kind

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
    *columns, diversity = zip(*map(_measures, words), strict=True)
    unique = set(words)
    return [
        *map(sum, columns[: len(_COUNTED)]),
        *map(max, columns[len(_COUNTED) :]),
        min(diversity),
        len(unique),
        sum(map(len, unique)),
        len(words),
    ]


@lru_cache(maxsize=2**15)
def _measures(word: str) -> tuple[float, ...]:
    kind, length = word_kind(word), len(word)
    upper, digits = sum(map(str.isupper, word)), sum(map(str.isdigit, word))
    return (
        kind == "pronouns",
        kind == "vulgar",
        kind == "slang",
        word.istitle(),
        word.isupper(),
        word.isdigit(),
        word.isalpha(),
        word.isalnum(),
        length == 1 and word.isalpha(),
        length == 1 and word.isdigit(),
        length == 1,
        upper / (1 + sum(map(str.islower, word))),
        upper / length,
        digits / length,
        1 - sum(map(str.isalnum, word)) / length,
        max(len(list(run)) for _, run in groupby(word)),
        length,
        len(set(word)) / length,
    )
