"""Times each interface that users call, on the files given: `python benchmarks/interfaces.py FILE...`."""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any

import psutil

from vandalwatch.client import Client, Edit
from vandalwatch.ingestion.files.source import FileSource

COMMAND = [sys.executable, "-m", "vandalwatch"]
CALLS = 500
PAGE = "Pellam Bridge is a stone bridge over the River Ansel. It was completed in 1784.\n"
ONE_EDIT = Edit(
    wiki="enwiki",
    rev_id=1,
    title="Bridge",
    user="Ann",
    timestamp=datetime(2024, 1, 1, tzinfo=UTC),
    old_text=PAGE,
)
HEAVY_TEXTS = {
    "80 KB of tags nested in links": "[[a|<b>" * 12_000,
    "32 KB of unclosed {{": "{{" * 16_000,
    "2 MB of one character": "a" * 2**21,
    "2 MB of new sentences": "".join(f"Span {number} is of stone. " for number in range(85_000)),
    "15 MB of new sentences": "".join(f"Span {number} is of stone. " for number in range(600_000)),
}


def report(what: str, figures: str) -> None:
    print(f"{what:<52}{figures}", flush=True)


def time_command(what: str, *arguments: str | Path) -> None:
    started = time.perf_counter()
    with subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE, text=True) as process:
        edits = sum(line.startswith('{"kind": "edit"') for line in process.stdout or ())
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{what} failed")
    seconds = time.perf_counter() - started
    load = f", {edits / seconds:,.0f} edits/s, {usage.ru_maxrss / 1024:,.0f} MB" if edits > 1 else ""
    report(what, f"{seconds:.1f} s{load}")


def time_calls(what: str, call: Callable[[Any], object], inputs: Iterable[Any]) -> None:
    millis = []
    for each in inputs:
        started = time.perf_counter()
        call(each)
        millis.append(1000 * (time.perf_counter() - started))
    if len(millis) == 1:
        report(what, f"{millis[0]:,.0f} ms")
    else:
        cuts = statistics.quantiles(millis, n=100, method="inclusive")
        report(what, f"p50 {cuts[49]:.1f} ms, p99 {cuts[98]:.1f} ms")


@contextmanager
def platform(data_dir: Path, **settings: object) -> Iterator[tuple[str, psutil.Process]]:
    """`vandalwatch run` on an empty embedded database."""
    environment = {name: value for name, value in os.environ.items() if name != "VANDALWATCH_DATABASE_URL"}
    environment |= {"VANDALWATCH_DATA_DIR": str(data_dir), "VANDALWATCH_GATEWAY_ADDRESS": "127.0.0.1:0"}
    environment |= {f"VANDALWATCH_{name.upper()}": str(value) for name, value in settings.items()}
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "run"], env=environment, text=True, **pipes) as process:
        try:
            for line in process.stderr or ():
                if listening := re.search(r"listens on (\S+);", line):
                    yield listening[1], psutil.Process(process.pid)
                    return
            sys.exit("the platform did not start")
        finally:
            process.terminate()


def time_import(files: Sequence[Path], address: str, server: psutil.Process) -> None:
    environment = os.environ | {"VANDALWATCH_GATEWAY_ADDRESS": address}
    summary = json.loads(subprocess.check_output([*COMMAND, "import", *files, "--json"], env=environment))
    memory = sum(each.memory_full_info().pss for each in (server, *server.children(recursive=True)))
    rate = summary["revisions"] / summary["seconds"]
    report("import into run", f"{summary['seconds']:.1f} s, {rate:,.0f} edits/s, {memory / 2**20:,.0f} MB")


def live_edits(files: Sequence[Path]) -> Iterator[Edit]:
    """On a wiki of their own. JSONL gives whole texts, and an export only the changed lines."""
    for revision, raw in FileSource(files, sys.exit).entries():
        info = revision.info
        if revision.change:
            yield Edit(
                wiki="live",
                rev_id=info.rev_id,
                title=info.title,
                user=info.user,
                timestamp=info.timestamp,
                comment=info.comment,
                old_text=raw.get("old_text", revision.change.old_text),
                new_text=raw.get("new_text", revision.change.new_text),
            )


def time_api(files: Sequence[Path], client: Client) -> None:
    edits = list(islice(live_edits(files), CALLS))
    time_calls("ScoreEdits, one edit", lambda edit: client.score_edits([edit]), edits)
    time_calls("SubmitEdits, one edit", lambda edit: client.submit_edits([edit]), edits)
    time_calls("GetEdit", lambda edit: client.edit(edit.wiki, edit.rev_id), edits)
    time_calls("GetUser", lambda edit: client.user(edit.user, edit.wiki), (e for e in edits if e.user))
    time_calls("ListAlerts, 100 alerts", lambda _: next(client.alerts(), None), range(100))
    for name, text in HEAVY_TEXTS.items():
        time_calls(f"ScoreEdits, {name}", client.score_edits, [[replace(ONE_EDIT, new_text=PAGE + text)]])


def main(files: Sequence[Path]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        one = Path(folder) / "one.jsonl"
        line = {"wiki": "enwiki", "rev_id": 1, "title": "Bridge", "user": "Ann", "timestamp": "2024-01-01"}
        one.write_text(json.dumps(line | {"old_text": "", "new_text": PAGE}))
        time_command("--help", "--help")
        time_command("score, one edit", "score", one, "--json")
        time_command("score", "score", *files, "--json")
        with platform(Path(folder)) as (address, server), Client(address) as client:
            time_import(files, address, server)
            time_api(files, client)


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]] or sys.exit(__doc__))
