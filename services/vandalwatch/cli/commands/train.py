"""`vandalwatch train`."""

from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vandalwatch.cli import options
from vandalwatch.cli.saving import write_whole
from vandalwatch.cli.terminal import print_figures, print_note

if TYPE_CHECKING:
    from vandalwatch.models.bundle import Bundle

app = typer.Typer(no_args_is_help=True, help="Fit a model on files, and write its bundle.")

Out = Annotated[
    Path, typer.Option(file_okay=False, help="The folder for the bundle. Use it with VANDALWATCH_MODEL_DIR.")
]
Terms = Annotated[str, typer.Option(help="The terms that the data puts on the model, for its manifest.")]
Seed = Annotated[
    int, typer.Option(min=0, max=2**31 - 1, help="Seeds the sampling, the folds and the first weights.")
]
_UNSTATED = "not stated"


@app.command()
def tagger(
    treebanks: options.Treebanks,
    out: Out,
    lang: options.Lang = "en",
    terms: Terms = _UNSTATED,
    as_json: options.Json = False,
) -> None:
    """Fit the part-of-speech tagger of one language."""
    from vandalwatch_training.tagger import train_tagger

    out.mkdir(parents=True, exist_ok=True)
    _save(train_tagger(treebanks, lang, terms), out, as_json)


@app.command()
def edits(
    files: options.Files,
    out: Out,
    pages: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Articles for a lexicon in place of the shipped one. Repeatable."),
    ] = None,
    treebanks: Annotated[
        list[str] | None,
        typer.Option(
            "--treebank", metavar="LANG=CONLLU", help="Sentences to invent good edits from. Repeatable."
        ),
    ] = None,
    patterns: options.Patterns = None,
    terms: Terms = _UNSTATED,
    seed: Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Fit the word CRF and the edit score, on labelled JSONL and on the repairs found in exports."""
    by_language = [*map(_treebank, treebanks or ())]

    from vandalwatch.diffing.differ import Differ
    from vandalwatch.models.bundle import load_bundles
    from vandalwatch.runtime.settings import load_settings
    from vandalwatch_training.comments import RepairComments
    from vandalwatch_training.edit_data import gather
    from vandalwatch_training.edits import fit_edits

    out.mkdir(parents=True, exist_ok=True)
    settings = load_settings()
    # The words must be tagged as they will be in use, so a tagger that is already in `out` counts.
    bundles = load_bundles(settings.model_dir, out if any(out.glob("*.zip")) else None)
    differ = Differ.from_settings(settings, bundles)
    data = gather(files, pages or (), by_language, differ, RepairComments(patterns or ()), seed)
    _save(fit_edits(data, terms, seed, print_note)[0], out, as_json)


@app.command()
def users(
    dataset: options.UserDataset,
    out: Out,
    histories: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[HISTORY]...",
            help="Exports that the edit model was not trained on, to fit the weight of edit scores.",
        ),
    ] = None,
    patterns: options.Patterns = None,
    terms: Terms = _UNSTATED,
    seed: Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Fit the M-LSTM on the training months of UMDWikipedia, and the weight of edit scores on histories."""
    from vandalwatch.cli.models import Models
    from vandalwatch_training.users import edit_weights, umd
    from vandalwatch_training.users.training import train_behaviour

    out.mkdir(parents=True, exist_ok=True)
    models, accounts = Models(), umd.live_accounts(umd.read_users(dataset), for_testing=False)
    if histories:
        print_note("mining and scoring the histories")
        mined = models.histories(histories, patterns).accounts(models.edits, edit_weights.FIRST_EDITS)
    else:
        print_note("no history is given, so edit scores keep the weight that they have in the model in use")
        weights = models.users.edit_weights
    draft, metrics = train_behaviour(accounts, seed, print_note)
    if histories:
        weights = edit_weights.fit_edit_weights(draft, [each for each in mined if each.vandal or each.good])
    names = [path.name for path in (dataset, *(histories or ()))]
    _save(draft.with_edit_weights(weights).bundle(names, terms, metrics), out, as_json)


@app.command("all")
def everything(
    files: options.Files,
    out: Out,
    treebanks: Annotated[
        list[str] | None,
        typer.Option("--treebank", metavar="LANG=CONLLU", help="Sentences to fit a tagger on. Repeatable."),
    ] = None,
    wiki: options.FallbackWiki = None,
    patterns: options.Patterns = None,
    terms: Terms = _UNSTATED,
    seed: Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Fit every model from scratch on one wiki's history, so that no shipped model's terms apply."""
    by_language = [*map(_treebank, treebanks or ())]

    from vandalwatch.ingestion.files.source import FileSource
    from vandalwatch.runtime.settings import load_settings
    from vandalwatch_training.comments import RepairComments
    from vandalwatch_training.edit_corpus import refuse
    from vandalwatch_training.tagger import train_tagger
    from vandalwatch_training.wiki.scratch import train_from_scratch, untagged

    out.mkdir(parents=True, exist_ok=True)
    source, comments = FileSource(files, refuse, wiki), RepairComments(patterns or ())
    survival, taggers = timedelta(days=load_settings().survival_days), untagged(terms)
    for lang in dict(by_language):
        fitted = train_tagger([path for each, path in by_language if each == lang], lang, terms)
        taggers[fitted.manifest.name] = fitted
    models = train_from_scratch(source, files, taggers, comments, survival, terms, seed, print_note)
    for bundle in (*taggers.values(), *models):
        _save(bundle, out, as_json)
        if not as_json:
            print()
    print_note(f"To use them, set VANDALWATCH_MODEL_DIR={out} for every `score`, `run` and `migrate`.")


def _treebank(option: str) -> tuple[str, Path]:
    lang, _, path = option.partition("=")
    if not (lang and path):
        raise typer.BadParameter("give a language and a file, as in de=de.conllu", param_hint="--treebank")
    return lang.lower(), Path(path).expanduser()


def _save(bundle: "Bundle", out: Path, as_json: bool) -> None:
    path = out / f"{bundle.manifest.name}.zip"
    write_whole(path, bundle.archive)
    manifest = bundle.manifest
    figures = manifest.parameters
    if not as_json:  # The coefficients of the calibration say nothing to a reader.
        figures = {name: value for name, value in figures.items() if "threshold" in name}
    print_figures({"model": bundle.version, "path": str(path), **figures, **manifest.metrics}, as_json)
