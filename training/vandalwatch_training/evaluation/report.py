"""Every figure of an edit model on a list of examples."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from operator import mul
from typing import Any, Protocol

from vandalwatch.domain.diffs import Diff
from vandalwatch.domain.edits import EditInfo
from vandalwatch_training.edit_corpus import Example, Label
from vandalwatch_training.evaluation.fairness import Fairness, fairness
from vandalwatch_training.evaluation.scored import Scored
from vandalwatch_training.evaluation.slices import Rows, Slices
from vandalwatch_training.evaluation.winner import Comparison, against_winner
from vandalwatch_training.evaluation.words import WordFigures, inserted_only, word_figures
from vandalwatch_training.measures import calibration_error
from vandalwatch_training.paper.baselines import Baselines


class Model(Protocol):
    """What the report needs of `EditModel`."""

    @property
    def version(self) -> str: ...

    @property
    def threshold(self) -> float: ...

    def scores(self, edits: Sequence[tuple[EditInfo, Diff]]) -> Sequence[tuple[float, Sequence[float]]]:
        """Each edit's score, and that of each word of its added sentences."""


@dataclass(frozen=True)
class BaselineRows:
    crf_variant: str
    crf_ratio: int
    crf: Rows
    forest: Rows


@dataclass(frozen=True)
class Report:
    model: str
    threshold: float
    rows: Rows
    calibration_error: float | None
    words: dict[str, WordFigures]  # By `model`, `model_on_inserted`, `edit_score` and, with baselines, `crf`.
    fairness: Fairness
    winner: dict[str, Comparison | None]  # On `all` edits, and on those of the `logged_out`.
    baselines: BaselineRows | None

    def as_json(self) -> dict[str, Any]:
        """With the figures of all edits on top."""
        fields = asdict(self)
        rows = fields.pop("rows")
        return {"model": self.model, **rows.pop("all"), **rows, **fields}


def evaluate(
    examples: Sequence[Example], model: Model, baselines: Baselines | None = None, seed: int = 0
) -> Report:
    """Takes the weights as they come: pass a part of what `read_examples` gave through `at_base_rate`."""
    trusted = [example for example in examples if example.trusted]
    # The trusted ones come first, so that their scores are the head of any list of scores.
    judged = trusted + [example for example in examples if example.label is Label.DOUBTFUL]
    slices = Slices(judged)
    answers = model.scores([(example.info, example.diff) for example in judged])
    scores = [score for score, _ in answers]
    scored = Scored.of(trusted, scores[: len(trusted)])
    pairs = list(zip(trusted, scores, strict=False))
    words: dict[str, Sequence[Sequence[float]]] = {
        "model": [own for _, own in answers[: len(trusted)]],
        "model_on_inserted": [
            [*map(mul, own, inserted_only(example.diff, 1.0))]
            for example, (_, own) in zip(trusted, answers, strict=False)
        ],
        "edit_score": [inserted_only(example.diff, score) for example, score in pairs],
    }
    baseline_rows = None
    if baselines:
        crf, forest = baselines.crf.guess(judged), baselines.forest.guess(judged)
        words["crf"] = crf.words[: len(trusted)]
        baseline_rows = BaselineRows(
            baselines.crf.variant, baselines.crf_ratio, slices.rows(crf.edits), slices.rows(forest.edits)
        )
    return Report(
        model=model.version,
        threshold=model.threshold,
        rows=slices.rows(scores, model.threshold),
        calibration_error=calibration_error(scored.labels, scored.scores, scored.weights),
        words={name: word_figures(trusted, own) for name, own in words.items()},
        fairness=fairness(trusted, scored, model.threshold),
        winner={
            "all": against_winner(pairs, seed),
            "logged_out": against_winner([pair for pair in pairs if pair[0].logged_out], seed),
        },
        baselines=baseline_rows,
    )
