"""Reads the UMDWikipedia dataset (Kumar et al., 2015) as a live wiki would have seen it."""

import csv
import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from vandalwatch.domain.edits import Edit
from vandalwatch.domain.errors import InvalidInputError
from vandalwatch.domain.records import EditRecord
from vandalwatch.domain.users import UserEvent
from vandalwatch.domain.verdicts import NO_TEXT
from vandalwatch.ingestion.admission import prepare

Month = tuple[int, int]
FITTING: tuple[Month, Month] = (2013, 1), (2013, 7)
DEVELOPMENT: tuple[Month, Month] = (2013, 8), (2013, 9)
TEST: tuple[Month, Month] = (2013, 10), (2014, 7)

_MONTH_FILE = re.compile(r"(benign|vandal)_(\d{4})_(\d{1,2})\.csv$")
# Benign users' histories run longer and later than vandals', which must not give the label away.
_FIRST_EDITS = 30
_END = datetime(2014, 8, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Account:
    events: list[UserEvent]
    vandal: bool
    blocked: datetime | None


def read_accounts(path: Path, months: tuple[Month, Month]) -> list[Account]:
    """The accounts in the files of those months, first to last."""
    try:
        with zipfile.ZipFile(path) as archive:
            return list(_accounts(archive, months))
    except (OSError, zipfile.BadZipFile, csv.Error, LookupError, ValueError) as error:
        raise InvalidInputError(
            f"{path}: not the UMDWikipedia zip ({type(error).__name__}: {error})"
        ) from error


def _accounts(archive: zipfile.ZipFile, months: tuple[Month, Month]) -> Iterator[Account]:
    members = {Path(name).name: name for name in archive.namelist()}
    with io.TextIOWrapper(archive.open(members["users.tsv"]), "utf-8-sig") as lines:
        rows = csv.reader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
        blocks = {row[0]: datetime.fromisoformat(row[2]) for row in rows if row and row[2] != "-"}
    for name in sorted(members):
        match = _MONTH_FILE.fullmatch(name)
        if match and months[0] <= (int(match[2]), int(match[3])) <= months[1]:
            edits = defaultdict(list)
            with io.TextIOWrapper(archive.open(members[name]), "utf-8-sig", newline="") as lines:
                for row in csv.DictReader(lines):
                    edits[row["username"]].append(row)
            for user, own in edits.items():
                if events := _events(own, min(blocks.get(user, _END), _END)):
                    yield Account(events, match[1] == "vandal", blocks.get(user))


def _events(rows: list[dict[str, str]], end: datetime) -> list[UserEvent]:
    edits = (
        Edit(
            wiki="enwiki",
            rev_id=int(row["revid"]),
            title=row["pagetitle"],
            user=row["username"],
            timestamp=datetime.fromisoformat(row["revtime"]),
            reverted_at=None if row["revertTime"] == "-" else datetime.fromisoformat(row["revertTime"]),
        )
        for row in sorted(rows, key=lambda row: row["revtime"])[:_FIRST_EDITS]
    )
    records = (EditRecord.of(prepare(edit), NO_TEXT) for edit in edits if edit.timestamp < end)
    return sorted(event for record in records for event in record.events())
