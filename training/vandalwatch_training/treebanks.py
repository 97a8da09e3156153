"""Reads Universal Dependencies treebanks."""

import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from vandalwatch.diffing.tagger import readable_positions
from vandalwatch.diffing.tokens import tokenize
from vandalwatch.domain.errors import InvalidInputError
from vandalwatch.ingestion.files.compression import DAMAGE, unpacked

TaggedSentence = list[tuple[str, str]]
_CONLLU_COLUMNS = 10


class _Word(NamedTuple):
    text: str
    tag: str
    space_after: bool


def read_treebanks(paths: Iterable[Path]) -> list[TaggedSentence]:
    return [*filter(None, map(_as_our_tokens, _read(paths)))]


def treebank_texts(paths: Iterable[Path]) -> list[str]:
    return [text for words in _read(paths) if (text := _text(words).strip())]


def _text(words: list[_Word]) -> str:
    return "".join(word.text + " " * word.space_after for word in words)


def _read(paths: Iterable[Path]) -> list[list[_Word]]:
    sentences: list[list[_Word]] = []
    for path in paths:
        try:
            with path.open("rb") as file, unpacked(file) as stream:
                sentences += _sentences(path, io.TextIOWrapper(stream, "utf-8-sig"))
        except (*DAMAGE, UnicodeError) as error:
            raise InvalidInputError(f"{path}: cannot be read ({error})") from error
    if not sentences:
        raise InvalidInputError("the treebanks hold no sentence")
    return sentences


def _sentences(path: Path, lines: Iterable[str]) -> Iterator[list[_Word]]:
    """Words as they are written: `don't` and `del` stay whole, with their first part's tag."""
    sentence: list[_Word] = []
    contraction, parts_left = None, 0
    for number, line in enumerate([*lines, ""], start=1):
        if not line.strip() and sentence:
            yield sentence
            sentence = []
        if not line.strip() or line.startswith("#"):
            continue
        columns = line.split("\t")
        first, _, last = columns[0].partition("-")
        if len(columns) != _CONLLU_COLUMNS or not (first + last).replace(".", "").isdecimal():
            raise InvalidInputError(f"{path}: line {number}: not a CoNLL-U row of ten tab-separated columns")
        word = _Word(columns[1], columns[3], "SpaceAfter=No" not in columns[9])
        if last:
            contraction, parts_left = word, int(last) - int(first) + 1
        elif "." not in first:  # An empty node is in the syntax tree, not in the text.
            if contraction or not parts_left:
                sentence.append((contraction or word)._replace(tag=word.tag))
            contraction, parts_left = None, max(parts_left - 1, 0)


def _as_our_tokens(words: list[_Word]) -> TaggedSentence:
    """The tokens that a tagger would be given if this sentence were added to a page."""
    owners = [word for word in words for _ in range(len(word.text) + word.space_after)]
    tokens, starts, _, zones = tokenize(_text(words))
    read = ((tokens[position], starts[position]) for position in readable_positions(zones))
    return [(token, _tag(token, owners[start : start + len(token)])) for token, start in read]


def _tag(token: str, owners: list[_Word]) -> str:
    """`owners` has the treebank's word for each character of the token."""
    # In `l'homme` the noun says more than the elided article.
    word = next((word for word in owners if not word.text.endswith(("'", "’"))), owners[0])
    # The hyphen of `États-Unis` and the full stop of `Dr.` are tokens of their own for us.
    is_mark_in_word = not any(map(str.isalnum, token)) and any(map(str.isalnum, word.text))
    return "PUNCT" if is_mark_in_word else word.tag
