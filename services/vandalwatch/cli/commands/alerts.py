"""`vandalwatch alerts`."""

from itertools import islice
from typing import Annotated

import typer

from vandalwatch.cli import json_lines, options, views
from vandalwatch.cli.connecting import connected
from vandalwatch.cli.listing import print_changes, print_listing
from vandalwatch.cli.terminal import print_note
from vandalwatch.domain.alerts import AlertFilter, AlertKind, AlertOrder, AlertStatus


def alerts(
    wiki: options.OnlyWiki = "",
    user: Annotated[
        str, typer.Option(help="Only this user, their edits and their group.", show_default=False)
    ] = "",
    kind: Annotated[AlertKind | None, typer.Option(help="Only this kind.")] = None,
    status: Annotated[AlertStatus | None, typer.Option(help="By default, open and resolved ones.")] = None,
    live_only: Annotated[bool, typer.Option("--live-only", help="Leave out alerts from imports.")] = False,
    order: Annotated[AlertOrder, typer.Option(help="Which come first.")] = AlertOrder.NEWEST,
    limit: options.Limit = None,
    watch: Annotated[
        bool, typer.Option("--watch", help="Print alerts as they are raised or change.")
    ] = False,
    cursor: Annotated[str | None, typer.Option(help="Watch from this cursor; 0 is the beginning.")] = None,
    as_json: options.Json = False,
) -> None:
    """List the alerts of a running platform, or watch for new ones."""
    wanted = AlertFilter(wiki=wiki, user=user, kind=kind, status=status, live_only=live_only)
    with connected() as client:
        if watch or cursor:
            changes = client.watch_alerts(wanted, cursor)
            print_note("Watching. Ctrl-C stops.")
            print_changes(islice(changes, limit or None), as_json)
        else:
            print_listing(
                client.alerts(wanted, order),
                "alert",
                limit,
                as_json,
                json_lines.alert_line,
                views.print_alert,
            )
