"""Scores a few edits with the bundle on standard input, and prints what is wrong with it, if anything.

It runs as a process of its own, since damaged weights can crash the libraries that read them.
"""

import os
import sys
from datetime import UTC, datetime, timedelta

from vandalwatch.domain.edits import Edit
from vandalwatch.domain.errors import SetupError
from vandalwatch.ingestion.admission import admit
from vandalwatch.models.bundle import Bundle, load_bundles
from vandalwatch.offline import score_revisions

_TEXTS = ("", "The [[bridge]] is of stone.", "The bridge is POOP lol!!", "The [[bridge]] is of stone.", "")


def probe(bundle: Bundle) -> None:
    start = datetime(2020, 1, 1, tzinfo=UTC)
    edits = (
        Edit(
            wiki="enwiki",
            rev_id=number,
            title="Bridge",
            user="Ann" if number % 2 else "192.0.2.1",
            timestamp=start + timedelta(minutes=number),
            old_text=_TEXTS[number - 1],
            new_text=_TEXTS[number],
        )
        for number in range(1, len(_TEXTS))
    )
    with bundle.loading():
        found = score_revisions(
            map(admit, edits), load_bundles() | {bundle.manifest.name: bundle}, explain=True
        )
        scores = [score for edit in found.edits for score in (edit.verdict.edit_score, edit.user_score)]
        if not all(score is not None and 0 <= score <= 1 for score in scores):
            raise ValueError("a score is no probability")


if __name__ == "__main__":
    try:
        probe(Bundle.unpack(sys.stdin.buffer.read(), "the bundle"))
    except SetupError as error:
        print(f"\n{error}", flush=True)
        os._exit(os.EX_DATAERR)  # Else what a library has buffered would be the last line.
