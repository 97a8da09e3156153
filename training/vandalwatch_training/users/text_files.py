"""Opens the word vectors and the tables that go with a dataset, which may be compressed."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from vandalwatch.domain.errors import InvalidInputError
from vandalwatch.ingestion.files.compression import DAMAGE, unpacked

_DELIMITERS = "\t,;"


@contextmanager
def text_lines(path: Path, what: str) -> Iterator[Iterator[str]]:
    """Whatever goes wrong while they are read is blamed on the file."""
    try:
        with path.open("rb") as file, unpacked(file) as stream:
            yield io.TextIOWrapper(stream, "utf-8-sig", newline="")
    except UnicodeDecodeError as error:
        raise InvalidInputError(f"{path}: is not in UTF-8; save it so") from error
    except (*DAMAGE, csv.Error, ValueError, InvalidInputError) as error:
        raise InvalidInputError(f"{path}: cannot be read as {what}: {error}") from error


def read_columns(path: Path, what: str, names: Sequence[str]) -> list[list[str]]:
    """The named cells of each row. The header says which they are, and what separates them."""
    with text_lines(path, what) as lines:
        # A title or notes may stand above it.
        above, header = next(((n, line) for n, line in enumerate(lines) if _names(line, names)), (0, ""))
        if not header:
            raise ValueError(f"no header names the columns {' and '.join(names)}")
        table = csv.reader(chain([header], lines), delimiter=max(_DELIMITERS, key=header.count), strict=True)
        found = [name.strip().lower() for name in next(table)]
        columns, rows = [found.index(name) for name in names], []
        for row in table:
            if "".join(row).strip():
                if len(row) <= max(columns) or "".join(row[len(found) :]).strip():
                    raise ValueError(f"line {above + table.line_num} has {len(row)} cells, not {len(found)}")
                rows.append([" ".join(row[column].split()) for column in columns])
        return rows


def _names(line: str, names: Sequence[str]) -> bool:
    return {cell.strip().strip('"') for cell in re.split(f"[{_DELIMITERS}]", line.lower())}.issuperset(names)
