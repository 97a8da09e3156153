"""Trains the edit model.

The trees must learn how far to trust the text models on words that those have not seen. So the text
models are fitted once for each fold, and the trees are fitted on what they say of the rest.
"""

from collections.abc import Callable
from itertools import compress

import numpy as np

from vandalwatch.domain.edits import EditKey
from vandalwatch.labeling.experts import OWN, TREES_FILE, Expert, Opinion, margins_of
from vandalwatch.labeling.lexicon import LEXICON_FILE
from vandalwatch.labeling.reading import FEATURES, Reader
from vandalwatch.models.bundle import EDIT_MODEL, Bundle, Manifest
from vandalwatch_training.calibration import fit_calibration
from vandalwatch_training.edit_corpus import BASE_RATE, Label
from vandalwatch_training.edit_data import EditData
from vandalwatch_training.folds import FOLDS, fold_numbers
from vandalwatch_training.measures import ranking, require_both_classes, threshold_for_goal
from vandalwatch_training.text_models import fit_text_models
from vandalwatch_training.trees import Row, fit_trees

MIN_EXAMPLES = 20
# A wiki's own expert has at most this share in the mean, and half of that with so many vandal edits.
_MOST_OWN_SHARE, _EDITS_FOR_HALF = 0.6, 25
_OTHER_LABELS = (Label.WEAK, Label.INVENTED, Label.PROSE)
_GIVEN_LABEL_WEIGHT = 4.0  # A label that a file states is worth this many mined ones.


def fit_edits(
    data: EditData, terms: str, seed: int, report: Callable[[str], None], base: Bundle | None = None
) -> tuple[Bundle, dict[EditKey, float]]:
    """The model, and each labelled edit's score from the fold that held it out.

    With a `base`, whose lexicon the data must have, the model is the mean of its expert and a new one.
    """
    examples, lexicon = data.examples, data.lexicon
    trusted = [example for example in examples if example.trusted]
    labels = np.array([example.vandalism for example in trusted], dtype=bool)
    weights = np.array([e.weight * (_GIVEN_LABEL_WEIGHT if e.label is Label.GIVEN else 1) for e in trusted])
    require_both_classes(labels, MIN_EXAMPLES, "edits")
    reader = Reader(lexicon)
    edits = [(example, reader.read(example.info, example.diff)) for example in trusted]
    others = [(e, reader.read(e.info, e.diff)) for e in examples if e.label in _OTHER_LABELS]
    weak = [edit for edit in others if edit[0].label is Label.WEAK]
    invented = [edit for edit in others if edit[0].label is not Label.WEAK]
    report(
        f"{len(edits):,} labelled edits, {labels.sum():,} of them vandalism; "
        f"{len(weak):,} weakly labelled and {len(invented):,} invented"
    )

    everything = edits + invented
    # What is made from a real edit stays in that one's fold.
    numbers = fold_numbers(trusted, seed, data.by_author).tolist()
    fold_of = dict(zip((example.info for example in trusted), numbers, strict=True))
    folds = np.array([fold_of.get(example.info, i % FOLDS) for i, (example, _) in enumerate(everything)])
    concluded = {}
    for fold in range(FOLDS):
        report(f"fitting the text models, fold {fold + 1} of {FOLDS}")
        _, models = fit_text_models([*compress(everything, folds != fold), *weak])
        concluded.update(
            {i: models.conclude(everything[i][1]) for i in np.flatnonzero(folds == fold).tolist()}
        )
    all_weights = [*weights, *(example.weight for example, _ in invented)]
    rows = [Row(concluded[i][0], e.vandalism, all_weights[i]) for i, (e, _) in enumerate(everything)]

    report("fitting the trees")
    margins = np.zeros(len(edits))
    for fold in set(folds[: len(edits)].tolist()):
        held_out = folds[: len(edits)] == fold
        trees = fit_trees([*compress(rows, folds != fold)], seed)
        margins[held_out] = trees.margins([row.features for row in compress(rows, held_out)])
    opinions = [Opinion(margin, concluded[i][1]) for i, margin in enumerate(margins.tolist())]
    own_share = round(_MOST_OWN_SHARE * int(labels.sum()) / (int(labels.sum()) + _EDITS_FOR_HALF), 3)
    if base:
        inherited = Expert(base.files).opinions([reading for _, reading in edits])
        opinions = [each.blended(own, own_share) for each, own in zip(inherited, opinions, strict=True)]
    margins = margins_of(opinions)
    calibration = fit_calibration(edits, weights, margins, [opinion.marginals for opinion in opinions])
    scores = calibration.edit.at(margins)
    threshold = threshold_for_goal(scores[~labels], weights[~labels])

    report("fitting the text models on everything")
    files, _ = fit_text_models(everything + weak)
    files[TREES_FILE] = fit_trees(rows, seed).text.encode()
    parameters = {"threshold": threshold, "base_rate": BASE_RATE, "seed": seed, **calibration.parameters()}
    if base:
        files = {name: base.files[name] for name in files} | {
            OWN + name: each for name, each in files.items()
        }
        parameters["own_share"] = own_share
    figures = ranking(labels, scores, weights, threshold)
    manifest = Manifest(
        name=EDIT_MODEL,
        features=FEATURES,
        data=list(data.names),
        terms=terms,
        parameters=parameters,
        metrics={"training_edits": len(edits) + len(weak), **{f"cv_{k}": v for k, v in figures.items()}},
    )
    by_edit = dict(zip((example.info.key for example in trusted), scores.tolist(), strict=True))
    return Bundle.pack(manifest, files | {LEXICON_FILE: lexicon.data}), by_edit
