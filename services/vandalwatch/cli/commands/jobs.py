"""`vandalwatch jobs`."""

from typing import Annotated

import typer

from vandalwatch.cli import json_lines, options
from vandalwatch.cli.connecting import connected
from vandalwatch.cli.learning_views import print_job
from vandalwatch.cli.listing import print_listing
from vandalwatch.cli.waiting import await_job, show_job


def jobs(
    job_id: Annotated[int | None, typer.Argument(metavar="[ID]", help="Only this job.")] = None,
    wiki: options.OnlyWiki = "",
    wait: Annotated[bool, typer.Option("--wait", help="Follow that job to its end.")] = False,
    limit: options.Limit = None,
    as_json: options.Json = False,
) -> None:
    """List retraining and retention jobs, newest first, with their progress and outcome."""
    if wait and job_id is None:
        raise typer.BadParameter("--wait needs a job's id")
    with connected() as client:
        if job_id is None:
            print_listing(client.jobs(wiki), "job", limit, as_json, json_lines.job_line, print_job)
        else:
            job = client.job(job_id)
            show_job(await_job(client, job) if wait else job, as_json)
