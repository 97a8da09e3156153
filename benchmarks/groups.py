"""Times the clustering service on invented suspects in PostgreSQL: `python benchmarks/groups.py [USERS]`.

Every user is a suspect, half have one and the same embedding, and all edit within 30 days. Pages, words and
the parts of names are drawn as unevenly as real ones, and a hundredth of the users raid one page.
"""

import multiprocessing
import resource
import string
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from vandalwatch.clustering.servicer import ClusteringServicer
from vandalwatch.domain.users import UserKey
from vandalwatch.runtime.metrics import Metrics
from vandalwatch.runtime.settings import Settings
from vandalwatch.store import alerts, groups, users
from vandalwatch.store.database import Database, as_json
from vandalwatch.store.embedded import embedded_database
from vandalwatch.targets import bring_up_to_date

WIKI = "enwiki"
EDITS_EACH = 5
WORDS_EACH = 8
START = datetime(2024, 1, 1, tzinfo=UTC)
USER_COLUMNS = "wiki, user_name, score, embedding, model, explanation"  # The other one is generated.
DEFAULTS = {
    **dict.fromkeys(("lang", "model", "unscored_reason"), ""),
    **dict.fromkeys(("flagged", "repair", "assumed_first", "backfill", "trusted", "moved"), False),
    **dict.fromkeys(("text_hidden", "user_hidden", "comment_hidden", "parent_hidden"), False),
    "changed_at": START,
    **dict.fromkeys(("namespace", "delay_s", "format"), 0),
    "wiki": WIKI,
    "kind": "edit",
    "score": 0.9,
    "categories": [],
    "explanation": [],
    "diff": r"\x",
}


def invent(count: int, model: str) -> Iterator[tuple[dict[str, object], list[dict[str, object]]]]:
    """Each user's row, and those of their edits."""
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list(string.ascii_lowercase), rng.integers(3, 8))) for _ in range(50_000)]

    def uneven(size: int, draws: int) -> list[int]:
        return (size ** rng.random(draws) - 1).astype(int).tolist()

    for number in range(count):
        raider = number % 100 == 0
        name = "".join(words[each] for each in uneven(len(words), 2)) + str(number)
        if number % 3 == 0:
            name = f"10.{number % 251}.{number // 251 % 256}.{number // (251 * 256)}"
        start = START + timedelta(days=rng.random() * (0.5 if raider else 30))
        edits = [
            {
                "user_name": name,
                "rev_id": number * EDITS_EACH + step,
                "title": "Raided" if raider else f"Page {page}",
                **dict.fromkeys(("edited_at", "occurred_at"), start + timedelta(minutes=2 * step)),
                "highlights": {"words": [{"text": words[each]} for each in uneven(len(words), WORDS_EACH)]},
            }
            for step, page in enumerate(uneven(5_000_000, EDITS_EACH))
        ]
        embedding = np.ones(32) if number % 2 else rng.normal(0.5, 0.5, 32)
        yield {"user_name": name, "embedding": embedding.tolist(), "model": model}, edits


def fill(url: str, count: int) -> None:
    with Database(url) as database:
        (model,) = (
            each for each in bring_up_to_date(database, Settings()).models if each.startswith("users")
        )
        accounts, edits = zip(*invent(count, model), strict=True)
        rows = [edit for own in edits for edit in own]
        with database.transaction() as transaction:
            for table, own in {"users": accounts, "edits": rows, "diffs": rows, "user_events": rows}.items():
                columns = USER_COLUMNS if table == "users" else "*"
                target = f"{table} ({columns})" if table == "users" else table
                given = f"select {columns} from json_populate_recordset(null::{table}, %s)"
                for first in range(0, len(own), 10_000):
                    transaction.connection.execute(
                        f"insert into {target} {given}",
                        [as_json([DEFAULTS | row for row in own[first : first + 10_000]])],
                    )
            transaction.connection.execute("analyze")


def measure(url: str) -> None:
    with Database(url) as database:
        for what in ("first round", "next round"):
            with database.transaction() as transaction:
                groups.mark(transaction, [WIKI])
            started = time.perf_counter()
            ClusteringServicer(database, Metrics()).refresh_marked()
            seconds, memory = (
                time.perf_counter() - started,
                resource.getrusage(resource.RUSAGE_SELF).ru_maxrss,
            )
            print(f"{what}: {seconds:.1f} s, {memory / 1024:,.0f} MB", flush=True)
        with database.transaction() as transaction:
            largest = max(len(group.users) for group in groups.of_wiki(transaction, WIKI))
            print(f"{alerts.totals(transaction, [WIKI]).groups:,} groups, the largest of {largest:,} users")
            started = time.perf_counter()
            users.report(transaction, UserKey(WIKI, "10.0.0.0"), similar=10)
            print(f"ten similar users: {time.perf_counter() - started:.2f} s")


def main(count: int) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        embedded_database(Path(folder), Settings().postgres_bin) as url,
    ):
        # A process each, so that the peak of memory is the service's own.
        for work, arguments in ((fill, (url, count)), (measure, (url,))):
            process = multiprocessing.get_context("spawn").Process(target=work, args=arguments)
            process.start()
            process.join()
            if process.exitcode:
                sys.exit(f"{work.__name__} failed")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
