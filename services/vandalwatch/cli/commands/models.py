"""`vandalwatch models`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vandalwatch.cli import json_lines, learning_views, options
from vandalwatch.cli.commands.models_sync import sync
from vandalwatch.cli.connecting import connected
from vandalwatch.cli.saving import write_whole
from vandalwatch.cli.terminal import console, inert, print_json, print_note, print_problem
from vandalwatch.cli.waiting import await_job, require_success, show_job
from vandalwatch.domain.errors import InvalidInputError, NotFoundError, VandalwatchError
from vandalwatch.domain.goals import Goal, GoalKind
from vandalwatch.domain.registry import Decision, ModelEntry

if TYPE_CHECKING:
    from vandalwatch.client import Client

app = typer.Typer(no_args_is_help=True, help="See and choose the models of each wiki on a running platform.")


class Name(StrEnum):
    EDITS = "edits"
    USERS = "users"


OneOrInUse = Annotated[str | None, typer.Argument(metavar="[VERSION]", help="By default, those in use.")]


@app.command("list")
def list_models(
    wiki: Annotated[
        str, typer.Argument(help="Only the models that this wiki may use.", show_default=False)
    ] = "",
    as_json: options.Json = False,
) -> None:
    """List the default models, and each wiki's own."""
    with connected() as client:
        entries = client.models(wiki)
    if as_json:
        print_json(map(json_lines.model_line, entries))
    else:
        learning_views.print_models(console(), entries)
    _note_unknown(entries[0])


@app.command()
def show(wiki: options.Wiki, version: OneOrInUse = None, as_json: options.Json = False) -> None:
    """Show what a model learnt from, how it compared, and what its threshold does."""
    with connected() as client:
        for entry in _chosen(client, wiki, version):
            if as_json:
                print_json([json_lines.model_line(entry)])
            else:
                learning_views.print_model(console(), entry)
    _note_unknown(entry)


@app.command()
def promote(
    wiki: options.Wiki,
    version: Annotated[str, typer.Argument(help="As `models list` names it.")],
    force: Annotated[bool, typer.Option("--force", help="Do not compare it first.")] = False,
    as_json: options.Json = False,
) -> None:
    """Put a stored model in use, if it is better than the current one on the wiki's later edits."""
    with connected() as client:
        if job := client.promote_model(wiki, version, force):
            show_job(job := await_job(client, job), as_json)
            if all(outcome.decision is not Decision.PROMOTED for outcome in job.outcomes):
                raise VandalwatchError(f"{version} is not promoted; --force does it all the same")
        (entry,) = _chosen(client, wiki, version)
    _say(entry, f"{wiki} uses {version}.", as_json)


@app.command()
def rollback(
    wiki: options.Wiki,
    model: Annotated[Name | None, typer.Option(help="By default, whichever was promoted last.")] = None,
    as_json: options.Json = False,
) -> None:
    """Go back to the model that the wiki used before its latest promotion."""
    with connected() as client:
        entry = client.rollback_model(wiki, model or "")
    _say(
        entry,
        f"{wiki} uses {entry.version} again. Only your own `retrain` or `promote` replaces it.",
        as_json,
    )


@app.command()
def export(
    wiki: options.Wiki,
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder to write to.")],
    version: OneOrInUse = None,
    as_json: options.Json = False,
) -> None:
    """Write a model's bundle, and for a user model also its archive for TorchServe."""
    from vandalwatch.models.bundle import Bundle
    from vandalwatch.scoring.archive import model_archive

    with connected() as client:
        for entry in _chosen(client, wiki, version):
            bundle = Bundle.unpack(client.export_model(entry.version), entry.version)
            files = {f"{bundle.manifest.name}.zip": bundle.archive}
            if bundle.manifest.name == Name.USERS:
                files[f"{bundle.version}.mar"] = model_archive(bundle)
            out.mkdir(parents=True, exist_ok=True)
            for name, data in files.items():
                write_whole(out / name, data)
                if as_json:
                    print_json([{"kind": "file", "model": bundle.version, "path": str(out / name)}])
                else:
                    print(inert(f"Wrote {bundle.version} to {out / name}"))


