"""The edit model: a word CRF, two bags of words and a lexicon under calibrated, boosted trees."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from vandalwatch.domain.diffs import Diff
from vandalwatch.domain.edits import EditInfo
from vandalwatch.domain.verdicts import Reason, Verdict
from vandalwatch.labeling.calibration import Calibration
from vandalwatch.labeling.experts import OWN, Expert, Opinion, margins_of
from vandalwatch.labeling.highlights import SUSPECT_SCORE, Labelled, removed_text, suspect_words
from vandalwatch.labeling.lexicon import LEXICON_FILE, Lexicon
from vandalwatch.labeling.reading import FEATURES, Reader
from vandalwatch.labeling.reasons import top_reasons
from vandalwatch.labeling.words import WordSequence
from vandalwatch.models.bundle import Bundle


class _Assessment(NamedTuple):
    diff: Diff
    words: WordSequence
    opinion: Opinion
    score: float


@lru_cache(maxsize=2)
def _reader(lexicon: bytes) -> Reader:
    """Wikis' own models inherit one lexicon. Sharing its cache of words saves more than each model takes."""
    return Reader(Lexicon(lexicon))


class EditModel:
    def __init__(self, bundle: Bundle) -> None:
        bundle.require_features(FEATURES)
        with bundle.loading():
            parameters = bundle.manifest.parameters
            self._reader = _reader(bundle.files[LEXICON_FILE])
            self._expert = Expert(bundle.files)
            self._own_share = parameters.get("own_share", 0.0)
            self._own = Expert(bundle.files, OWN) if self._own_share else None
            self._calibration = Calibration.from_parameters(parameters)
            self.threshold = parameters["threshold"]
        self.version, self.archive = bundle.version, bundle.archive

    def judge(self, edits: Sequence[tuple[EditInfo, Diff]], explain: bool = False) -> list[Verdict]:
        """With `explain`, every edit gets reasons, not just a flagged one, and every word its score."""
        return [self._verdict(assessment, explain) for assessment in self._assess(edits)]

    def scores(self, edits: Sequence[tuple[EditInfo, Diff]]) -> list[tuple[float, list[float]]]:
        """Each edit's score, and that of each token of its added sentences but the markup."""
        return [(assessment.score, self._word_scores(assessment)) for assessment in self._assess(edits)]

    def _assess(self, edits: Sequence[tuple[EditInfo, Diff]]) -> list[_Assessment]:
        if not edits:
            return []
        readings = [self._reader.read(info, diff) for info, diff in edits]
        opinions = self._expert.opinions(readings)
        if self._own:
            pairs = zip(opinions, self._own.opinions(readings), strict=True)
            opinions = [inherited.blended(own, self._own_share) for inherited, own in pairs]
        scores = self._calibration.edit.at(margins_of(opinions)).tolist()
        return [
            _Assessment(diff, reading.words, opinion, score)
            for (_, diff), reading, opinion, score in zip(edits, readings, opinions, scores, strict=True)
        ]

    def _word_scores(self, edit: _Assessment) -> list[float]:
        return self._calibration.word_scores(edit.opinion.margin, edit.opinion.marginals, edit.words.inserted)

    def _reasons(self, opinion: Opinion) -> tuple[Reason, ...]:
        features = opinion.features[0]
        shares = self._expert.trees.shares(features)
        if self._own:
            own, weight = self._own.trees.shares(opinion.features[1]), self._own_share
            shares = {name: (1 - weight) * share + weight * own[name] for name, share in shares.items()}
            # They differ only in what the text models say, and either may know a word as a vandal's.
            features = {name: max(value, opinion.features[1][name]) for name, value in features.items()}
        return top_reasons(features, shares, self._calibration.edit.slope)

    def _verdict(self, edit: _Assessment, explain: bool) -> Verdict:
        flagged = edit.score >= self.threshold
        labelled = []
        if flagged or explain or edit.score >= SUSPECT_SCORE:
            columns = edit.words.places, edit.words.inserted, edit.opinion.marginals, self._word_scores(edit)
            labelled = [
                Labelled(edit.diff.added[sentence], token, inserted, marginal, score)
                for (_, sentence, token), inserted, marginal, score in zip(*columns, strict=True)
            ]
        words, sentences = suspect_words(labelled if flagged or edit.score >= SUSPECT_SCORE else [])
        return Verdict(
            edit_score=edit.score,
            flagged=flagged,
            words=words,
            sentences=sentences,
            all_words=tuple(each.word() for each in labelled) if explain else (),
            reasons=self._reasons(edit.opinion) if flagged or explain else (),
            removed_text=removed_text(edit.diff),
            size_change=edit.diff.size_change,
            model=self.version,
        )
