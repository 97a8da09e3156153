"""What the benchmarks share: a platform to measure, real edits to send to it, and the table."""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import psutil
import psycopg

from vandalwatch.client import Edit
from vandalwatch.ingestion.files.source import FileSource
from vandalwatch.store.embedded import embedded_database

COMMAND = [sys.executable, "-m", "vandalwatch"]
PAGE = "Pellam Bridge is a stone bridge over the River Ansel. It was completed in 1784.\n"
ONE_EDIT = Edit(
    wiki="enwiki",
    rev_id=1,
    title="Bridge",
    user="Ann",
    timestamp=datetime(2024, 1, 1, tzinfo=UTC),
    old_text=PAGE,
)


def report(what: str, figures: str, target: str = "") -> None:
    print(f"{what:<62}{figures:<50}{target}".rstrip(), flush=True)


def spread(millis: Sequence[float]) -> str:
    cuts = statistics.quantiles(millis, n=100, method="inclusive")
    return f"p50 {cuts[49]:.1f} ms, p99 {cuts[98]:.1f} ms"


def one_by_one(call: Callable[[Any], object], inputs: Iterable[Any]) -> list[float]:
    """The milliseconds of each call."""
    millis = []
    for each in inputs:
        started = time.perf_counter()
        call(each)
        millis.append(1000 * (time.perf_counter() - started))
    return millis


def at_rate(call: Callable[[Any], object], inputs: Iterable[Any], rate: float) -> list[tuple[float, float]]:
    """When each call was due, and when it ended. One that is slow does not put off the next."""

    def timed(each: object, due: float) -> tuple[float, float]:
        call(each)
        return due, time.perf_counter()

    with ThreadPoolExecutor(64) as callers:
        started, calls = time.perf_counter(), []
        for number, each in enumerate(inputs):
            due = started + number / rate
            time.sleep(max(due - time.perf_counter(), 0))
            calls.append(callers.submit(timed, each, due))
    return [each.result() for each in calls]


def waits(times: Iterable[tuple[float, float]]) -> list[float]:
    return [1000 * (ended - due) for due, ended in times]


class Platform(NamedTuple):
    address: str
    console: str
    metrics_port: int
    database: psycopg.Connection

    def start_import(self, *arguments: str | Path) -> subprocess.Popen:
        environment = os.environ | {"VANDALWATCH_GATEWAY_ADDRESS": self.address}
        return subprocess.Popen(
            [*COMMAND, "import", *arguments, "--json"], env=environment, stdout=subprocess.PIPE
        )


@contextmanager
def empty_database() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder, embedded_database(Path(folder)) as url:
        yield url


@contextmanager
def platform(**settings: object) -> Iterator[Platform]:
    """`vandalwatch run` on an empty embedded database."""
    with empty_database() as url:
        settings |= {"database_url": url, "gateway_address": "127.0.0.1:0", "http_address": "127.0.0.1:0"}
        given = {f"VANDALWATCH_{name.upper()}": str(value) for name, value in settings.items()}
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        with (
            subprocess.Popen([*COMMAND, "run"], env=os.environ | given, **pipes) as process,
            psycopg.connect(url, autocommit=True) as database,
        ):
            try:
                said = ""
                while not (found := re.search(r"listens on (\S+);.* port (\d+).*is at (\S+)", said, re.S)):
                    said += process.stderr.readline() or sys.exit(f"the platform did not start: {said}")
                yield Platform(found[1], found[3], int(found[2]), database)
            finally:
                process.terminate()
                print(
                    *(line for line in process.stderr if line.startswith("{")),
                    sep="",
                    end="",
                    file=sys.stderr,
                )


def memory_mb() -> float:
    """Of all that we have started, PostgreSQL included. A page that several share counts once."""
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total / 2**20


def cpu_seconds(process: psutil.Process) -> float:
    """With its descendants, living or not."""
    total = 0.0
    for each in (process, *process.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += sum(each.cpu_times()[:4])
    return total


def live_edits(files: Sequence[Path], wiki: str = "live") -> Iterator[Edit]:
    """On a wiki of their own. JSONL gives whole texts, and an export only the changed lines."""
    for revision, raw in FileSource(files, sys.exit).entries():
        info = revision.info
        if revision.change:
            yield Edit(
                wiki=wiki,
                rev_id=info.rev_id,
                title=info.title,
                user=info.user,
                timestamp=info.timestamp,
                comment=info.comment,
                lang=info.lang,
                old_text=raw.get("old_text", revision.change.old_text),
                new_text=raw.get("new_text", revision.change.new_text),
            )
