"""Fits and tries edit models on one wiki's labels."""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime

import numpy as np

from vandalwatch.domain.edits import MAX_BATCH_EDITS, EditInfo
from vandalwatch.labeling.calibration import Floats
from vandalwatch.labeling.lexicon import LEXICON_FILE, Lexicon
from vandalwatch.labeling.model import EditModel
from vandalwatch.models.bundle import EDIT_MODEL, Bundle
from vandalwatch_training.edit_corpus import BASE_RATE, Example, Label, at_base_rate, sample_good
from vandalwatch_training.edit_data import EditData
from vandalwatch_training.edits import MIN_EXAMPLES, fit_edits
from vandalwatch_training.wiki.history import WikiHistory
from vandalwatch_training.wiki.labels import Labelled, Labels
from vandalwatch_training.wiki.trials import Cases, Trial

# With the good edits that go with them, this bounds the time and the memory of fitting.
MAX_VANDAL_EDITS = 2000
_MAX_REVIEWED_GOOD = 2000
_MAX_WITH_KEPT = 24_000  # Examples in all, once those that retention has kept are added.
_FEW_LABELS_FACTOR = 4  # Where there is room, each vandal edit gets this many times the usual good ones.


class EditLearner:
    name, noun, least = EDIT_MODEL, "edits", MIN_EXAMPLES

    def __init__(self, history: WikiHistory, labels: Labels, seed: int = 0) -> None:
        self._history, self._labels, self._seed = history, labels, seed
        self._edits = labels.settled(
            labels.edits, lambda each: each.info.timestamp, lambda each: each.vandalism
        )
        self._scores: dict[str, dict[int, float]] = defaultdict(dict)  # By version and revision.
        self.vandal_times = [each.info.timestamp for each in self._edits if each.vandalism]
        self.kept_vandalism = sum(example.vandalism for example in history.kept)

    def sample(self, until: datetime | None = None) -> list[Labelled]:
        """The stored edits to learn from."""
        edits = {each.info: each for each in self._labels.edits if not until or each.info.timestamp <= until}
        vandal = [each for each in edits.values() if each.vandalism][-MAX_VANDAL_EDITS:]
        good = [each for each in edits.values() if not each.vandalism]
        reviewed = [each for each in good if each.label is Label.GIVEN][-_MAX_REVIEWED_GOOD:]
        wanted = min(_FEW_LABELS_FACTOR * max(len(vandal), self.least), MAX_VANDAL_EDITS)
        mined = (each.info for each in good if each.label is Label.MINED)
        return [
            *vandal,
            *reviewed,
            *(edits[info] for info in sample_good(mined, wanted, random.Random(self._seed))),
        ]

    def examples(self, until: datetime) -> list[Example]:
        """Kept ones fill the room that the stored edits leave, latest first."""
        examples = [each.example(self._history.texts.diff(each.info.key)) for each in self.sample(until)]
        room = MAX_VANDAL_EDITS - sum(example.vandalism for example in examples)
        for example in sorted(self._history.kept, key=lambda each: each.info.timestamp, reverse=True):
            if room > 0 and example.info.timestamp <= until and len(examples) < _MAX_WITH_KEPT:
                examples.append(example)
                room -= example.vandalism
        return at_base_rate(examples)

    def fit(self, until: datetime, base: Bundle, report: Callable[[str], None]) -> Bundle:
        names = [*base.manifest.data, self._history.wiki]
        data = EditData(self.examples(until), Lexicon(base.files[LEXICON_FILE]), names, by_author=True)
        return fit_edits(data, inherited_terms(base, self._history.wiki), self._seed, report, base)[0]

    def trials(self, bundles: Sequence[Bundle], after: datetime) -> list[Trial]:
        edits = [each for each in self._edits if each.info.timestamp > after]
        cases = Cases(
            since=edits[0].info.timestamp if edits else after,
            labels=np.array([each.vandalism for each in edits], dtype=bool),
            authors=[each.info.user or f"#{each.info.rev_id}" for each in edits],
            base_rate=BASE_RATE,
        )
        exempt = {record.info.rev_id for record in self._history.records if record.repair or record.trusted}
        may_alert = np.array([each.info.rev_id not in exempt for each in edits])
        return [
            Trial(cases=cases, scores=scores, alert_scores=scores * may_alert, threshold=model.threshold)
            for model in map(EditModel, bundles)
            for scores in [self._scored(model, [each.info for each in edits])]
        ]

    def _scored(self, model: EditModel, infos: Sequence[EditInfo]) -> Floats:
        known = self._scores[model.version]
        new = [info for info in infos if info.rev_id not in known]
        for start in range(0, len(new), MAX_BATCH_EDITS):
            batch = [
                (info, self._history.texts.diff(info.key)) for info in new[start : start + MAX_BATCH_EDITS]
            ]
            for (info, _), (score, _) in zip(batch, model.scores(batch), strict=True):
                known[info.rev_id] = score
        return np.array([known[info.rev_id] for info in infos])


def inherited_terms(base: Bundle, wiki: str) -> str:
    return f"Those of the text of {wiki}, and those of {base.version}: {base.manifest.terms}"
