"""Fits the models that know single words: the CRF, and the bags of the text and of the comment."""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression

from vandalwatch.labeling.bags import BUCKETS, Bag, bag_value
from vandalwatch.labeling.experts import BAGS_FILE, CRF_FILE
from vandalwatch.labeling.reading import Reading, TextModels
from vandalwatch.labeling.words import NORMAL, VANDAL
from vandalwatch.models.crf import Attributes, Crf
from vandalwatch_training.crfs import fit_crf
from vandalwatch_training.edit_corpus import Example, Label

Read = tuple[Example, Reading]

# Else the few edits that paste or rework whole pages would outweigh all the others.
_INSERTED_PER_EDIT, _ITEMS_PER_EDIT = 40, 120


def fit_text_models(edits: Sequence[Read]) -> tuple[dict[str, bytes], TextModels]:
    """The bundle's files, and the models in them."""
    edits = [edit for edit in edits if edit[0].label is not Label.INVENTED]
    crf = fit_crf(_word_sequences(edits), c1=0.3, c2=3.0, max_iterations=80)
    bags = {
        "text": _fit_bag([(reading.text_bag, example.vandalism) for example, reading in edits]),
        "comment": _fit_bag([(r.comment_bag, example.vandalism) for example, r in edits if example.trusted]),
    }
    files = {CRF_FILE: crf, BAGS_FILE: safetensors.numpy.save(bags)}
    return files, TextModels(Crf(crf), bags["text"], bags["comment"])


def word_truths(example: Example, reading: Reading) -> list[bool]:
    """One for each word that the CRF scores."""
    return [example.word_labels[sentence][i] for _, sentence, i in reading.words.places]


def _word_sequences(edits: Sequence[Read]) -> Iterator[tuple[Sequence[Attributes], list[str]]]:
    for example, reading in edits:
        items, places, inserted = reading.words
        labels = [NORMAL] * len(items)
        for (item, _, _), vandalism in zip(places, word_truths(example, reading), strict=True):
            labels[item] = VANDAL if vandalism else NORMAL
        own = [item for item, _, _ in compress(places, inserted)]
        if own:
            end = own[_INSERTED_PER_EDIT] if len(own) > _INSERTED_PER_EDIT else _ITEMS_PER_EDIT
            yield items[:end], labels[:end]


def _fit_bag(labelled: Sequence[tuple[Bag, bool]]) -> NDArray[np.float32]:
    bags, labels = zip(*labelled, strict=True)
    values = np.concatenate([np.full(len(bag), bag_value(bag)) for bag in bags])
    starts = np.cumsum([0, *map(len, bags)], dtype=np.int32)
    matrix = csr_array((values, np.concatenate(bags), starts), shape=(len(bags), BUCKETS))
    model = LogisticRegression(C=3.0, solver="liblinear", dual=True, max_iter=1000, random_state=0)
    # Two decimals lose nothing that matters, and let the bundle compress.
    return np.asarray(model.fit(matrix, labels).coef_[0].round(2), dtype=np.float32)
