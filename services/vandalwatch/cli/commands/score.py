"""`vandalwatch score`."""

from collections.abc import Iterator
from importlib import import_module
from itertools import chain
from typing import TYPE_CHECKING, Annotated

import typer

from vandalwatch.cli import json_lines, options, views
from vandalwatch.cli.terminal import console, print_json
from vandalwatch.domain.wording import counted
from vandalwatch.ingestion.batches import BATCH_EDITS, batches

if TYPE_CHECKING:
    from vandalwatch.domain.edits import Revision
    from vandalwatch.offline import Findings


def score(
    files: options.Files,
    as_json: options.Json = False,
    top: Annotated[
        int, typer.Option(min=1, help="How many edits, users and groups to show. --json prints all.")
    ] = 10,
    explain: Annotated[
        bool,
        typer.Option(
            "--explain", help="Give reasons without an alert too, and with --json each word's score."
        ),
    ] = False,
    wiki: options.FallbackWiki = None,
    batch_size: options.BatchSize = BATCH_EDITS,
) -> None:
    """Score files with no server and no database: the riskiest edits with their words, users and groups."""
    from vandalwatch.cli.reading import Reading
    from vandalwatch.models.bundle import load_bundles
    from vandalwatch.offline_edits import records_from_pool, with_histories
    from vandalwatch.runtime.settings import load_settings

    reading, settings = Reading(files, wiki), load_settings()
    bundles = load_bundles(settings.model_dir)

    def read() -> Iterator[list["Revision"]]:
        yield from batches(reading.revisions(), batch_size)
        import_module("vandalwatch.offline")  # It takes over a second, while the last batches are judged.

    with reading.progress_bar():
        records, problems = with_histories(records_from_pool(read(), bundles, settings, explain))
        from vandalwatch.offline import conclude

        findings = conclude(records, problems, bundles, settings.processes_on_one_machine() or 1)
    for problem in findings.problems:
        reading.report(problem)
    if as_json:
        edits, users = map(json_lines.edit_line, findings.edits), map(json_lines.user_line, findings.users)
        print_json(chain(edits, users, map(json_lines.group_line, findings.groups)))
    elif findings.edits or not reading.problems:
        _print(findings, top)
    reading.exit_if_problems()


def _print(findings: "Findings", top: int) -> None:
    out = console()
    scored = [report for report in findings.edits if report.verdict.edit_score is not None]
    alerts = [report for report in scored if report.alert]
    vandals = [report for report in findings.users if report.first_alert_time]
    if scored:
        views.print_heading(
            out, "Riskiest edits" if alerts else "Riskiest edits (none reaches the alert threshold)"
        )
        for report in sorted(alerts or scored, key=lambda each: each.verdict.edit_score or 0, reverse=True)[
            :top
        ]:
            views.print_edit(out, report)
    if vandals:
        views.print_heading(out, "Likely vandals")
        out.print()
        views.print_users(out, vandals[:top])
    if findings.groups:
        views.print_heading(out, "Groups")
        for group in findings.groups[:top]:
            views.print_group(out, group)
    if findings.edits and not scored:
        out.print("An edit score needs the text before and after: an export must hold the page's history.")
    unscored = len(findings.edits) - len(scored)
    out.print(
        f"\n{counted(len(findings.edits), 'revision')}"
        + (f" ({unscored:,} without the text for an edit score)" if unscored else "")
        + f" by {counted(len(findings.users), 'user')}: {counted(len(alerts), 'edit alert')}, "
        f"{counted(len(vandals), 'likely vandal')} and {counted(len(findings.groups), 'group')}."
    )
