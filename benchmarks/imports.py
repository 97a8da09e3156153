"""`vandalwatch import` into `vandalwatch run`, until verdicts, users and groups are committed."""

import json
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
from harness import Platform, cpu_seconds, memory_mb, platform, report

from support.processes import exposition, samples

_SAMPLE_S = 2.0  # Adding up memory takes some 30 ms.
_TABLE_BYTES = "select sum(pg_total_relation_size(relid))::bigint from pg_stat_user_tables"


class Imported(NamedTuple):
    edits: int
    seconds: float
    cpu_s: float
    stored_bytes: int
    progress: np.ndarray  # Rows of the seconds so far, the edits committed and the memory.

    def rate(self) -> str:
        return f"{self.edits / self.seconds:,.0f} edits/s, {self.progress[:, 2].max():,.0f} MB at most"


def imported(running: Platform, files: Sequence[Path]) -> Imported:
    """The time is that of the whole command, with its start-up."""

    def totals() -> np.ndarray:
        others = cpu_seconds(psutil.Process()) - time.process_time()
        return np.array([time.perf_counter(), others, *running.database.execute(_TABLE_BYTES).fetchone()])

    before, progress = totals(), []
    with running.start_import(*files) as process:
        while process.poll() is None:
            committed = sum(
                each.value for each in samples(exposition(running.metrics_port), "edits_stored_total")
            )
            progress.append((time.perf_counter() - before[0], committed, memory_mb()))
            with suppress(subprocess.TimeoutExpired):
                process.wait(_SAMPLE_S)
        seconds, cpu_s, stored_bytes = totals() - before
        summary = json.load(process.stdout) if process.returncode == 0 else sys.exit("the import failed")
    progress.append((seconds, summary["new"], memory_mb()))
    return Imported(summary["revisions"], seconds, cpu_s, stored_bytes, np.array(progress))


def _report(what: str, result: Imported, target: str = "") -> None:
    report(f"import, {result.edits:,} {what}", result.rate(), target)
    each = f"{1000 * result.cpu_s / result.edits:.2f} ms, {result.stored_bytes / result.edits:,.0f} bytes"
    report("  CPU in all, and space in PostgreSQL, an edit", each)


def measure(pages: Sequence[Path], histories: Sequence[Path]) -> None:
    with platform() as running:
        _report("edits with whole pages", imported(running, pages), "1,000 edits/s, 2 GB")
    for path in histories:
        with platform() as running:
            _report(f"revisions of {path.name.partition('.')[0][:24]}", imported(running, [path]))


def measure_endurance(wikis: Sequence[Path]) -> None:
    with platform() as running:
        result = imported(running, wikis)
    _report(f"revisions of {len(wikis)} wikis", result)
    seconds, edits, memory = result.progress.T
    assert len(np.unique(edits)) > 10, "too few samples for tenths"
    _, firsts = np.unique(edits, return_index=True)
    ends = np.interp(np.linspace(0, edits[-1], 11), edits[firsts], seconds[firsts])
    rates = edits[-1] / 10 / np.diff(ends)
    tenths = f"{rates[0]:,.0f} and {rates[-1]:,.0f} edits/s ({rates[-1] / rates[0] - 1:+.0%})"
    report("  The first tenth and the last", tenths, "within 20%")
    report("  Each tenth, in hundreds of edits/s", " ".join(f"{rate / 100:.0f}" for rate in rates))
    report(
        "  MB after each tenth",
        " ".join(f"{each:.0f}" for each in np.interp(ends[1:], seconds, memory)),
        "flat",
    )
    report("  After the last edit, for users and groups", f"{result.seconds - ends[-1]:.0f} s")
