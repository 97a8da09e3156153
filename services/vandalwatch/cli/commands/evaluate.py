"""`vandalwatch evaluate`."""

import typer

from vandalwatch.cli import options
from vandalwatch.cli.commands.evaluate_edits import edits
from vandalwatch.cli.commands.evaluate_groups import groups
from vandalwatch.cli.commands.evaluate_users import users
from vandalwatch.cli.terminal import print_figures
from vandalwatch.domain.errors import InvalidInputError

app = typer.Typer(
    no_args_is_help=True, help="Measure the shipped models, or those in VANDALWATCH_MODEL_DIR, on files."
)
app.command()(edits)
app.command()(users)
app.command()(groups)


@app.command()
def tagger(treebanks: options.Treebanks, lang: options.Lang = "en", as_json: options.Json = False) -> None:
    """Measure a part-of-speech tagger's accuracy: stanza's, if VANDALWATCH_TAGGER selects it."""
    from vandalwatch.cli.models import Models
    from vandalwatch_training.tagger import evaluate_tagger

    chosen = Models().differ.tagger_for(lang)
    if chosen is None:
        raise InvalidInputError(f"there is no tagger for {lang!r}; `vandalwatch train tagger` makes one")
    print_figures({"model": chosen.version, **evaluate_tagger(treebanks, chosen)}, as_json)
