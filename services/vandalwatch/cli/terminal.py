"""The two output streams. Whatever comes from a wiki or a file passes through `inert` on its way there."""

import json
import re
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from rich.console import Console
from rich.text import Text

# Control characters would drive the terminal, and these format characters would reorder the line.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: str) -> str:
    return _ACTIVE.sub(lambda match: " " if match.group() in "\t\n" else "\N{REPLACEMENT CHARACTER}", text)


def console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def print_note(message: str) -> None:
    console(stderr=True).print(Text(inert(message), "dim"), soft_wrap=True)


def print_problem(message: str) -> None:
    console(stderr=True).print(Text.assemble(("error: ", "bold red"), inert(message)), soft_wrap=True)


def print_json(objects: Iterable[dict[str, Any]]) -> None:
    """Escapes everything but ASCII, so that the lines are safe on a terminal too."""
    encoder = json.JSONEncoder(default=_plain)
    for each in objects:
        print(encoder.encode(each))
    print(end="", flush=True)


def print_figures(figures: dict[str, str | float], as_json: bool) -> None:
    if as_json:
        print_json([figures])
        return
    for name, value in figures.items():
        shown = (
            inert(value)
            if isinstance(value, str)
            else f"{value:,.0f}"
            if value == int(value)
            else f"{value:.4f}"
        )
        print(f"{name:<42}{shown}")


def fields_of(record: Any) -> dict[str, Any]:
    """`print_json` does so for the records within, where `asdict` would take long to copy every value."""
    return {name: getattr(record, name) for name in record.__dataclass_fields__}


def _plain(value: Any) -> object:
    return value.isoformat().replace("+00:00", "Z") if isinstance(value, datetime) else fields_of(value)
