"""Reads an edit into all that the fitted models take: features, bags of words and the CRF's sequence."""

from collections import Counter
from dataclasses import dataclass
from itertools import accumulate, chain, compress, pairwise
from math import nan
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vandalwatch.domain.diffs import Diff
from vandalwatch.domain.edits import EditInfo
from vandalwatch.labeling.bags import Bag, bag, bag_score, comment_bag
from vandalwatch.labeling.comments import typed_comment
from vandalwatch.labeling.features import Features, amounts, comment_style, context, exchange, style
from vandalwatch.labeling.forms import Forms
from vandalwatch.labeling.lexicon import Lexicon
from vandalwatch.labeling.sides import Side, mean
from vandalwatch.labeling.vocabulary import vocabulary
from vandalwatch.labeling.words import VANDAL, WordSequence, word_sequence
from vandalwatch.models.crf import Crf

FEATURES = "edits-2"


class Reading(NamedTuple):
    features: Features
    text_bag: Bag
    comment_bag: Bag
    words: WordSequence


class Reader:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon, self._forms = lexicon, Forms(lexicon)

    def read(self, info: EditInfo, diff: Diff) -> Reading:
        inserted, removed = Side(diff.added, info.lang), Side(diff.removed, info.lang)
        typed = typed_comment(info.comment)
        features = {
            **context(info, diff),
            **comment_style(typed, inserted, self._forms),
            **amounts(inserted, "inserted"),
            **amounts(removed, "removed"),
            **style(inserted),
            **exchange(info, inserted, removed),
            **vocabulary(info.lang, inserted, removed, self._lexicon, self._forms),
        }
        text = bag(chain.from_iterable(map(self._forms.buckets, inserted.counts)))
        return Reading(features, text, comment_bag(typed), word_sequence(inserted, removed, self._forms))


@dataclass(frozen=True)
class TextModels:
    """The models that know single words. The trees see only what these conclude."""

    crf: Crf
    text_weights: NDArray[np.float32]
    comment_weights: NDArray[np.float32]

    def conclude(self, reading: Reading) -> tuple[Features, list[float]]:
        """All of the edit's features, and the CRF's probability for each word."""
        items, places, inserted = reading.words
        marginals = self.crf.marginals(items, VANDAL, [*map(itemgetter(0), places)]) if places else []
        own = [*compress(marginals, inserted)]
        ends = accumulate(Counter(map(itemgetter(1), compress(places, inserted))).values(), initial=0)
        features = reading.features | {
            "crf_max": max(own, default=nan),
            "crf_mean": mean(own),
            "crf_worst_sentence": max([mean(own[start:end]) for start, end in pairwise(ends)], default=nan),
            "text_bag": bag_score(self.text_weights, reading.text_bag),
            # A vandal can type "fixed typo" too, so a comment's words only ever count against an edit.
            "comment_bag": max(bag_score(self.comment_weights, reading.comment_bag), 0.0),
        }
        return features, marginals
