"""`vandalwatch sources`."""

from dataclasses import asdict

from vandalwatch.cli import options, views
from vandalwatch.cli.connecting import connected
from vandalwatch.cli.terminal import console, print_json


def sources(as_json: options.Json = False) -> None:
    """Show how far each live wiki has been followed, and what holds it up."""
    with connected() as client:
        states = client.sources()
    if as_json:
        print_json({"kind": "source", **asdict(state)} for state in states)
    elif states:
        views.print_sources(console(), states)
    else:
        print("No wiki is followed. Name one to `vandalwatch run`, or in VANDALWATCH_SOURCES.")
