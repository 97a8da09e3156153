"""The entry point: the table of commands, and the one place where errors become messages."""

import os
import sys
from typing import Annotated

import typer

from vandalwatch.cli.commands import (
    alerts,
    evaluate,
    groups,
    import_files,
    jobs,
    migrate,
    mine,
    models,
    retrain,
    retry,
    review,
    run,
    score,
    serve,
    sources,
    train,
    user,
)
from vandalwatch.cli.signals import exit_on_interrupt
from vandalwatch.cli.terminal import print_problem
from vandalwatch.domain.errors import VandalwatchError
from vandalwatch.runtime.interpreter import tune_interpreter


def build_app() -> typer.Typer:
    # Rich's boxes would add a third to the time of `--help`.
    app = typer.Typer(
        no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    app.callback()(_options)
    app.command()(score.score)
    app.command()(run.run)
    app.command()(serve.serve)
    app.command("import")(import_files.import_files)
    app.command()(alerts.alerts)
    app.command()(user.user)
    app.command()(groups.groups)
    app.command()(sources.sources)
    app.command()(retry.retry)
    app.command()(review.review)
    app.command()(retrain.retrain)
    app.command()(jobs.jobs)
    app.add_typer(models.app, name="models")
    app.command()(migrate.migrate)
    app.command()(mine.mine)
    app.add_typer(train.app, name="train")
    app.add_typer(evaluate.app, name="evaluate")
    return app


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version  # A tenth of the time of `--help`.

        print(f"vandalwatch {version('vandalwatch')}")
        raise typer.Exit


def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Finds vandal edits, words, accounts and groups on Wikipedia and any other MediaWiki wiki."""


def main() -> None:
    exit_on_interrupt()
    tune_interpreter()
    # gRPC's core would print, in a format of its own, the failures that we report ourselves.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        build_app()(prog_name="vandalwatch")
    except (VandalwatchError, OSError, UnicodeError) as error:
        print_problem(str(error))
        sys.exit(1)
