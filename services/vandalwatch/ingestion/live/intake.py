"""Takes one wiki's news into the store, with the texts of its edits.

If the wiki cannot be asked, its edits are stored bare and their texts are fetched later. So one wiki's
trouble holds up no other, and a checkpoint may pass all that `take` was given.
"""

import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import structlog

from vandalwatch.domain.edits import Edit, EditKey, Hidden, Revision
from vandalwatch.domain.errors import UnavailableError
from vandalwatch.domain.facts import Facts, Hiding
from vandalwatch.domain.records import EditRecord
from vandalwatch.domain.users import Editor, UserKey, is_address
from vandalwatch.ingestion.admission import admit
from vandalwatch.ingestion.live.action_api import SILENCE_S
from vandalwatch.ingestion.live.news import ArchiveHiding, News, Notice
from vandalwatch.ingestion.live.revisions import NOT_ASKED, bare_revision, portions, rev_ids, whole_revision
from vandalwatch.ingestion.live.rows import RevisionRow
from vandalwatch.ingestion.live.site import Site
from vandalwatch.ingestion.live.web import WikiError
from vandalwatch.ingestion.pipeline import Pipeline
from vandalwatch.runtime.service import Context
from vandalwatch.store import edits, refetches

log = structlog.get_logger(__name__)

_LONGEST_REST_S = 60.0
_REST_FACTOR = 10  # So a wiki that is slow to fail takes no more than a tenth of the others' time.
_AT_ONCE = 50
_SETTLED = timedelta(minutes=10)  # By then, a revision that the wiki does not find is no longer there.


