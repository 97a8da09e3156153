"""Reads what a repair's comment says of the edit that it undoes."""

import re
import tomllib
from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, TypeAdapter, ValidationError

from vandalwatch.domain.edits import EditInfo
from vandalwatch.domain.errors import InvalidInputError
from vandalwatch.labeling.comments import typed_comment

SHIPPED_PATTERNS = Path(__file__).parent / "repair_comments.toml"

# An undo's ready-made text ends with links to the user or, as in German, with a verb and a full stop.
_UNDO_ENDING = re.compile(r".*\]\]\)(?:(?: \w+){1,3}\.)?", re.DOTALL)


class Said(Enum):
    VANDALISM = auto()
    REVERT = auto()  # That it reverts, and not why.
    NOTHING = auto()
    GOOD_FAITH = auto()
    REASON = auto()  # That it reverts, for a reason other than vandalism.
    OTHER = auto()


def _checked(pattern: re.Pattern[str]) -> re.Pattern[str]:
    if pattern.search(""):
        raise ValueError("matches every comment")
    if "\b" in pattern.pattern:
        raise ValueError("in double quotes TOML reads \\b as a backspace; put it in single quotes")
    return pattern


_Patterns = list[Annotated[re.Pattern[str], AfterValidator(_checked)]]


class _Language(BaseModel):
    model_config = ConfigDict(extra="forbid")

    vandalism: _Patterns = []
    revert: _Patterns = []
    reason: _Patterns = []
    good_faith: _Patterns = []
    block: _Patterns = []


class RepairComments:
    def __init__(self, extra_files: Sequence[Path] = ()) -> None:
        languages = [language for path in (SHIPPED_PATTERNS, *extra_files) for language in _read(path)]
        self._patterns = [
            (said, re.compile(pattern.pattern, re.IGNORECASE))
            for said in (Said.GOOD_FAITH, Said.VANDALISM, Said.REASON, Said.REVERT)
            for language in languages
            for pattern in getattr(language, said.name.lower())
        ]
        self._blocks = [
            re.compile(p.pattern, re.IGNORECASE) for language in languages for p in language.block
        ]
        self._wording = lru_cache(2**10)(self._match)  # A comment is asked about each edit before it.

    def said(self, comment: str | None, undone: EditInfo) -> Said:
        named = names(comment, undone.user)
        # A user may be called Vandal, too.
        said = self._wording(
            comment.replace(undone.user, "x") if named and comment and undone.user else comment
        )
        if said in (Said.GOOD_FAITH, Said.VANDALISM, Said.REASON):
            return said
        if names(comment, str(undone.rev_id)):
            return Said.REASON if _gives_reason(comment or "") else Said.REVERT
        # Whatever its language, the ready-made comment of a rollback names the reverted user.
        return Said.REVERT if named else said

    def blocks_a_vandal(self, reason: str) -> bool:
        return self._wording(reason) is Said.VANDALISM or any(each.search(reason) for each in self._blocks)

    def _match(self, comment: str | None) -> Said:
        typed = typed_comment(comment)
        matches = (said for said, pattern in self._patterns if pattern.search(typed))
        return next(matches, Said.OTHER) if typed else Said.NOTHING


def names(comment: str | None, name: str | None) -> bool:
    """Whether the comment holds the name, and not just a longer one that contains it."""
    return bool(
        comment and name and name in comment and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", comment)
    )


def _gives_reason(undo: str) -> bool:
    ready_made = _UNDO_ENDING.match(undo)
    return bool(ready_made and re.search(r"\w", undo[ready_made.end() :]))


def _read(path: Path) -> list[_Language]:
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
        languages = list(TypeAdapter(dict[str, _Language]).validate_python(table).values())
    except (OSError, UnicodeError, tomllib.TOMLDecodeError) as error:
        raise InvalidInputError(f"{path}: cannot be read as TOML in UTF-8 ({error})") from error
    except ValidationError as error:
        problems = (
            f"{'.'.join(map(str, each['loc']))}: {each['msg'].removeprefix('Value error, ')}"
            for each in error.errors()
        )
        raise InvalidInputError(f"{path}: {'; '.join(problems)}") from error
    if not any(patterns for language in languages for _, patterns in language):
        raise InvalidInputError(f"{path}: holds no pattern")
    return languages
