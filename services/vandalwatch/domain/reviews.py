"""A person's verdict, which outranks what the wiki did."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from vandalwatch.domain.alerts import AlertKind
from vandalwatch.domain.errors import InvalidInputError


class Subject(NamedTuple):
    """`name` is a revision's id, an account's name or a group's id, as in an alert."""

    wiki: str
    kind: AlertKind
    name: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Review:
    """Of one revision, account or group. With `vandalism` None, the reviewer takes their verdict back."""

    wiki: str
    rev_id: int | None = None
    user: str | None = None
    group: str | None = None
    vandalism: bool | None

    @property
    def subject(self) -> Subject:
        names = {AlertKind.EDIT: self.rev_id, AlertKind.USER: self.user, AlertKind.GROUP: self.group}
        named = [Subject(self.wiki, kind, str(name)) for kind, name in names.items() if name is not None]
        if len(named) != 1:
            raise InvalidInputError("a review names either a revision, a user or a group")
        return named[0]


class Vote(NamedTuple):
    reviewer: str
    vandalism: bool
    reviewed_at: datetime
