"""`vandalwatch run`."""

from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vandalwatch.cli import options, views
from vandalwatch.cli.listing import print_changes
from vandalwatch.cli.signals import Stop
from vandalwatch.cli.terminal import console, print_note
from vandalwatch.domain.alerts import AlertFilter, AlertKind, AlertOrder
from vandalwatch.domain.following import names_live_wiki, parse_source
from vandalwatch.ingestion.batches import BATCH_EDITS

if TYPE_CHECKING:
    from vandalwatch.client import Client
    from vandalwatch.targets import Running

_SHOWN = {AlertKind.EDIT: 5, AlertKind.USER: 3}
_GROUPS_SHOWN = 2


def run(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SOURCE",
            help="A file to import, a Wikimedia wiki to follow (enwiki), or the URL of any wiki's api.php.",
        ),
    ] = None,
    until_done: Annotated[
        bool, typer.Option("--until-done", help="Exit when the files are through.")
    ] = False,
    as_json: options.Json = False,
    wiki: options.FallbackWiki = None,
    batch_size: options.BatchSize = BATCH_EDITS,
) -> None:
    """Run every service on this machine, on the embedded database unless VANDALWATCH_DATABASE_URL is set."""
    live = [
        each
        for each in sources or ()
        if names_live_wiki(each) and ("://" in each or not Path(each).is_file())
    ]
    files = [Path(each) for each in sources or () if each not in live]
    if until_done and not files:
        raise typer.BadParameter("--until-done needs a file to import")
    stop = Stop()
    from vandalwatch.cli.following import await_contact
    from vandalwatch.cli.importing import Importer
    from vandalwatch.cli.reading import Reading
    from vandalwatch.client import Client
    from vandalwatch.runtime.logs import configure_logs
    from vandalwatch.runtime.settings import load_settings
    from vandalwatch.targets import all_services

    settings = load_settings(sources=[parse_source(each) for each in live]) if live else load_settings()
    reading = Reading(files, wiki)
    configure_logs(settings.log_level or "warning")
    print_note("Starting" if settings.database_url else f"Starting, with the database in {settings.data_dir}")
    with (
        all_services(settings, with_worker=not until_done) as running,
        Client(running.inner_address, running.inner_token, tls=False) as client,
    ):
        _print_addresses(running)
        if settings.sources:
            with stop.interruptible():
                await_contact(client, settings.sources)
        if files:
            try:
                with stop.interruptible():
                    summary = Importer(client, reading, batch_size).run()
            except KeyboardInterrupt:
                print_note("Stopped before the files were through. Run the command again to resume.")
                raise
            if not as_json:
                _print_findings(client, summary.wikis)
            summary.print(as_json)
        if settings.sources and not until_done:
            print_note(f"Trusted groups, whose edits raise no alert: {', '.join(settings.trusted_groups)}.")
            print_note("Running. Alerts appear here as they come. Ctrl-C stops.")
            changes = client.watch_alerts(AlertFilter(live_only=True), running.first_cursor)
            with suppress(KeyboardInterrupt), closing(changes), stop.interruptible():
                print_changes(changes, as_json)
        elif not until_done:
            if files:
                _print_console(running)  # Again, as the findings have pushed it off the screen.
            print_note("Running. Try `vandalwatch alerts` in another terminal. Ctrl-C stops.")
            stop.wait()
    reading.exit_if_problems()


def _print_addresses(running: "Running") -> None:
    print_note(f"The gateway listens on {running.address}; metrics are on port {running.metrics_port}.")
    if running.urls and running.urls.open_scores:
        print_note(f"Tools can get scores with no token at {running.urls.open_scores}")
    _print_console(running)


def _print_console(running: "Running") -> None:
    assert running.urls
    console(stderr=True).print(
        f"The review console is at {running.urls.console}", style="bold", soft_wrap=True
    )


def _print_findings(client: "Client", wikis: list[str]) -> None:
    if not wikis:
        return
    out, wiki = console(), wikis[0] if len(wikis) == 1 else ""
    for kind, shown in _SHOWN.items():
        if alerts := list(
            islice(client.alerts(AlertFilter(wiki=wiki, kind=kind), AlertOrder.RISKIEST), shown)
        ):
            views.print_heading(out, f"Riskiest {kind} alerts")
            for alert in alerts:
                views.print_alert(out, alert)
    if groups := list(islice(client.groups(wiki), _GROUPS_SHOWN)):
        views.print_heading(out, "Best groups")
        for group in groups:
            views.print_group(out, group)
    out.print()
