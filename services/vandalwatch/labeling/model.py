"""The edit model: a word CRF, two bags of words and a lexicon under calibrated, boosted trees."""

from collections.abc import Sequence
from typing import NamedTuple

import safetensors.numpy

from vandalwatch.domain.diffs import Diff
from vandalwatch.domain.edits import EditInfo
from vandalwatch.domain.verdicts import Verdict
from vandalwatch.labeling.calibration import Calibration
from vandalwatch.labeling.features import Features
from vandalwatch.labeling.highlights import SUSPECT_SCORE, Labelled, removed_text, suspect_words
from vandalwatch.labeling.lexicon import LEXICON_FILE, Lexicon
from vandalwatch.labeling.reading import FEATURES, Reader, TextModels
from vandalwatch.labeling.reasons import top_reasons
from vandalwatch.labeling.trees import Trees
from vandalwatch.labeling.words import WordSequence
from vandalwatch.models.bundle import Bundle
from vandalwatch.models.crf import Crf

CRF_FILE, BAGS_FILE, TREES_FILE = "words.crfsuite", "bags.safetensors", "trees.txt"


class _Assessment(NamedTuple):
    diff: Diff
    words: WordSequence
    features: Features
    marginals: list[float]
    margin: float
    score: float


class EditModel:
    def __init__(self, bundle: Bundle) -> None:
        bundle.require_features(FEATURES)
        bags = safetensors.numpy.load(bundle.files[BAGS_FILE])
        self._reader = Reader(Lexicon(bundle.files[LEXICON_FILE]))
        self._text_models = TextModels(Crf(bundle.files[CRF_FILE]), bags["text"], bags["comment"])
        self._trees = Trees(bundle.files[TREES_FILE].decode())
        self._calibration = Calibration.from_parameters(bundle.manifest.parameters)
        self.threshold = bundle.manifest.parameters["threshold"]
        self.version = bundle.version

    def judge(self, edits: Sequence[tuple[EditInfo, Diff]], explain: bool = False) -> list[Verdict]:
        """With `explain`, every edit gets reasons, not just a flagged one, and every word its score."""
        return [self._verdict(assessment, explain) for assessment in self._assess(edits)]

    def scores(self, edits: Sequence[tuple[EditInfo, Diff]]) -> list[tuple[float, list[float]]]:
        """Each edit's score, and that of each token of its added sentences but the markup."""
        return [(assessment.score, self._word_scores(assessment)) for assessment in self._assess(edits)]

    def _assess(self, edits: Sequence[tuple[EditInfo, Diff]]) -> list[_Assessment]:
        if not edits:
            return []
        readings = ((diff, self._reader.read(info, diff)) for info, diff in edits)
        read = [(diff, reading.words, *self._text_models.conclude(reading)) for diff, reading in readings]
        margins = self._trees.margins([features for _, _, features, _ in read])
        scores = self._calibration.edit.at(margins).tolist()
        return [
            _Assessment(*parts, *ends) for parts, *ends in zip(read, margins.tolist(), scores, strict=True)
        ]

    def _word_scores(self, edit: _Assessment) -> list[float]:
        return self._calibration.word_scores(edit.margin, edit.marginals, edit.words.inserted)

    def _verdict(self, edit: _Assessment, explain: bool) -> Verdict:
        flagged = edit.score >= self.threshold
        labelled = []
        if flagged or explain or edit.score >= SUSPECT_SCORE:
            columns = edit.words.places, edit.words.inserted, edit.marginals, self._word_scores(edit)
            labelled = [
                Labelled(edit.diff.added[sentence], token, inserted, marginal, score)
                for (_, sentence, token), inserted, marginal, score in zip(*columns, strict=True)
            ]
        words, sentences = suspect_words(labelled if flagged or edit.score >= SUSPECT_SCORE else [])
        shares = self._trees.shares(edit.features) if flagged or explain else None
        return Verdict(
            edit_score=edit.score,
            flagged=flagged,
            words=words,
            sentences=sentences,
            all_words=tuple(each.word() for each in labelled) if explain else (),
            reasons=top_reasons(edit.features, shares, self._calibration.edit.slope) if shares else (),
            removed_text=removed_text(edit.diff),
            size_change=edit.diff.size_change,
            model=self.version,
        )
