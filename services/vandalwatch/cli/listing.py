"""Prints a list from the platform: a screenful for a person, and all of it for a program."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import TypeVar

from rich.console import Console

from vandalwatch.cli import json_lines, views
from vandalwatch.cli.json_lines import Line
from vandalwatch.cli.terminal import console, print_json, print_note
from vandalwatch.domain.alerts import AlertChange

_SCREENFUL = 20

T = TypeVar("T")


def print_listing(
    items: Iterator[T],
    noun: str,
    limit: int | None,
    as_json: bool,
    to_line: Callable[[T], Line],
    print_one: Callable[[Console, T], None],
) -> None:
    if as_json:
        print_json(map(to_line, islice(items, limit or None)))
        return
    out, shown = console(), 0
    for item in islice(items, _SCREENFUL if limit is None else limit or None):
        print_one(out, item)
        shown += 1
    if not shown:
        out.print(f"No {noun}s.")
    elif next(items, None):
        out.print()
        print_note(f"These are the first {shown:,} {noun}s; --limit shows more.")


def print_changes(changes: Iterator[AlertChange], as_json: bool) -> None:
    for change in changes:
        if as_json:
            print_json([json_lines.change_line(change)])
        else:
            views.print_alert(console(), change.alert)
