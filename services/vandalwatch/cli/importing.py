"""Sends a source to the gateway, several batches at a time, from its checkpoint on."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from functools import partial
from itertools import islice
from typing import TypeVar

from vandalwatch.cli.connecting import PATIENCE_S
from vandalwatch.cli.reading import Reading
from vandalwatch.cli.terminal import inert, print_json, print_note
from vandalwatch.client import Client
from vandalwatch.domain.edits import Revision
from vandalwatch.domain.errors import UnavailableError
from vandalwatch.domain.imports import BatchReceipt, Totals
from vandalwatch.domain.wording import counted
from vandalwatch.ingestion.batches import batches
from vandalwatch.runtime.ahead import map_ahead

_IN_FLIGHT = 5  # Up to four for the models, and one for the database.
_PAUSE_S = 0.2

T = TypeVar("T")


@dataclass(frozen=True)
class Summary:
    revisions: int
    new: int
    new_unscored: int
    problems: int
    seconds: float
    wikis: list[str]
    totals: Totals

    def print(self, as_json: bool) -> None:
        if as_json:
            fields = asdict(self)
            totals = fields.pop("totals")
            print_json([{"kind": "summary", **fields, **totals}])
            return
        if not self.wikis:
            print("No revision was read.", flush=True)
            return
        totals = self.totals
        unscored = f" ({self.new_unscored:,} of them without an edit score)" if self.new_unscored else ""
        whose = (
            f"{inert(self.wikis[0])} has" if len(self.wikis) == 1 else f"These {len(self.wikis)} wikis have"
        )
        print(
            f"{counted(self.revisions, 'revision')} with a stored verdict, in {self.seconds:.1f} s: "
            f"{self.new:,} new{unscored}, {self.revisions - self.new:,} stored before.\n"
            f"{whose} {counted(totals.edit_alerts, 'edit alert')} ({totals.open_edit_alerts:,} open), "
            f"{counted(totals.user_alerts, 'user alert')} and {counted(totals.groups, 'group')}.",
            flush=True,
        )


class Importer:
    def __init__(self, client: Client, reading: Reading, batch_size: int) -> None:
        self._client, self._reading, self._batch_size = client, reading, batch_size
        self._source = reading.source.fingerprint()
        self._abandoned = threading.Event()

    def run(self, from_start: bool = False) -> Summary:
        """Returns once the revisions, their authors' scores and the groups are all committed."""
        started, reading = time.monotonic(), self._reading
        checkpoint = self._client.checkpoint(self._source)
        new = unscored = left_out = 0
        with reading.progress_bar():
            for receipt in self._send(0 if from_start else checkpoint):
                new, unscored = new + receipt.new, unscored + receipt.unscored
                left_out += len(receipt.problems)
                for problem in receipt.problems:
                    reading.report(problem)
            totals = self._finish()
        seconds, stored = time.monotonic() - started, reading.count - left_out
        return Summary(stored, new, unscored, reading.problems, seconds, sorted(reading.wikis), totals)

    def _send(self, position: int) -> Iterator[BatchReceipt]:
        def placed() -> Iterator[tuple[int, list[Revision]]]:
            start = position
            for batch in batches(islice(self._reading.revisions(), position, None), self._batch_size):
                yield start, batch
                start += len(batch)

        def send(batch: tuple[int, list[Revision]]) -> BatchReceipt:
            return self._patiently(partial(self._client.import_revisions, self._source, *batch))

        with ThreadPoolExecutor(_IN_FLIGHT) as senders:
            try:
                yield from map_ahead(senders, send, placed(), _IN_FLIGHT + 1)
            except BaseException:
                self._abandoned.set()
                raise

    def _finish(self) -> Totals:
        most, reading = 0, self._reading
        finish = partial(self._client.finish_import, self._source, reading.wikis, reading.source.main_pages)
        while True:
            state = self._patiently(finish)
            if state.totals:
                return state.totals
            most = max(most, state.pending_users)
            reading.show("Scoring users", most - state.pending_users, most)
            time.sleep(_PAUSE_S / 10)

    def _patiently(self, call: Callable[[], T]) -> T:
        """Every call of an import is safe to repeat."""
        give_up_at, told = time.monotonic() + PATIENCE_S, False
        while True:
            try:
                return call()
            except UnavailableError as error:
                if time.monotonic() > give_up_at or self._abandoned.wait(_PAUSE_S):
                    raise UnavailableError(f"{error}; run the command again to resume") from error
                if not told:
                    print_note(f"Trying again for up to {PATIENCE_S} s: {error}")
                    told = True
