"""`vandalwatch import`."""

from typing import Annotated

import typer

from vandalwatch.cli import options
from vandalwatch.cli.connecting import connected
from vandalwatch.ingestion.batches import BATCH_EDITS
from vandalwatch.runtime.interpreter import yield_to_live_edits


def import_files(
    files: options.Files,
    as_json: options.Json = False,
    wiki: options.FallbackWiki = None,
    from_start: Annotated[
        bool, typer.Option("--from-start", help="Ignore the checkpoint, to retry edits that got no score.")
    ] = False,
    batch_size: options.BatchSize = BATCH_EDITS,
) -> None:
    """Send files to a running platform. An interrupted import resumes where it stopped."""
    from vandalwatch.cli.importing import Importer
    from vandalwatch.cli.reading import Reading

    yield_to_live_edits()
    reading = Reading(files, wiki)
    with connected() as client:
        Importer(client, reading, batch_size).run(from_start).print(as_json)
    reading.exit_if_problems()
