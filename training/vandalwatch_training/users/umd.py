"""Reads the UMDWikipedia dataset (Kumar et al., 2015)."""

import csv
import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from vandalwatch.domain.edits import Edit
from vandalwatch.domain.errors import InvalidInputError
from vandalwatch.domain.records import EditRecord
from vandalwatch.domain.verdicts import NO_TEXT
from vandalwatch.ingestion.admission import prepare
from vandalwatch.ingestion.files.spellings import parse_time
from vandalwatch_training.users.accounts import Account

WIKI = "enwiki"
# Benign users' histories run longer and later than vandals', which must not give the label away.
FIRST_EDITS = 30
_END = datetime(2014, 8, 1, tzinfo=UTC)

_FIRST_TEST_MONTH = 2013, 10
_MONTH_FILE = re.compile(r"(benign|vandal)_(\d{4})_(\d{1,2})\.csv")


class UmdEdit(NamedTuple):
    timestamp: datetime
    rev_id: int
    title: str
    reverted_at: datetime | None
    by_cluebot: bool


@dataclass(frozen=True)
class UmdUser:
    name: str
    id: int
    month: tuple[int, int]
    vandal: bool
    blocked: datetime | None
    edits: list[UmdEdit]

    @property
    def for_testing(self) -> bool:
        return self.month >= _FIRST_TEST_MONTH

    def records(self) -> list[EditRecord]:
        """The edits before any block. The dataset does not say who reverted, but a self-revert shows."""
        own = {(edit.title, edit.timestamp) for edit in self.edits}
        edits = (
            Edit(
                wiki=WIKI,
                rev_id=edit.rev_id,
                title=edit.title,
                user=self.name,
                timestamp=edit.timestamp,
                reverted_at=edit.reverted_at,
                reverted_by=self.name if (edit.title, edit.reverted_at) in own else None,
            )
            for edit in self.edits
            if edit.timestamp < min(self.blocked or _END, _END)
        )
        return [EditRecord.of(prepare(edit), NO_TEXT) for edit in edits]

    def account(self) -> Account:
        events = sorted(event for record in self.records() for event in record.events())
        return Account(self.name, events, self.vandal, self.blocked)


def read_users(path: Path) -> list[UmdUser]:
    try:
        with zipfile.ZipFile(path) as archive:
            return list(_users(archive))
    except (OSError, zipfile.BadZipFile, csv.Error, LookupError, TypeError, ValueError) as error:
        raise InvalidInputError(
            f"{path}: not the UMDWikipedia zip ({type(error).__name__}: {error})"
        ) from error


def live_accounts(users: Iterable[UmdUser], for_testing: bool) -> list[Account]:
    accounts = (user.account() for user in users if user.for_testing == for_testing)
    return [account for account in accounts if account.events]


def _users(archive: zipfile.ZipFile) -> Iterator[UmdUser]:
    members = {Path(name).name: name for name in archive.namelist()}
    with io.TextIOWrapper(archive.open(members["users.tsv"]), "utf-8-sig") as lines:
        rows = csv.reader(lines, delimiter="\t")
        facts = {row[0]: (int(row[1]), _time(row[2])) for row in rows if row}
    for member in sorted(members):
        if match := _MONTH_FILE.fullmatch(member):
            edits = defaultdict(list)
            with io.TextIOWrapper(archive.open(members[member]), "utf-8-sig", newline="") as lines:
                for row in csv.DictReader(lines):
                    edits[row["username"]].append(_edit(row))
            for name, own in edits.items():
                user_id, blocked = facts[name]
                own.sort(key=lambda edit: (edit.timestamp, edit.rev_id))
                yield UmdUser(
                    name, user_id, (int(match[2]), int(match[3])), match[1] == "vandal", blocked, own
                )


def _edit(row: dict[str, str]) -> UmdEdit:
    return UmdEdit(
        parse_time(row["revtime"]),
        int(row["revid"]),
        row["pagetitle"],
        _time(row["revertTime"]),
        row["cluebotRevert"] == "1",
    )


def _time(text: str) -> datetime | None:
    return None if text == "-" else parse_time(text)
