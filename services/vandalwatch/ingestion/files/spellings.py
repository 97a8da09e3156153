"""Times and whole numbers as people and their tools spell them. What is ambiguous is refused."""

import re
import warnings
from datetime import UTC, datetime

from dateutil import parser

_USUAL_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z")
_MEDIAWIKI_TIME = re.compile(r"(19|20|21)\d{12}(\.0+)?")
_SHORT_MEDIAWIKI_TIME = re.compile(r"20\d{8}(\d\d)?(\.0+)?")
_UNIX_TIME = re.compile(r"\d{9,19}(\.\d+)?")
_YEAR_FIRST = re.compile(r"\d{4}\D")
# Spellings that the parser would misread or refuse, and what they stand for.
_RESPELLINGS = (
    # The zone's name after its offset, as JavaScript, Go and Java write it; and MediaWiki's signatures.
    (re.compile(r"(?<=[ T][+-]\d{4}) (\([^()]+\)|[A-Z]{2,5})$|(?<=[+-]\d\d:\d\d)\[[\w/]+\]$|\(UTC\)$"), ""),
    (re.compile(r"(GMT|UTC) ?(?=[+-]\d)"), ""),  # Else GMT+1 is an hour behind, as in POSIX.
    (re.compile(r"(?<=\d[T_ ])(\d\d)[-.](\d\d)[-.](\d\d)(?=Z?$)"), r"\1:\2:\3"),  # As in a file's name.
    (re.compile(r"^(\d\d?)\.(\d\d?)\.(\d{4})\b"), r"\3-\2-\1"),  # Dots go with the day first.
)
_MAYBE_DECIMAL = re.compile(r"\d{1,3}\.\d{3}")
_GROUPED = re.compile(r"\d{1,3}(?:([, '_\u00a0\u202f])\d{3})(?:\1\d{3})*|\d{1,3}(?:\.\d{3}){2,}")
_LATEST_UNIX_S = 10**10  # The year 2286: a larger number counts thousandths or less.


def parse_time(value: object) -> datetime:
    """A time in UTC. One that names no zone is in UTC already, as every time in MediaWiki is."""
    text = str(value).strip()
    try:
        time = datetime.fromisoformat(text) if _USUAL_TIME.fullmatch(text) else _parse_time(text)
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError) as error:
        cause = error if isinstance(error, _AmbiguousError) else "is not a date and time"
        raise ValueError(f"{text[:60]!r} {cause}; write it as 2024-01-31T12:00:00Z") from error


class _AmbiguousError(ValueError):
    pass


def _parse_time(text: str) -> datetime:
    if _MEDIAWIKI_TIME.fullmatch(text):
        return datetime.fromisoformat(f"{text[:8]}T{text[8:14]}")
    if _SHORT_MEDIAWIKI_TIME.fullmatch(text):
        raise _AmbiguousError("can be read as a Unix time or as a date")
    if _UNIX_TIME.fullmatch(text):
        seconds = float(text)
        while seconds >= _LATEST_UNIX_S:
            seconds /= 1000
        return datetime.fromtimestamp(seconds, UTC)
    for pattern, replacement in _RESPELLINGS:
        text = pattern.sub(replacement, text)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _parse_free_time(text)


def _parse_free_time(text: str) -> datetime:
    # The readings differ if day, month and year can swap, or if a part has to come from the default.
    day_first = not _YEAR_FIRST.match(text)
    with warnings.catch_warnings(action="error", category=parser.UnknownTimezoneWarning):
        try:
            one = parser.parse(text, default=datetime(2000, 1, 1, tzinfo=UTC))
            other = parser.parse(text, default=datetime(2004, 3, 2, tzinfo=UTC), dayfirst=day_first)
            third = parser.parse(text, default=one, yearfirst=True)
        except parser.UnknownTimezoneWarning as warning:
            raise _AmbiguousError("names its time zone by an ambiguous abbreviation") from warning
    if not one == other == third:
        raise _AmbiguousError("can be read as more than one date")
    return one


def ungrouped(value: object) -> object:
    """Takes the separators out of `1,234,567`, and leaves any other value for its validator."""
    if isinstance(value, bool):
        raise ValueError("is true or false, not a whole number")
    if isinstance(value, float) and abs(value) > 2**53:
        raise ValueError("has lost digits as a floating-point number")
    if isinstance(value, str) and _MAYBE_DECIMAL.fullmatch(value.strip()):
        raise ValueError(f"is {value!r}, where the point may mark thousands or decimals")
    if isinstance(value, str) and _GROUPED.fullmatch(value.strip()):
        return re.sub(r"\D", "", value)
    return value


def unfloated(value: object) -> object:
    """Gives 1984 for 1984.0, and leaves any other value for its validator."""
    return int(value) if isinstance(value, float) and value.is_integer() else value
