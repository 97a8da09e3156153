"""`vandalwatch retry`."""

from typing import Annotated

import typer

from vandalwatch.cli import options
from vandalwatch.cli.connecting import connected
from vandalwatch.cli.terminal import print_json
from vandalwatch.domain.wording import counted


def retry(
    wiki: Annotated[str, typer.Argument(help="A followed wiki's id.")], as_json: options.Json = False
) -> None:
    """Ask a followed wiki again for the edits that got no score."""
    with connected() as client:
        queued = client.retry_edits(wiki)
    if as_json:
        print_json([{"kind": "retry", "wiki": wiki, "queued": queued}])
    else:
        print(f"Queued {counted(queued, 'edit')}. `vandalwatch sources` shows how many still wait.")
