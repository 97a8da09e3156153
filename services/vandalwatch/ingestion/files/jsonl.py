"""Reads edit JSONL. A bad line is reported and skipped."""

import io
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator
from pydantic_core import from_json

from vandalwatch.domain.edits import MAX_TEXT_BYTES, Edit, Revision
from vandalwatch.domain.errors import InvalidInputError
from vandalwatch.ingestion.admission import admit
from vandalwatch.ingestion.files.compression import DAMAGE, describe_damage
from vandalwatch.ingestion.files.spellings import parse_time, unfloated, ungrouped

MAX_LINE_CHARS = 8 * MAX_TEXT_BYTES  # Two texts at the limit, each tripled by escapes, and room to spare.
# The strings that stand for a missing value, where that is not just the empty one.
_BLANKS_BY_KEY: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("old_text", "new_text"), ()),
    **dict.fromkeys(
        ("old_size", "parent_id", "page_id", "namespace", "reverted_at"), ("", "NaN", "nan", "NaT")
    ),
}

_Time = Annotated[datetime, BeforeValidator(parse_time)]
_Whole = Annotated[int, BeforeValidator(ungrouped)]
_Name = Annotated[str, BeforeValidator(unfloated)]


class _Line(BaseModel):
    # Tools that guess types turn the title "1984" into 1984, or even 1984.0.
    model_config = ConfigDict(coerce_numbers_to_str=True)

    wiki: str
    rev_id: _Whole
    title: _Name
    user: _Name | None
    timestamp: _Time
    old_text: str | None = None
    new_text: str | None = None
    excerpt: bool = False
    old_size: _Whole | None = None
    comment: str | None = None
    parent_id: _Whole | None = None
    page_id: _Whole | None = None
    namespace: _Whole | None = None
    lang: str | None = None
    categories: tuple[str, ...] = ()
    reverted_at: _Time | None = None
    reverted_by: _Name | None = None

    @model_validator(mode="before")
    @classmethod
    def _drop_missing_values(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """Tables write a missing value as null, NaN or an empty string."""
        kept = {}
        for key, value in fields.items():
            blanks = _BLANKS_BY_KEY.get(key, ("",))
            if not (value is None or value != value or value in blanks):
                kept[key] = value
            elif key == "user":
                kept[key] = None
        return kept


def read_jsonl(
    stream: io.BufferedReader, report: Callable[[str], None], wiki: str | None = None
) -> Iterator[tuple[Revision, dict[str, Any]]]:
    """Each good line's revision, with its raw keys for those who read labels."""
    encoding = json.detect_encoding(stream.peek(4))
    # Latin-1 finds the ends of lines and leaves UTF-8 as it is, for the parser to decode in its one pass.
    reading_as, parsing_as = ("latin-1", "latin-1") if encoding.startswith("utf-8") else (encoding, "utf-8")
    lines = io.TextIOWrapper(stream, reading_as, errors="surrogateescape")
    number = 0
    try:
        while line := lines.readline(MAX_LINE_CHARS):
            if len(line) == MAX_LINE_CHARS:
                raise InvalidInputError(
                    f"line {number + 1}: longer than the limit of {MAX_LINE_CHARS >> 20} MiB"
                )
            number += 1
            try:
                if fields := _parse(line.encode(parsing_as, "surrogatepass")):
                    yield _revision(fields | {"wiki": fields.get("wiki") or wiki}), fields
            except InvalidInputError as error:
                report(f"line {number}: {error}")
    except (*DAMAGE, UnicodeError) as error:
        raise InvalidInputError(f"after line {number}: {describe_damage(error)}") from error
    finally:
        lines.detach()


def _parse(data: bytes) -> dict[str, Any] | None:
    with suppress(ValueError):
        if (fields := from_json(data)) and isinstance(fields, dict):
            return fields
    return _parse_odd(data.decode(errors="surrogateescape"))


def _parse_odd(line: str) -> dict[str, Any] | None:
    """The slower parser lets a broken character pass, which matters only in a key that we read."""
    # Files that were joined have a byte-order mark on later lines too, and DOS ends a file with ^Z.
    line = line.strip().strip("\ufeff\x1a")
    if not line:
        return None
    try:
        fields = json.loads(line)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at")
        raise InvalidInputError(f"not one JSON object ({cause} at column {error.colno})") from error
    except (RecursionError, ValueError) as error:
        raise InvalidInputError("the JSON is nested too deeply, or holds an endless number") from error
    if not isinstance(fields, dict) or not fields:
        raise InvalidInputError(
            "not an edit: edit JSONL holds one JSON object a line, with no list around them"
        )
    return fields


def _revision(fields: dict[str, Any]) -> Revision:
    try:
        edit = Edit(**vars(_Line.model_validate(fields)))
        "".join([edit.comment or "", edit.reverted_by or "", *edit.categories]).encode()
        return admit(edit)  # It encodes the texts and the other names.
    except ValidationError as error:
        raise InvalidInputError("; ".join(_describe(problem) for problem in error.errors())) from error
    except UnicodeEncodeError as error:
        raise InvalidInputError(_NOT_UTF8) from error


_NOT_UTF8 = "the text is not valid UTF-8; save the file as UTF-8"


def _describe(problem: Any) -> str:
    key = problem["loc"][0]
    match problem["type"]:
        case "missing":
            return f"{key} is missing"
        case "string_unicode":
            return f"{key}: {_NOT_UTF8}"
        case "value_error":
            return f"{key} {problem['ctx']['error']}"
    return f"{key} is {str(problem['input'])[:60]!r}: {problem['msg'].removeprefix('Input ')}"
