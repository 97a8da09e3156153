"""The edit model: a word CRF and two bags of words under calibrated, boosted trees."""

from collections.abc import Sequence

import lightgbm
import numpy as np
import safetensors.numpy
from scipy.special import expit

from vandalwatch.domain.diffs import Diff
from vandalwatch.domain.edits import EditInfo
from vandalwatch.domain.verdicts import Verdict
from vandalwatch.labeling.features import FEATURES, TextModels
from vandalwatch.labeling.highlights import removed_text, suspect_words
from vandalwatch.labeling.words import word_scores
from vandalwatch.models.bundle import Bundle
from vandalwatch.models.crf import Crf

CRF_FILE, BAGS_FILE, TREES_FILE = "words.crfsuite", "bags.safetensors", "trees.txt"


class EditModel:
    def __init__(self, bundle: Bundle) -> None:
        bundle.require_features(FEATURES)
        bags = safetensors.numpy.load(bundle.files[BAGS_FILE])
        self._text_models = TextModels(Crf(bundle.files[CRF_FILE]), bags["text"], bags["comment"])
        self._trees = lightgbm.Booster(model_str=bundle.files[TREES_FILE].decode())
        self._columns = self._trees.feature_name()
        self._parameters = bundle.manifest.parameters
        self.threshold = self._parameters["threshold"]
        self.version = bundle.version

    def judge(self, edits: Sequence[tuple[EditInfo, Diff]]) -> list[Verdict]:
        if not edits:
            return []
        described = [self._text_models.describe(info, diff) for info, diff in edits]
        rows = np.array([[features[column] for column in self._columns] for features, _ in described])
        margins = np.asarray(self._trees.predict(rows, raw_score=True, num_threads=1))
        scores = expit(self._parameters["slope"] * margins + self._parameters["intercept"]).tolist()
        return [
            self._verdict(diff, score, word_scores)
            for (_, diff), score, (_, word_scores) in zip(edits, scores, described, strict=True)
        ]

    def scores(self, edits: Sequence[tuple[EditInfo, Diff]]) -> list[tuple[float, list[float]]]:
        """Each edit's score, and that of each token that it inserted, in the order of the diff."""
        scores = [verdict.edit_score or 0.0 for verdict in self.judge(edits)]
        crf = self._text_models.crf
        return [
            (s, [s * w for w in word_scores(crf, diff)]) for s, (_, diff) in zip(scores, edits, strict=True)
        ]

    def _verdict(self, diff: Diff, score: float, word_scores: list[float]) -> Verdict:
        flagged = score >= self.threshold
        words, sentences = suspect_words(diff, word_scores, score, flagged)
        return Verdict(
            edit_score=score,
            flagged=flagged,
            words=words,
            sentences=sentences,
            removed_text=removed_text(diff),
            size_change=diff.size_change,
            model=self.version,
        )
