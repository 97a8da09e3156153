"""`vandalwatch evaluate`."""

from typing import TYPE_CHECKING

import typer

from vandalwatch.cli import options
from vandalwatch.cli.commands.evaluate_edits import edits
from vandalwatch.cli.terminal import print_figures
from vandalwatch.domain.errors import InvalidInputError

if TYPE_CHECKING:
    from vandalwatch.models.bundle import Bundle

app = typer.Typer(
    no_args_is_help=True, help="Measure the shipped models, or those in VANDALWATCH_MODEL_DIR, on files."
)
app.command()(edits)


@app.command()
def tagger(treebanks: options.Treebanks, lang: options.Lang = "en", as_json: options.Json = False) -> None:
    """Measure a part-of-speech tagger's accuracy: stanza's, if VANDALWATCH_TAGGER selects it."""
    from vandalwatch.diffing.differ import Differ
    from vandalwatch.runtime.settings import load_settings
    from vandalwatch_training.tagger import evaluate_tagger

    chosen = Differ.from_settings(load_settings(), _bundles()).tagger_for(lang)
    if chosen is None:
        raise InvalidInputError(f"there is no tagger for {lang!r}; `vandalwatch train tagger` makes one")
    print_figures({"model": chosen.version, **evaluate_tagger(treebanks, chosen)}, as_json)


@app.command()
def users(dataset: options.UserDataset, as_json: options.Json = False) -> None:
    """Measure the user score on the test months of UMDWikipedia, knowing only what a live wiki would."""
    from vandalwatch.models.bundle import USER_MODEL
    from vandalwatch.scoring.model import UserModel
    from vandalwatch_training.users import evaluate_users

    model = UserModel(_bundles()[USER_MODEL])
    print_figures({"model": model.version, **evaluate_users(dataset, model)}, as_json)


def _bundles() -> dict[str, "Bundle"]:
    from vandalwatch.models.bundle import load_bundles
    from vandalwatch.runtime.settings import load_settings

    return load_bundles(load_settings().model_dir)