class Intake:
    def __init__(
        self, source: str, wiki: str, started_at: datetime, site: Site, pipeline: Pipeline, context: Context
    ) -> None:
        self._failure = self._clash = ""
        self._started_at = started_at
        self._source, self._wiki, self._site, self._pipeline = source, wiki, site, pipeline
        self._database, self._metrics = context.database, context.metrics
        self._trusted = frozenset(context.settings.trusted_groups)
        self._lang: str | None = None
        self._rest_s = self._rest_until = 0.0

    @property
    def resting(self) -> bool:
        return time.monotonic() < self._rest_until

    @property
    def problem(self) -> str:
        return self._failure or self._clash

    def take(self, news: Sequence[News]) -> None:
        facts = sum((each.facts for each in news), Facts(self._wiki))
        self._commit([], facts + self._resolved([hiding for each in news for hiding in each.archive_hidings]))
        notices = {notice.edit.rev_id: notice for each in news for notice in each.notices}
        for rev_id, record in self._load(notices).items():
            clash = record.info.clashes_with(admit(notices[rev_id].edit).info)
            if clash:
                self._metrics.source_items_skipped.inc()
                self._clash = (
                    f"edits are left out, as others of {self._wiki} have their ids ({rev_id}): "
                    "if this is another wiki, or was restored from a backup, write its source as NEW_ID=URL"
                )
            if clash or not _owed(record):
                del notices[rev_id]
        self._read(list(notices.values()))

    def refetch(self) -> None:
        """Asks again for some of the texts that are due."""
        with self._database.transaction() as transaction:
            due = refetches.due(transaction, self._wiki, _AT_ONCE)
        owed = {rev_id: record for rev_id, record in self._load(due).items() if _owed(record)}
        with self._database.transaction() as transaction:
            refetches.conclude(transaction, self._wiki, set(due) - owed.keys(), ())
        self._read([_notice_of(record) for record in owed.values()])

    def recheck(self, walk: refetches.Walk) -> None:
        """Looks for hidings that no log tells of, such as suppressions, in the walk's next revisions."""
        with self._database.transaction() as transaction:
            stored = refetches.next_of(transaction, self._wiki, walk, _AT_ONCE)
        with self._asking():
            ids = {rev_id for each in stored for rev_id in (each.rev_id, each.parent_id) if rev_id}
            fetched = self._site.revisions(ids, with_text=False)
            found, missing = fetched.found, ids.difference(fetched.found, fetched.failed, fetched.skipped)
            hidings: list[Hiding] = []
            settled = datetime.now(UTC) - _SETTLED
            for rev_id, edited_at, parent_id, purged in stored:
                # Only what has come from this wiki: another's export may have been stored under its id.
                if rev_id in found and found[rev_id].timestamp == edited_at:
                    hidings += _hidings(found[each] for each in (rev_id, parent_id) if each in found)
                elif rev_id in missing and not purged and self._started_at <= edited_at < settled:
                    hidings.append(Hiding(rev_id, Hidden(text=True, comment=True)))
            self._commit([], Facts(self._wiki, hidings=tuple(hidings)))
            with self._database.transaction() as transaction:
                below = min(each.rev_id for each in stored) if len(stored) == _AT_ONCE else None
                refetches.walked(transaction, self._wiki, walk, below)

    def _resolved(self, hidings: Sequence[ArchiveHiding]) -> Facts:
        found = []
        for each in hidings:
            with self._database.transaction() as transaction:
                found += [
                    Hiding(n, each.hidden)
                    for n in edits.made_at(transaction, self._wiki, each.title, each.times)
                ]
        return Facts(self._wiki, hidings=tuple(found))

    def _read(self, notices: Sequence[Notice]) -> None:
        done = 0
        if notices and not self.resting:
            with self._asking():
                self._lang = self._site.about.lang
                for portion in portions(notices, self._site.about.ids_at_once):
                    self._read_portion(portion, self._lang)
                    done += len(portion)
        if rest := notices[done:]:
            editors = [notice.editor for notice in rest if notice.editor]
            self._commit(
                [bare_revision(each, self._lang, NOT_ASKED) for each in rest], Facts(self._wiki), editors
            )
            with self._database.transaction() as transaction:
                refetches.defer(transaction, self._wiki, [notice.edit.rev_id for notice in rest])

    def _read_portion(self, notices: Sequence[Notice], lang: str) -> None:
        fetched = self._site.revisions(rev_ids(notices), with_text=True)
        notices = [notice for notice in notices if not fetched.skipped & rev_ids([notice])]
        revisions = [whole_revision(notice, lang, fetched) for notice in notices]
        editors = [notice.editor for notice in notices if notice.editor]
        authors = {each.info.user for each in revisions if each.info.user and not each.hidden.user}
        unknown = {name for name in authors if not is_address(name)} - {editor.name for editor in editors}
        hidings = _hidings(fetched.found.values())
        self._commit(revisions, Facts(self._wiki, hidings=hidings), [*editors, *self._site.editors(unknown)])
        stored = self._load([notice.edit.rev_id for notice in notices])
        failed = {rev_id for rev_id, record in stored.items() if _owed(record)}
        with self._database.transaction() as transaction:
            refetches.conclude(transaction, self._wiki, stored.keys() - failed, failed)
        if fetched.skipped:
            raise fetched.errors[-1]

    def _commit(self, revisions: Sequence[Revision], facts: Facts, editors: Sequence[Editor] = ()) -> None:
        """Hidings go first, so that what they hide is never written."""
        users: set[UserKey] = set()
        if facts:
            users |= self._pipeline.commit_facts(facts)
        if revisions:
            trusted = {editor.name for editor in editors if self._trusted.intersection(editor.groups)}
            users |= self._pipeline.commit([replace(r, trusted=r.info.user in trusted) for r in revisions])
        if editors:
            users |= self._pipeline.commit_facts(Facts(self._wiki, editors=tuple(editors)))
        try:
            self._pipeline.score_users(users)
        except UnavailableError as error:
            log.warning("users are left for the scoring service's sweep", wiki=self._wiki, cause=str(error))

    def _load(self, wanted: Collection[int]) -> dict[int, EditRecord]:
        if not wanted:
            return {}
        with self._database.transaction() as transaction:
            stored = edits.load(transaction, (EditKey(self._wiki, rev_id) for rev_id in wanted))
        return {key.rev_id: record for key, record in stored.items()}

    @contextmanager
    def _asking(self) -> Iterator[None]:
        """If the wiki fails, the block ends there, and the wiki is left alone for longer each time."""
        began = time.monotonic()
        try:
            yield
        except WikiError as error:
            self._metrics.source_errors.labels(self._source).inc()
            self._failure, self._rest_s = str(error), min(2 * self._rest_s or 1.0, _LONGEST_REST_S)
            owed_s = _REST_FACTOR * min(time.monotonic() - began, SILENCE_S) if self._site.shared else 0.0
            self._rest_until = time.monotonic() + max(self._rest_s, error.pause_s, owed_s)
        else:
            self._failure, self._rest_s = "", 0.0


def _hidings(rows: Iterable[RevisionRow]) -> tuple[Hiding, ...]:
    return tuple(Hiding(row.revid, row.hidden) for row in rows if row.hidden)


def _owed(record: EditRecord) -> bool:
    return record.unscored and record.quotable


def _notice_of(record: EditRecord) -> Notice:
    info = record.info
    edit = Edit(
        wiki=info.wiki,
        rev_id=info.rev_id,
        title=info.title,
        user=info.user,
        timestamp=info.timestamp,
        comment=info.comment,
        parent_id=info.parent_id,
        page_id=info.page_id,
        namespace=info.namespace,
    )
    return Notice(edit)
