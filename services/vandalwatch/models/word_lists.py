"""Tells whether a word is a personal pronoun, vulgar or slang, in any of five languages."""

import re
import tomllib
from functools import cache, lru_cache
from pathlib import Path

_STRETCHED = re.compile(r"(.)\1{2,}")  # As in "suuuucks".


@lru_cache(maxsize=2**15)
def word_kind(word: str) -> str | None:
    """`pronouns`, `vulgar` or `slang`."""
    whole, beginnings = _lists()
    forms = [word.lower().replace("’", "'")]
    if _STRETCHED.search(forms[0]):
        forms += _STRETCHED.sub(r"\1", forms[0]), _STRETCHED.sub(r"\1\1", forms[0])
    if "_" in word:  # As in the name of a file.
        forms += forms[0].split("_")
    for form in forms:
        if form in whole:
            return whole[form]
        if match := beginnings.match(form):
            return match.lastgroup
    return None


def listed_words(kind: str, lang: str) -> list[str]:
    return _table()[kind].get(lang, "").replace("*", "").split()


@lru_cache
def harmless_words(lang: str) -> frozenset[str]:
    """Listed words that are everyday ones in this language, with and without a capital."""
    words = listed_words("harmless", lang.partition("-")[0])
    return frozenset([*words, *map(str.capitalize, words)])


@cache
def _table() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


@cache
def _lists() -> tuple[dict[str, str], re.Pattern[str]]:
    lists = {
        kind: " ".join(languages.values()).split()
        for kind, languages in _table().items()
        if kind != "harmless"
    }
    stems = {kind: [word[:-1] for word in words if word[-1] == "*"] for kind, words in lists.items()}
    return (
        {word: kind for kind, words in lists.items() for word in words},
        re.compile("|".join(f"(?P<{kind}>{'|'.join(own)})" for kind, own in stems.items() if own)),
    )
