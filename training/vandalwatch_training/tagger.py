"""Trains and measures a part-of-speech tagger on Universal Dependencies treebanks."""

import io
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from vandalwatch.diffing.crf_tagger import FAMILIAR_WORDS, FEATURES, WEIGHTS, identity, tag_attributes
from vandalwatch.diffing.tagger import Tagger, readable_positions
from vandalwatch.diffing.tokens import tokenize
from vandalwatch.domain.errors import InvalidInputError
from vandalwatch.ingestion.files.compression import DAMAGE, unpacked
from vandalwatch.models.bundle import TAGGER_PREFIX, Bundle, Manifest
from vandalwatch_training.crfs import fit_crf

TaggedSentence = list[tuple[str, str]]
_CONLLU_COLUMNS = 10
# A word seen this often is tagged by its identity. The spelling of the rarer ones teaches the unseen.
_FAMILIAR_SIGHTINGS = 15


class _Word(NamedTuple):
    text: str
    tag: str
    space_after: bool


def read_treebanks(paths: Iterable[Path]) -> list[TaggedSentence]:
    sentences: list[TaggedSentence] = []
    for path in paths:
        try:
            with path.open("rb") as file, unpacked(file) as stream:
                written = _sentences(path, io.TextIOWrapper(stream, "utf-8-sig"))
                sentences += filter(None, map(_as_our_tokens, written))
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
    text = "".join(word.text + " " * word.space_after for word in words)
    owners = [word for word in words for _ in range(len(word.text) + word.space_after)]
    tokens, starts, zones = tokenize(text)
    read = ((tokens[position], starts[position]) for position in readable_positions(zones))
    return [(token, _tag(token, owners[start : start + len(token)])) for token, start in read]


def _tag(token: str, owners: list[_Word]) -> str:
    """`owners` has the treebank's word for each character of the token."""
    # In `l'homme` the noun says more than the elided article.
    word = next((word for word in owners if not word.text.endswith(("'", "’"))), owners[0])
    # The hyphen of `États-Unis` and the full stop of `Dr.` are tokens of their own for us.
    is_mark_in_word = not any(map(str.isalnum, token)) and any(map(str.isalnum, word.text))
    return "PUNCT" if is_mark_in_word else word.tag


def train_tagger(paths: Sequence[Path], lang: str, terms: str) -> Bundle:
    sentences = read_treebanks(paths)
    sightings = Counter(identity(word) for sentence in sentences for word, _ in sentence)
    familiar = {word for word, count in sightings.items() if count >= _FAMILIAR_SIGHTINGS}
    sequences = (
        (tag_attributes([word for word, _ in s], familiar), [tag for _, tag in s]) for s in sentences
    )
    # The L1 penalty, c1, prunes weights. At half this value the model is larger and no more accurate.
    weights = fit_crf(sequences, c1=0.2, c2=0.05, max_iterations=100)
    manifest = Manifest(
        name=TAGGER_PREFIX + lang,
        features=FEATURES,
        data=[path.name for path in paths],
        terms=terms,
        metrics={"training_words": sightings.total()},
    )
    return Bundle.pack(manifest, {WEIGHTS: weights, FAMILIAR_WORDS: b"\n".join(sorted(familiar))})


def evaluate_tagger(paths: Sequence[Path], tagger: Tagger) -> dict[str, float]:
    sentences = read_treebanks(paths)
    guesses = tagger.tag([[word for word, _ in sentence] for sentence in sentences])
    hits = [
        guess == tag
        for guessed, sentence in zip(guesses, sentences, strict=True)
        for guess, (_, tag) in zip(guessed, sentence, strict=True)
    ]
    return {"words": len(hits), "accuracy": sum(hits) / len(hits)}
