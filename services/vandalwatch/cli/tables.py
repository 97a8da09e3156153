"""Tables of figures."""

from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Table

from vandalwatch.cli.terminal import inert
from vandalwatch.cli.views import print_heading


def print_table(
    out: Console,
    heading: str,
    headers: Sequence[str],
    rows: Iterable[Sequence[str]],
    whole: str | None = None,
) -> None:
    """The column named `whole` is never broken across lines, so that its values can be copied."""
    table = Table(box=None, pad_edge=False, header_style="dim")
    for number, header in enumerate(headers):
        table.add_column(
            inert(header), justify="right" if number else "left", overflow="fold", no_wrap=header == whole
        )
    for row in rows:
        table.add_row(*map(inert, row))
    print_heading(out, heading)
    out.print(table)


def shown(figure: float | None, form: str = ".3f") -> str:
    return "-" if figure is None else format(figure, form)
