"""The paper's best CRF and its forest, fitted on training data to compare another model with."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from sklearn.model_selection import train_test_split

from vandalwatch.domain.errors import InvalidInputError
from vandalwatch_training.edit_corpus import Example
from vandalwatch_training.evaluation.words import word_figures
from vandalwatch_training.paper.detectors import REACH, Forest, TagCrf
from vandalwatch_training.paper.samples import RATIOS, Pool, shortage, usable

_HELD_OUT_SHARE = 0.25  # Of the training edits, to choose the CRF on.


@dataclass(frozen=True)
class Baselines:
    crf: TagCrf
    crf_ratio: int
    forest: Forest


def fit_baselines(examples: Sequence[Example], max_vandal_edits: int = 1000, seed: int = 0) -> Baselines:
    """The best variant and ratio are those of the highest PR-AUC on the words of held-out edits.

    The forest is quick to fit, so it gets every trusted edit, those that only remove text too.
    """
    with_words = usable(examples)
    if reason := shortage(with_words):
        raise InvalidInputError(f"the baselines' training files hold {reason}")
    labels = [example.vandalism for example in with_words]
    fitted, held_out = train_test_split(
        with_words, test_size=_HELD_OUT_SHARE, stratify=labels, random_state=seed
    )
    pool = Pool.draw(fitted, max_vandal_edits, seed)

    def merit(candidate: tuple[str, int]) -> float:
        crf = TagCrf(candidate[0], pool.at(candidate[1]))
        return word_figures(held_out, crf.guess(held_out).words).pr_auc or 0.0

    variant, ratio = max(product(REACH, RATIOS), key=merit)
    return Baselines(
        crf=TagCrf(variant, Pool.draw(with_words, max_vandal_edits, seed).at(ratio)),
        crf_ratio=ratio,
        forest=Forest([example for example in examples if example.trusted], seed),
    )
