"""`vandalwatch user`."""

from typing import Annotated

import typer

from vandalwatch.cli import json_lines, options, views
from vandalwatch.cli.connecting import connected
from vandalwatch.cli.terminal import console, print_json


def user(
    name: Annotated[str, typer.Argument(help="The account's name, or an IP address.")],
    wiki: options.OnlyWiki = "",
    as_json: options.Json = False,
) -> None:
    """Show a user's score, and how their latest edits and reverts moved it."""
    with connected() as client:
        report = client.user(name, wiki)
    if as_json:
        print_json([json_lines.user_line(report)])
        return
    out = console()
    views.print_users(out, [report])
    views.print_heading(out, "Latest events, with the user's score after each")
    views.print_events(out, report)
