"""The gateway's requests to the store, free of any transport."""

from vandalwatch.domain.alerts import AlertFilter, AlertOrder, AlertPage
from vandalwatch.domain.edits import EditKey
from vandalwatch.domain.errors import InvalidInputError, NotFoundError
from vandalwatch.domain.following import SourceState
from vandalwatch.domain.groups import GroupPage
from vandalwatch.domain.users import UserKey, UserReport
from vandalwatch.domain.verdicts import EditReport
from vandalwatch.store import alerts, edits, following, groups, refetches, users
from vandalwatch.store.database import Database

DEFAULT_PAGE_SIZE = 50
MAX_PAGE_SIZE = 500
_MAX_DIGITS = 18  # Any such number fits a bigint.


def parse_position(text: str, what: str) -> int:
    if not text.isdecimal() or len(text) > _MAX_DIGITS:
        raise InvalidInputError(f"the {what} is not one that this platform gave out")
    return int(text)


class Lookups:
    def __init__(self, database: Database) -> None:
        self._database = database

    def edit(self, key: EditKey) -> EditReport:
        with self._database.reading() as transaction:
            report = edits.reports(transaction, [key]).get(key)
        if report is None:
            raise NotFoundError(f"revision {key.rev_id} of {key.wiki[:100]!r} is not stored")
        return report

    def user(self, wiki: str, name: str, similar: int) -> UserReport:
        if not 0 <= similar <= MAX_PAGE_SIZE:
            raise InvalidInputError(f"the number of similar users must be from 0 to {MAX_PAGE_SIZE}")
        found = self.users_named(wiki, name)
        if len(found) > 1:
            wikis = ", ".join(user.wiki for user in found[:20])
            raise InvalidInputError(f"{name!r} edits on several wikis; name one of {wikis}")
        return self.user_report(found[0], similar)

    def user_report(self, user: UserKey, similar: int) -> UserReport:
        with self._database.reading() as transaction:
            return users.report(transaction, user, similar)

    def users_named(self, wiki: str, name: str) -> list[UserKey]:
        with self._database.reading() as transaction:
            # Addresses of wiki pages write a name's spaces as underscores.
            for spelling in (name, name.replace("_", " ")):
                wikis = users.wikis_with_name(transaction, spelling)
                if found := [UserKey(each, spelling) for each in wikis if wiki in ("", each)]:
                    return found
        raise NotFoundError(f"no edit by {name[:100]!r} is stored" + (f" for {wiki[:100]!r}" if wiki else ""))

    def alerts(self, wanted: AlertFilter, order: AlertOrder, page_size: int, page_token: str) -> AlertPage:
        size = page_size_of(page_size)
        after_id = parse_position(page_token, "page token") if page_token else None
        with self._database.reading() as transaction:
            # The cursor is read first: a change in between is then shown twice, rather than never.
            cursor = alerts.head(transaction)
            found = alerts.page(transaction, wanted, order, after_id, size + 1)
        return AlertPage(
            tuple(found[:size]), str(found[size - 1].id) if len(found) > size else "", str(cursor)
        )

    def groups(self, wiki: str, page_size: int, page_token: str) -> GroupPage:
        size = page_size_of(page_size)
        score, _, group_id = (page_token or "inf").partition("/")
        try:
            after = float(score), group_id
        except ValueError as error:
            raise InvalidInputError("the page token is not one that this platform gave out") from error
        with self._database.reading() as transaction:
            found = groups.page(transaction, wiki, after, size + 1)
        token = f"{found[size - 1].score!r}/{found[size - 1].id}" if len(found) > size else ""
        return GroupPage(tuple(found[:size]), token)

    def sources(self) -> list[SourceState]:
        with self._database.reading() as transaction:
            return following.states(transaction)

    def retry_edits(self, wiki: str) -> int:
        with self._database.transaction() as transaction:
            return refetches.retry_unscored(transaction, wiki)


def page_size_of(asked: int) -> int:
    if asked < 0:
        raise InvalidInputError("the page size is negative")
    return min(asked or DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE)
