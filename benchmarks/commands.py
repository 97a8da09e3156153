"""`vandalwatch score` and `--help`, as whole processes."""

import json
import resource
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from harness import COMMAND, PAGE, live_edits, report

_REPEATS = 3


class Run(NamedTuple):
    seconds: float
    cpu_s: float
    edits: int


def _once(arguments: Sequence[str | Path]) -> Run:
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    with tempfile.TemporaryFile() as out:
        subprocess.run([*COMMAND, *arguments], stdout=out, check=True)
        seconds, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
        out.seek(0)
        edits = sum(line.startswith(b'{"kind": "edit"') for line in out)
    return Run(seconds, sum(after[:2]) - sum(before[:2]), edits)


def _median(*arguments: str | Path, repeats: int = _REPEATS) -> Run:
    return sorted(_once(arguments) for _ in range(repeats))[repeats // 2]


def measure(pages: Sequence[Path], histories: Sequence[Path], treebank: Path | None) -> None:
    report("--help", f"{_median('--help', repeats=5).seconds:.2f} s", "0.3 s")
    with tempfile.NamedTemporaryFile("w") as file:
        line = {"wiki": "enwiki", "rev_id": 1, "title": "Bridge", "user": "Ann", "timestamp": "2024-01-01"}
        print(json.dumps(line | {"old_text": "", "new_text": PAGE}), file=file, flush=True)
        one = _median("score", file.name, "--json")
    report("score, one edit", f"{one.seconds:.1f} s", "3 s")

    def scored(what: str, run: Run, cores: str = "", cpu: str = "") -> float:
        cpu_ms = 1000 * (run.cpu_s - one.cpu_s) / run.edits
        rate = f"{run.edits / run.seconds:,.0f} edits/s on {run.cpu_s / run.seconds:.1f} cores"
        report(f"score, {run.edits:,} {what}", rate, cores)
        report("  CPU an edit", f"{cpu_ms:.2f} ms; {1000 * run.cpu_s / run.edits:.2f} with start-up", cpu)
        return cpu_ms

    ours = scored("edits with whole pages", _median("score", *pages, "--json"), cpu="1 ms")
    if treebank:
        from baseline import cpu_ms_an_edit  # With torch loaded, starting a process takes us longer.

        theirs = cpu_ms_an_edit(list(live_edits(pages)), treebank)
        report(
            "  The papers done literally", f"{theirs:.1f} ms, or {theirs / ours:.0f} times ours", "25 times"
        )
    for path in histories:
        scored(
            f"revisions of {path.name.partition('.')[0][:24]}", _once(["score", path, "--json"]), "2 cores"
        )
