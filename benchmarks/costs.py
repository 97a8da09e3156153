"""The CPU time that each service takes for an edit, with each in a process of its own, as in pods."""

import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import psutil
import psycopg
from harness import COMMAND, at_rate, cpu_seconds, empty_database, live_edits, report

from support.processes import six_services
from vandalwatch.client import Client

_LIVE_RATE, _LIVE_EDITS = 16, 400  # All Wikipedias together.
_BATCH_EDITS, _BATCHED_EDITS = 100, 3000


def measure(pages: Sequence[Path], history: Sequence[Path]) -> None:
    edits = list(islice(live_edits(pages), _LIVE_EDITS + _BATCHED_EDITS))
    with (
        tempfile.TemporaryDirectory() as logs,
        empty_database() as url,
        six_services(url, Path(logs)) as services,
        psycopg.connect(url, autocommit=True) as database,
        Client(services.addresses["gateway"]) as client,
    ):
        processes = {name: psutil.Process(each.pid) for name, each in services.processes.items()}
        processes["PostgreSQL"] = psutil.Process(database.info.backend_pid).parent()

        def totals() -> list[float]:
            (stored,) = database.execute("select count(*) from edits").fetchone()
            return [stored, *map(cpu_seconds, processes.values())]

        @contextmanager
        def measured(what: str) -> Iterator[None]:
            start = totals()
            yield
            new, *seconds = (after - before for after, before in zip(totals(), start, strict=True))
            report(what, "".join(f"{1000 * each / new:<7.2f}" for each in seconds))

        report("CPU ms an edit, by service", "".join(f"{name[:6]:<7}" for name in processes))
        with measured(f"  Live, one a call, {_LIVE_RATE} a second"):
            at_rate(lambda edit: client.submit_edits([edit]), edits[:_LIVE_EDITS], _LIVE_RATE)
        if len(edits) > _LIVE_EDITS:
            with measured(f"  Live, {_BATCH_EDITS} a call"):
                for start in range(_LIVE_EDITS, len(edits), _BATCH_EDITS):
                    client.submit_edits(edits[start : start + _BATCH_EDITS])
        with measured("  Imported"):
            command = [*COMMAND, "import", *history]
            subprocess.run(command, env=services.environment, stdout=subprocess.DEVNULL, check=True)
