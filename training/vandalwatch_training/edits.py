"""Trains and measures the edit model.

The trees must learn how far to trust the text models on words that those have not seen. So the text
models are fitted once for each fold of pages, and the trees are fitted on what they say of the rest.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import lightgbm
import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold

from vandalwatch.diffing.differ import Differ
from vandalwatch.labeling.bags import BUCKETS, Bag, bag_value, comment_bag, text_bag
from vandalwatch.labeling.features import FEATURES, TextModels
from vandalwatch.labeling.model import BAGS_FILE, CRF_FILE, TREES_FILE, EditModel
from vandalwatch.labeling.words import NORMAL, VANDAL, word_attributes
from vandalwatch.models.bundle import EDIT_MODEL, Bundle, Manifest
from vandalwatch.models.crf import Attributes, Crf
from vandalwatch_training.comments import RepairComments
from vandalwatch_training.crfs import fit_crf
from vandalwatch_training.edit_corpus import BASE_RATE, Example, Label, read_examples
from vandalwatch_training.measures import ranking, require_both_classes, threshold_for_goal

_FOLDS = 4
_MIN_EXAMPLES = 20
_SENTENCES_PER_EDIT = 3  # Else the few edits that paste whole pages would outweigh all the others.
_TREES = 400
_TREE_PARAMETERS = {
    "objective": "binary",
    "learning_rate": 0.03,
    "num_leaves": 15,
    "min_data_in_leaf": 20,
    "feature_fraction": 0.5,
    "lambda_l2": 5,
    "deterministic": True,
    "force_row_wise": True,
    "num_threads": 1,
    "verbosity": -1,
}
# Whatever the data's quirks, worse words never make an edit look better.
_RISING = frozenset({"crf_max", "crf_min", "crf_mean", "inserted_bag", "comment_bag", "share_removed"})


def train_edits(
    paths: Sequence[Path], differ: Differ, terms: str, seed: int, report: Callable[[str], None]
) -> Bundle:
    examples = [
        e
        for e in read_examples(paths, differ, RepairComments(), random.Random(seed))
        if e.label is not Label.DOUBTFUL
    ]
    judged = [example for example in examples if example.trusted]
    labels = np.array([example.vandalism for example in judged], dtype=bool)
    weights = np.array([example.weight for example in judged])
    require_both_classes(labels, _MIN_EXAMPLES, "edits")
    report(f"{len(examples):,} examples, {labels.sum():,} of them vandalism with a usable label")

    folds = _folds(judged, seed)
    rows: dict[int, dict[str, float]] = {}
    for number, (fitted, held_out) in enumerate(folds, start=1):
        report(f"fitting the text models, fold {number} of {len(folds)}")
        _, models = _fit_text_models([judged[i] for i in fitted] + [e for e in examples if not e.trusted])
        rows.update({i: models.describe(judged[i].info, judged[i].diff)[0] for i in held_out})
    columns = list(rows[0])
    table = np.array([[rows[i][column] for column in columns] for i in range(len(judged))], dtype=float)

    report("fitting the trees")
    margins = np.zeros(len(judged))
    for fitted, held_out in folds:
        trees = _fit_trees(table[fitted], labels[fitted], weights[fitted], columns, seed)
        margins[held_out] = trees.predict(table[held_out], raw_score=True)
    platt = LogisticRegression().fit(margins[:, None], labels, sample_weight=weights)
    scores = platt.predict_proba(margins[:, None])[:, 1]
    threshold = threshold_for_goal(scores[~labels], weights[~labels])

    report("fitting the text models on everything")
    files, _ = _fit_text_models(examples)
    files[TREES_FILE] = _fit_trees(table, labels, weights, columns, seed).model_to_string().encode()
    manifest = Manifest(
        name=EDIT_MODEL,
        features=FEATURES,
        data=[path.name for path in paths],
        terms=terms,
        parameters={
            "slope": platt.coef_.item(),
            "intercept": platt.intercept_.item(),
            "threshold": threshold,
            "base_rate": BASE_RATE,
            "seed": seed,
        },
        metrics={
            "training_edits": len(examples),
            **{f"cv_{name}": value for name, value in ranking(labels, scores, weights, threshold).items()},
        },
    )
    return Bundle.pack(manifest, files)


def evaluate_edits(paths: Sequence[Path], differ: Differ, model: EditModel) -> dict[str, float]:
    examples = [example for example in read_examples(paths, differ, RepairComments()) if example.trusted]
    labels = [example.vandalism for example in examples]
    require_both_classes(labels, 1, "edits")
    scores = [verdict.edit_score or 0.0 for verdict in model.judge([(e.info, e.diff) for e in examples])]
    return {
        "edits": len(examples),
        "vandalism": sum(labels),
        **ranking(labels, scores, [example.weight for example in examples], model.threshold),
    }


def _folds(examples: Sequence[Example], seed: int) -> list[tuple[NDArray[np.int64], NDArray[np.int64]]]:
    """Split by page, so that no topic is on both sides; or by author, if there are too few pages."""
    groups = [f"{example.info.wiki} {example.info.title}" for example in examples]
    if len({group for group, e in zip(groups, examples, strict=True) if e.vandalism}) < _FOLDS:
        groups = [example.info.user or "" for example in examples]
    splitter = StratifiedGroupKFold(_FOLDS, shuffle=True, random_state=seed)
    return list(splitter.split(groups, [example.vandalism for example in examples], groups))


def _fit_text_models(examples: Sequence[Example]) -> tuple[dict[str, bytes], TextModels]:
    crf = fit_crf(_word_sequences(examples), c1=0.3, c2=3.0, max_iterations=80)
    commented = [example for example in examples if example.trusted]
    bags = {
        "text": _fit_bag([text_bag(example.diff.added) for example in examples], examples),
        "comment": _fit_bag([comment_bag(example.info.comment) for example in commented], commented),
    }
    files = {CRF_FILE: crf, BAGS_FILE: safetensors.numpy.save(bags)}
    return files, TextModels(Crf(crf), bags["text"], bags["comment"])


def _word_sequences(examples: Sequence[Example]) -> Iterator[tuple[list[Attributes], list[str]]]:
    """A word is `v` if vandalism inserted it, as that is what the repair took out again."""
    for example in examples:
        sequences = zip(example.diff.added[:_SENTENCES_PER_EDIT], word_attributes(example.diff), strict=False)
        for sentence, items in sequences:
            yield items, [VANDAL if example.vandalism and changed else NORMAL for changed in sentence.changed]


def _fit_bag(bags: Sequence[Bag], examples: Sequence[Example]) -> NDArray[np.float32]:
    values = np.concatenate([np.full(len(bag), bag_value(bag)) for bag in bags])
    starts = np.cumsum([0, *map(len, bags)])
    matrix = csr_array((values, np.concatenate(bags), starts), shape=(len(bags), BUCKETS))
    model = LogisticRegression(C=4.0, max_iter=300).fit(matrix, [example.vandalism for example in examples])
    # Two decimals lose nothing that matters, and let the bundle compress.
    return np.asarray(model.coef_[0].round(2), dtype=np.float32)


def _fit_trees(
    table: NDArray[np.float64],
    labels: NDArray[np.bool_],
    weights: NDArray[np.float64],
    columns: list[str],
    seed: int,
) -> lightgbm.Booster:
    parameters = {
        **_TREE_PARAMETERS,
        "seed": seed,
        "monotone_constraints": [int(c in _RISING) for c in columns],
    }
    return lightgbm.train(
        parameters, lightgbm.Dataset(table, labels, weight=weights, feature_name=columns), _TREES
    )
