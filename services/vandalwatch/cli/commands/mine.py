"""`vandalwatch mine`."""

import random
from collections import Counter
from typing import Annotated

import typer

from vandalwatch.cli import options
from vandalwatch.cli.terminal import console, print_json
from vandalwatch.domain.wording import counted

_SHOWN = 10


def mine(
    files: options.Files,
    as_json: options.Json = False,
    sample: Annotated[
        int | None, typer.Option(min=1, help="This many cases at random. By default 10, or all with --json.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Seeds the sample.")] = 0,
    patterns: options.Patterns = None,
    wiki: options.FallbackWiki = None,
) -> None:
    """Find the vandalism that was repaired in page histories, and label its words, as training does."""
    from vandalwatch.cli.cases import case_line, print_case
    from vandalwatch.cli.models import Models
    from vandalwatch.cli.reading import Reading
    from vandalwatch_training.comments import RepairComments
    from vandalwatch_training.repairs import Fate, Miner

    reading, comments, differ = Reading(files, wiki), RepairComments(patterns or ()), Models().differ
    with reading.progress_bar():
        cases = Miner.of_revisions(list(reading.revisions()), differ, comments).vandalism
    wanted = sample or (len(cases) if as_json else _SHOWN)
    shown = random.Random(seed).sample(cases, min(wanted, len(cases)))
    shown.sort(key=lambda case: (case.info.timestamp, case.info.key))
    if as_json:
        print_json(map(case_line, shown))
    else:
        out, fates = console(), Counter(case.fate for case in cases)
        for case in shown:
            print_case(out, case)
        out.print(
            f"\n{counted(reading.count, 'revision')}: {counted(len(cases), 'case')} of vandalism, "
            f"{fates[Fate.REVERTED]:,} found by revert and {fates[Fate.REPAIRED]:,} by comment alone."
        )
    reading.exit_if_problems()
