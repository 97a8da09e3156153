"""Trains and measures a part-of-speech tagger on Universal Dependencies treebanks."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from vandalwatch.diffing.crf_tagger import FAMILIAR_WORDS, FEATURES, WEIGHTS, TagAttributes, identity
from vandalwatch.diffing.tagger import Tagger
from vandalwatch.models.bundle import TAGGER_PREFIX, Bundle, Manifest
from vandalwatch_training.crfs import fit_crf
from vandalwatch_training.treebanks import read_treebanks

# A word seen this often is tagged by its identity. The spelling of the rarer ones teaches the unseen.
_FAMILIAR_SIGHTINGS = 15


def train_tagger(paths: Sequence[Path], lang: str, terms: str) -> Bundle:
    sentences = read_treebanks(paths)
    sightings = Counter(identity(word) for sentence in sentences for word, _ in sentence)
    familiar = {word for word, count in sightings.items() if count >= _FAMILIAR_SIGHTINGS}
    attributes = TagAttributes(familiar)
    sequences = ((attributes([word for word, _ in s]), [tag for _, tag in s]) for s in sentences if s)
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
