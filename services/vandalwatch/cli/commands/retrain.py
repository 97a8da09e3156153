"""`vandalwatch retrain`."""

from typing import Annotated

import typer

from vandalwatch.cli import options
from vandalwatch.cli.connecting import connected
from vandalwatch.cli.terminal import print_note
from vandalwatch.cli.waiting import await_job, show_job


def retrain(
    wiki: options.Wiki,
    wait: Annotated[bool, typer.Option("--wait", help="Show its progress, and then its outcome.")] = False,
    as_json: options.Json = False,
) -> None:
    """Retrain a wiki's models on what it has done, and put those in use that prove better."""
    with connected() as client:
        job = client.retrain(wiki)
        show_job(await_job(client, job) if wait else job, as_json)
    if not wait:
        print_note(f"`vandalwatch jobs {job.id} --wait` follows it.")