@app.command("import")
def import_models(
    wiki: options.Wiki,
    bundles: Annotated[list[Path], typer.Argument(metavar="ZIP...", help="From `train` or `models export`.")],
    as_json: options.Json = False,
) -> None:
    """Check bundles and add them to a wiki's models. `models promote` puts one in use."""
    from vandalwatch.models.bundle import MAX_BUNDLE_BYTES

    refused = False
    with connected() as client:
        for path in bundles:
            with path.open("rb") as file:
                archive = file.read(MAX_BUNDLE_BYTES + 1)
            try:
                entry = client.import_model(wiki, archive)
            except InvalidInputError as error:
                print_problem(f"{path}: {error}")
                refused = True
            else:
                _say(entry, f"Stored {entry.version} for {wiki}.", as_json)
    if refused:
        raise typer.Exit(1)


@app.command()
def goal(
    wiki: options.Wiki,
    false_alerts: Annotated[
        str | None, typer.Option(metavar="PERCENT", help="Flag at most this share of the good, as in 0.5%.")
    ] = None,
    precision: Annotated[
        str | None, typer.Option(metavar="PERCENT", help="Have this share of the alerts right, as in 90%.")
    ] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Go back to the model's own threshold.")] = False,
    model: Annotated[Name, typer.Option(help="Whose alerts.")] = Name.EDITS,
    as_json: options.Json = False,
) -> None:
    """Set a wiki's alert threshold by what it should achieve, and see how much vandalism that catches."""
    given = {GoalKind.FALSE_ALERTS: false_alerts, GoalKind.PRECISION: precision}
    goals = [Goal(kind, _share(text)) for kind, text in given.items() if text is not None]
    if len(goals) + clear != 1:
        raise typer.BadParameter("give one of --false-alerts, --precision and --clear")
    with connected() as client:
        if job := client.set_goal(wiki, next(iter(goals), None), model):
            require_success(job := await_job(client, job))
            for outcome in job.outcomes:
                if outcome.name == model:
                    print_note(outcome.reason)
        (entry,) = (each for each in _chosen(client, wiki, None) if each.name == model)
    said = (
        learning_views.goal_text(model, entry.goal)
        if entry.goal
        else f"the threshold is {entry.threshold:.3f}"
    )
    if entry.goal and not entry.goal.result:
        raise VandalwatchError(f"{said}. The goal is stored, and each retraining tries it again")
    _say(entry, f"{wiki}: {said}.", as_json)


app.command()(sync)


def _share(text: str) -> float:
    """A bare 0.5 could be half a percent or a half, so the sign is required."""
    try:
        if text.strip().endswith("%") and 0 < (percent := float(text.strip()[:-1].replace(",", "."))) < 100:
            return percent / 100
    except ValueError:
        pass
    raise typer.BadParameter(f"{text!r} is not a share above 0% and below 100% with its sign, such as 0.5%")


def _chosen(client: "Client", wiki: str, version: str | None) -> list[ModelEntry]:
    entries = [
        e for e in client.models(wiki) if e.wiki == wiki and (e.version == version if version else e.in_use)
    ]
    if not entries:
        raise NotFoundError(f"{wiki!r} has no model {version!r}; `vandalwatch models list` names them")
    return entries


def _say(entry: ModelEntry, text: str, as_json: bool) -> None:
    if as_json:
        print_json([json_lines.model_line(entry)])
    else:
        print(inert(text))
    _note_unknown(entry)


def _note_unknown(entry: ModelEntry) -> None:
    if entry.wiki and not entry.wiki_has_edits:
        print_note(f"No edit of {entry.wiki!r} is stored yet. Is that its id?")
