"""Text models and trees that were fitted together. A wiki's own model is the mean of two such experts."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import safetensors.numpy

from vandalwatch.labeling.calibration import Floats
from vandalwatch.labeling.features import Features
from vandalwatch.labeling.reading import Reading, TextModels
from vandalwatch.labeling.trees import Trees
from vandalwatch.models.crf import Crf

CRF_FILE, BAGS_FILE, TREES_FILE = "words.crfsuite", "bags.safetensors", "trees.txt"
OWN = "own/"  # The folder of a wiki's own expert, beside the one that it inherited.


class Opinion(NamedTuple):
    margin: float
    marginals: list[float]  # The CRF's, for each word.
    features: tuple[Features, ...] = ()  # What each expert saw.

    def blended(self, own: "Opinion", share: float) -> "Opinion":
        words = zip(self.marginals, own.marginals, strict=True)
        return Opinion(
            (1 - share) * self.margin + share * own.margin,
            [(1 - share) * first + share * second for first, second in words],
            self.features + own.features,
        )


class Expert:
    def __init__(self, files: Mapping[str, bytes], folder: str = "") -> None:
        bags = safetensors.numpy.load(files[folder + BAGS_FILE])
        self._text_models = TextModels(Crf(files[folder + CRF_FILE]), bags["text"], bags["comment"])
        self.trees = Trees(files[folder + TREES_FILE].decode())

    def opinions(self, readings: Sequence[Reading]) -> list[Opinion]:
        concluded = [self._text_models.conclude(reading) for reading in readings]
        margins = self.trees.margins([features for features, _ in concluded]).tolist()
        return [
            Opinion(margin, marginals, (features,))
            for margin, (features, marginals) in zip(margins, concluded, strict=True)
        ]


def margins_of(opinions: Sequence[Opinion]) -> Floats:
    return np.array([opinion.margin for opinion in opinions])
