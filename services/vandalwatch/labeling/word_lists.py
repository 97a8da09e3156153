"""Tells whether a word is a personal pronoun, vulgar or slang, in any of five languages."""

import re
import tomllib
from functools import cache
from pathlib import Path

_STRETCHED = re.compile(r"(.)\1{2,}")  # As in "suuuucks".


def word_kind(word: str) -> str | None:
    """`pronouns`, `vulgar` or `slang`."""
    whole, beginnings = _lists()
    lower = word.lower().replace("’", "'")
    for form in (lower, _STRETCHED.sub(r"\1", lower), _STRETCHED.sub(r"\1\1", lower)):
        if form in whole:
            return whole[form]
        if match := beginnings.match(form):
            return match.lastgroup
    return None


@cache
def _lists() -> tuple[dict[str, str], re.Pattern[str]]:
    table = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    lists = {kind: " ".join(languages.values()).split() for kind, languages in table.items()}
    stems = {kind: [word[:-1] for word in words if word[-1] == "*"] for kind, words in lists.items()}
    return (
        {word: kind for kind, words in lists.items() for word in words},
        re.compile("|".join(f"(?P<{kind}>{'|'.join(own)})" for kind, own in stems.items() if own)),
    )
