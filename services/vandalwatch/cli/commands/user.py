"""`vandalwatch user`."""

from typing import Annotated

import typer

from vandalwatch.cli import json_lines, options, views
from vandalwatch.cli.connecting import connected
from vandalwatch.cli.terminal import console, print_json


def user(
    name: Annotated[str, typer.Argument(help="The account's name, or an IP address.")],
    wiki: options.OnlyWiki = "",
    similar: Annotated[
        int, typer.Option(min=0, max=500, help="Also list so many users who behave most alike.")
    ] = 0,
    as_json: options.Json = False,
) -> None:
    """Show a user's score, what it is made of, and how their latest edits and reverts moved it."""
    with connected() as client:
        report = client.user(name, wiki, similar)
    if as_json:
        print_json([json_lines.user_line(report)])
        return
    out = console()
    views.print_users(out, [report])
    if report.editor or report.blocks:
        views.print_heading(out, "What the wiki says")
        views.print_standing(out, report)
    if report.explanation:
        views.print_heading(out, "What the score is made of")
        views.print_explanation(out, report.explanation)
    views.print_heading(out, "Latest events, with the user's score after each")
    views.print_events(out, report)
    if report.similar:
        views.print_heading(out, "Users who behave most alike")
        views.print_similar(out, report.similar)
