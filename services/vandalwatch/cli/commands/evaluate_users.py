"""`vandalwatch evaluate users`."""

import zipfile
from collections.abc import Sequence
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vandalwatch.cli import options
from vandalwatch.cli.terminal import console, print_json, print_note
from vandalwatch.domain.errors import InvalidInputError

if TYPE_CHECKING:
    from vandalwatch_training.users.paper.experiment import Experiment


class Aspect(StrEnum):
    TITLE = "title"
    CATEGORIES = "categories"
    REVERTS = "reverts"


Files = Annotated[
    list[Path], typer.Argument(metavar="FILE", help="The UMDWikipedia zip, or exports of page histories.")
]
Aspects = Annotated[
    list[Aspect] | None, typer.Option("--aspect", help="Give the paper's model only this one. Repeatable.")
]
Seeds = Annotated[int, typer.Option(min=1, help="How often the paper's model is fitted for each table.")]


def users(
    files: Files,
    glove: options.Glove = None,
    pages: options.PagesFile = None,
    aspects: Aspects = None,
    seeds: Seeds = 10,
    patterns: options.Patterns = None,
    as_json: options.Json = False,
) -> None:
    """Measure the user score on the test months of UMDWikipedia, or by kind of account on histories."""
    if not glove and (pages or aspects):
        raise typer.BadParameter("it needs --glove", param_hint="--pages" if pages else "--aspect")
    dataset = any(
        path.suffix.lower() == ".zip" or (path.is_file() and zipfile.is_zipfile(path)) for path in files
    )
    if dataset:
        if len(files) > 1:
            raise typer.BadParameter("give the dataset or histories, not both", param_hint="FILE")
        experiments = _on_dataset(files[0], glove, pages, aspects or (), as_json)
    elif pages:
        raise typer.BadParameter("histories have their categories in their wikitext", param_hint="--pages")
    else:
        experiments = _on_histories(files, glove, patterns, aspects or (), as_json)
    for experiment in experiments:
        _rerun_paper(experiment, seeds, dataset, as_json)
    if not glove:
        print_note("--glove FILE adds the tables of the M-LSTM paper.")


def _on_dataset(
    path: Path, glove: Path | None, pages: Path | None, aspects: Sequence[str], as_json: bool
) -> list["Experiment"]:
    from vandalwatch.cli.models import Models
    from vandalwatch.cli.user_figures import print_live
    from vandalwatch_training.users import umd
    from vandalwatch_training.users.live import evaluate_live
    from vandalwatch_training.users.paper.categories import read_pages
    from vandalwatch_training.users.paper.experiment import CLUEBOT, HINDSIGHT, Experiment
    from vandalwatch_training.users.paper.subjects import from_dataset

    known, experiments = umd.read_users(path), []
    if glove:
        subjects = from_dataset(known, read_pages(pages) if pages else {})
        sources = (HINDSIGHT, CLUEBOT) if not aspects or Aspect.REVERTS in aspects else (HINDSIGHT,)
        experiments = [Experiment(subjects, aspects, source, glove) for source in sources]
    report = evaluate_live(umd.live_accounts(known, for_testing=True), Models().users)
    if as_json:
        print_json([{"kind": "live", **asdict(report)}])
    else:
        print_live(console(), report)
    return experiments


def _on_histories(
    paths: list[Path], glove: Path | None, patterns: list[Path] | None, aspects: Sequence[str], as_json: bool
) -> list["Experiment"]:
    from vandalwatch.cli.models import Models
    from vandalwatch.cli.user_figures import print_kinds
    from vandalwatch_training.users.kinds import evaluate_kinds
    from vandalwatch_training.users.paper.categories import categories_before
    from vandalwatch_training.users.paper.experiment import HINDSIGHT, Experiment
    from vandalwatch_training.users.paper.subjects import from_histories

    models = Models()
    print_note("mining and scoring the histories")
    histories = models.histories(paths, patterns)
    accounts = histories.accounts(models.edits)
    if not accounts:
        raise InvalidInputError("the files hold no edit that names its author")
    kinds = evaluate_kinds(accounts, models.users)
    if as_json:
        print_json([{"kind": "accounts", "model": models.users.version, **kinds}])
    else:
        print_kinds(console(), models.users.version, kinds)
    if not glove:
        return []
    subjects = from_histories(accounts, categories_before(histories.revisions))
    return [Experiment(subjects, aspects, HINDSIGHT, glove)]


def _rerun_paper(experiment: "Experiment", seeds: int, on_dataset: bool, as_json: bool) -> None:
    from vandalwatch.cli.user_figures import print_paper
    from vandalwatch_training.users.paper.tables import measure

    tables = measure(experiment, seeds, on_dataset, print_note)
    if as_json:
        print_json([{"kind": "paper", **asdict(tables)}])
    else:
        print_paper(console(), tables)
