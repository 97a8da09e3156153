"""Files that are given together, read as one source."""

import hashlib
import io
import os
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from vandalwatch.domain.edits import Revision
from vandalwatch.domain.errors import InvalidInputError
from vandalwatch.ingestion.admission import prepare
from vandalwatch.ingestion.files.compression import DAMAGE, describe_damage, unpacked
from vandalwatch.ingestion.files.export import Exported, read_export
from vandalwatch.ingestion.files.histories import with_parents
from vandalwatch.ingestion.files.jsonl import read_jsonl


class Entry(NamedTuple):
    revision: Revision
    raw: dict[str, Any]  # The keys of a JSONL line, where training finds its labels.


class Page(NamedTuple):
    wiki: str
    title: str
    lang: str
    text: str


class FileSource:
    """Reading never raises for bad input: each problem goes to `report`, and the rest is read on."""

    def __init__(self, paths: Sequence[Path], report: Callable[[str], None], wiki: str | None = None) -> None:
        for path in paths:
            if not path.exists():
                raise InvalidInputError(f"{path}: no such file")
            if path.is_dir():
                raise InvalidInputError(f"{path}: is a folder; name the files in it")
            if not os.access(path, os.R_OK):
                raise InvalidInputError(f"{path}: permission denied")
        self._report, self._wiki = report, wiki
        self._paths = list({path.resolve(): path for path in paths}.values())
        self.rereadable = all(path.is_file() for path in paths)  # A pipe is not.
        in_order = self._as_one_history() if self.rereadable and len(self._paths) > 1 else None
        self._paths, self._one_history = in_order or self._paths, in_order is not None
        self.total_bytes = sum(path.stat().st_size for path in self._paths)
        self.bytes_read = 0
        self.main_pages: dict[str, str] = {}  # By wiki, of the exports that have been read.

    def fingerprint(self) -> str:
        """Equal for two sources only if they give the same revisions in the same order."""
        if not self.rereadable:
            return os.urandom(32).hex()
        digest = hashlib.sha256(f"{version('vandalwatch')} {self._wiki}".encode())
        for path in self._paths:
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()

    def revisions(self) -> Iterator[Revision]:
        return (entry.revision for entry in self.entries())

    def entries(self) -> Iterator[Entry]:
        # A run of exports is paired as a whole, since a page may go on in the next file.
        for exported, items in groupby(self._items(), key=lambda item: isinstance(item, Exported)):
            if exported:
                exports = (item for item in items if isinstance(item, Exported))
                revisions = with_parents(exports, in_parts=len(self._paths) > 1)
                yield from (Entry(revision, {}) for revision in revisions)
            else:
                yield from (item for item in items if isinstance(item, Entry))

    def pages(self) -> Iterator[Page]:
        """Each article once, with the last text of its first run of revisions."""
        seen = set()
        for name, run in groupby(filter(None, map(_article, self._items())), key=lambda page: page[:2]):
            if name not in seen:
                seen.add(name)
                yield deque(run, maxlen=1)[0]

    def _items(self) -> Iterator[Exported | Entry]:
        finished_bytes = 0
        for number, path in enumerate(self._paths):
            for item, position in self._read(path, self._report):
                self.bytes_read = max(self.bytes_read, finished_bytes + position)
                if isinstance(item, Exported) and item.main_page:
                    self.main_pages[item.edit.wiki] = item.main_page
                yield (
                    replace(item, part=number)
                    if isinstance(item, Exported) and not self._one_history
                    else item
                )
            finished_bytes += path.stat().st_size
            self.bytes_read = finished_bytes

    def _read(self, path: Path, report: Callable[[str], None]) -> Generator[tuple[Exported | Entry, int]]:
        """The file's items, each with how far into the file it was found."""

        def report_here(cause: str) -> None:
            report(f"{path}: {cause}")

        try:
            with path.open("rb") as file, unpacked(file) as stream:
                for item in self._parse(stream, report_here):
                    yield item, file.raw.tell() if self.rereadable else 0
        except InvalidInputError as error:
            report_here(str(error))
        except DAMAGE as error:
            report_here(f"line 1: {describe_damage(error)}")

    def _parse(self, stream: io.BufferedReader, report: Callable[[str], None]) -> Iterator[Exported | Entry]:
        # Less byte-order marks, the zeros of UTF-16 and space, the first byte tells the formats apart.
        head = stream.peek(1)[:4096].translate(None, b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")
        if head.startswith(b"<"):
            return read_export(stream, report, self._wiki)
        if head.startswith(b"[{"):
            raise InvalidInputError("line 1: a JSON list, not one edit a line; convert it with jq -c '.[]'")
        if head and b"{" not in head:
            raise InvalidInputError("line 1: neither a MediaWiki export (XML) nor edit JSONL")
        return (Entry(*pair) for pair in read_jsonl(stream, report, self._wiki))

    def _as_one_history(self) -> list[Path] | None:
        """The files oldest first, if all begin with one page. Only then can nothing lie between them."""
        pages, times = set(), {}
        for path in self._paths:
            with closing(self._read(path, lambda _: None)) as items:
                first, _ = next(items, (None, 0))
            if not isinstance(first, Exported):
                return None
            pages.add((first.edit.wiki, first.edit.title))
            times[path] = first.edit.timestamp
        return sorted(times, key=times.__getitem__) if len(pages) == 1 else None


def _article(item: Exported | Entry) -> Page | None:
    if isinstance(item, Exported):
        info, text = prepare(replace(item.edit, new_text=None)).info, item.edit.new_text
    else:
        info, text = item.revision.info, item.raw.get("new_text")
    return Page(info.wiki, info.title, info.lang, str(text)) if text and not info.namespace else None
