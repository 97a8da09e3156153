"""`vandalwatch evaluate edits`."""

import random
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vandalwatch.cli import options
from vandalwatch.cli.terminal import console, inert, print_json, print_note
from vandalwatch.domain.errors import InvalidInputError

if TYPE_CHECKING:
    from vandalwatch_training.edit_corpus import Example
    from vandalwatch_training.paper.languages import StandInDiffer

Label = Annotated[str, typer.Option(metavar="KEY", help="The JSONL key that is true for vandalism.")]
TrainingFiles = Annotated[
    list[Path] | None,
    typer.Option(
        "--baselines",
        metavar="TRAINING_FILE",
        help="Also measure the paper's best CRF and its forest, fitted on this file. Repeatable.",
    ),
]
Paper = Annotated[
    bool, typer.Option("--paper", help="Rerun the experiments of Tran et al. (2015) on the files instead.")
]
Plot = Annotated[Path | None, options.picture("With --paper, plot AUC-PR against AUC-ROC.")]
TagAs = Annotated[
    list[str] | None,
    typer.Option(
        metavar="LANG=LANG", help="With --paper, let one language stand in for another: ksh=de. Repeatable."
    ),
]
MaxVandalEdits = Annotated[
    int, typer.Option(min=20, help="The most that --paper samples of a language, or --baselines for its CRF.")
]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="For samples, folds and the bootstrap.")]


def edits(
    files: options.Files,
    label: Label = "vandalism",
    patterns: options.Patterns = None,
    training_files: TrainingFiles = None,
    paper: Paper = False,
    plot: Plot = None,
    tag_as: TagAs = None,
    max_vandal_edits: MaxVandalEdits = 1000,
    seed: Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Measure the edit and word scores, on labelled JSONL or on the repairs found in exports."""
    if paper and training_files:
        raise typer.BadParameter("--paper fits its own detectors", param_hint="--baselines")
    if not paper and (plot or tag_as):
        raise typer.BadParameter("it needs --paper", param_hint="--plot" if plot else "--tag-as")
    stand_ins = dict(map(_stand_in, tag_as or ()))

    from vandalwatch.cli.evaluation_views import print_report
    from vandalwatch.cli.models import Models
    from vandalwatch.models.bundle import EDIT_MODEL
    from vandalwatch_training.comments import RepairComments
    from vandalwatch_training.edit_corpus import read_examples
    from vandalwatch_training.evaluation.report import evaluate
    from vandalwatch_training.paper.baselines import fit_baselines
    from vandalwatch_training.paper.languages import StandInDiffer

    models = Models()
    differ = StandInDiffer(models.differ, stand_ins)
    comments = RepairComments(patterns or ())
    examples = read_examples(files, differ, comments, random.Random(seed) if paper else None, label)
    if not any(example.trusted for example in examples):
        raise InvalidInputError(f"no edit has a label: JSONL needs the key {label!r} (--label names another)")
    if paper:
        _rerun_paper(examples, differ, max_vandal_edits, seed, plot, as_json)
        return
    model, baselines = models.edits, None
    for name in sorted({path.name for path in files}.intersection(models.bundles[EDIT_MODEL].manifest.data)):
        print_note(f"the model learnt from a file named {name}, so these figures flatter it")
    if training_files:
        print_note("fitting the paper's CRFs and its forest")
        training = read_examples(training_files, differ, comments, random.Random(seed))
        baselines = fit_baselines(_apart_from(examples, training), max_vandal_edits, seed)
    report = evaluate(examples, model, baselines, seed)
    if as_json:
        print_json([report.as_json()])
    else:
        print_report(console(), report)


def _stand_in(text: str) -> tuple[str, str]:
    own, _, other = (part.strip().lower() for part in text.partition("="))
    if not own or not other:
        raise typer.BadParameter("give two language codes, as in ksh=de", param_hint="--tag-as")
    return own, other


def _apart_from(evaluated: list["Example"], training: list["Example"]) -> list["Example"]:
    seen = {(example.info.key, example.info.title) for example in evaluated}
    apart = [example for example in training if (example.info.key, example.info.title) not in seen]
    if len(apart) < len(training):
        print_note(f"training edits left out, as they are evaluated too: {len(training) - len(apart):,}")
    return apart


def _rerun_paper(
    examples: list["Example"],
    differ: "StandInDiffer",
    max_vandal_edits: int,
    seed: int,
    plot: Path | None,
    as_json: bool,
) -> None:
    from vandalwatch.cli.evaluation_views import print_paper
    from vandalwatch_training.paper.experiments import run_experiments
    from vandalwatch_training.paper.languages import by_language

    languages, left_out = by_language(examples, differ, max_vandal_edits, seed)
    for lang, reason in left_out.items():
        print_note(f"{lang} is left out: {reason}")
    if not languages:
        raise InvalidInputError("no language has both a tagger and enough cases")
    results = list(run_experiments(languages, seed, print_note))
    if as_json:
        print_json(map(asdict, results))
    else:
        print_paper(console(), languages, results)
    if plot:
        from vandalwatch_training.paper.plot import draw

        draw(results, {language.lang: inert(language.title) for language in languages}, plot)
