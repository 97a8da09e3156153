"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

Files = Annotated[
    list[Path], typer.Argument(metavar="FILE", help="Export XML or edit JSONL, plain or compressed.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
FallbackWiki = Annotated[
    str | None, typer.Option("--wiki", help="The wiki's id, for files that do not give one.")
]
Wiki = Annotated[str, typer.Argument(help="The wiki's id, such as enwiki.")]
OnlyWiki = Annotated[str, typer.Option("--wiki", help="Only this wiki.", show_default=False)]
Limit = Annotated[
    int | None, typer.Option(min=0, help="At most this many; 0 is all. By default 20, or all with --json.")
]
BatchSize = Annotated[
    int, typer.Option(min=1, max=1000, help="Edits a batch. The results do not depend on it.")
]
Treebanks = Annotated[list[Path], typer.Argument(metavar="CONLLU", help="Universal Dependencies files.")]
Lang = Annotated[str, typer.Option(help="The treebanks' language code.")]
Patterns = Annotated[
    list[Path] | None,
    typer.Option("--patterns", metavar="TOML", help="More patterns for the comments of repairs. Repeatable."),
]
UserDataset = Annotated[Path, typer.Argument(metavar="ZIP", help="The UMDWikipedia dataset.")]
Glove = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="GloVe word vectors as text. With them, the M-LSTM paper is rerun too."
    ),
]
PagesFile = Annotated[
    Path | None, typer.Option("--pages", metavar="FILE", help="The dataset's file of page categories.")
]


def picture(help_text: str) -> Any:
    """An option that names a picture to write. A bad name is found at once, and not after minutes of work."""

    def checked(path: Path | None) -> Path | None:
        if path and (path.suffix.lower() != ".png" or path.is_dir() or not path.parent.is_dir()):
            raise typer.BadParameter("name a .png file in a folder that exists")
        return path

    return typer.Option(metavar="PNG", help=help_text, callback=checked)
