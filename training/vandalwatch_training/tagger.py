"""Trains and measures a part-of-speech tagger on Universal Dependencies treebanks."""

import io
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from vandalwatch.diffing.tagger import FEATURES, WEIGHTS, Tagger, tag_attributes
from vandalwatch.domain.errors import InvalidInputError
from vandalwatch.ingestion.files.compression import DAMAGE, unpacked
from vandalwatch.models.bundle import TAGGER_PREFIX, Bundle, Manifest
from vandalwatch_training.crfs import fit_crf

TaggedSentence = list[tuple[str, str]]
_CONLLU_COLUMNS = 10


def read_treebanks(paths: Iterable[Path]) -> list[TaggedSentence]:
    sentences: list[TaggedSentence] = []
    for path in paths:
        try:
            with path.open("rb") as file, unpacked(file) as stream:
                sentences += _sentences(path, io.TextIOWrapper(stream, "utf-8-sig"))
        except (*DAMAGE, UnicodeError) as error:
            raise InvalidInputError(f"{path}: cannot be read ({error})") from error
    if not sentences:
        raise InvalidInputError("the treebanks hold no sentence")
    return sentences


def _sentences(path: Path, lines: Iterable[str]) -> Iterator[TaggedSentence]:
    """Words as they are written: `don't` stays whole, as our tokens do, with its first part's tag."""
    sentence: TaggedSentence = []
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
        if last:
            contraction, parts_left = columns[1], int(last) - int(first) + 1
        elif "." not in first:  # An empty node is in the syntax tree, not in the text.
            if contraction or not parts_left:
                sentence.append((contraction or columns[1], columns[3]))
            contraction, parts_left = None, max(parts_left - 1, 0)


def train_tagger(paths: Sequence[Path], lang: str, terms: str) -> Bundle:
    sentences = read_treebanks(paths)
    sequences = ((tag_attributes([word for word, _ in s]), [tag for _, tag in s]) for s in sentences)
    weights = fit_crf(sequences, c1=0.1, c2=0.05, max_iterations=120)
    manifest = Manifest(
        name=TAGGER_PREFIX + lang,
        features=FEATURES,
        data=[path.name for path in paths],
        terms=terms,
        metrics={"training_words": sum(map(len, sentences))},
    )
    return Bundle.pack(manifest, {WEIGHTS: weights})


def evaluate_tagger(paths: Sequence[Path], bundle: Bundle) -> dict[str, float]:
    tagger = Tagger(bundle)
    hits = [
        guess == tag
        for sentence in read_treebanks(paths)
        for guess, (_, tag) in zip(tagger.tag([word for word, _ in sentence]), sentence, strict=True)
    ]
    return {"words": len(hits), "accuracy": sum(hits) / len(hits)}
