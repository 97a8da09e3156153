"""Takes one wiki's news into the store, with the texts of its edits.

If the wiki cannot be asked, its edits are stored bare and their texts are fetched later. So one wiki's
trouble holds up no other, and a checkpoint may pass all that `take` was given.
"""

import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta

import structlog

from vandalwatch.domain.edits import Edit, EditKey, Hidden, Revision
from vandalwatch.domain.errors import UnavailableError
from vandalwatch.domain.facts import Facts, Hiding
from vandalwatch.domain.records import EditRecord
from vandalwatch.domain.users import Editor, UserKey, is_address
from vandalwatch.ingestion.live.news import News, Notice
from vandalwatch.ingestion.live.revisions import NOT_ASKED, bare_revision, portions, rev_ids, whole_revision
from vandalwatch.ingestion.live.site import Site
from vandalwatch.ingestion.live.web import WikiError
from vandalwatch.ingestion.pipeline import Pipeline
from vandalwatch.runtime.service import Context
from vandalwatch.store import edits, refetches

log = structlog.get_logger(__name__)

_LONGEST_REST_S = 60.0
_AT_ONCE = 50
_SETTLED = timedelta(minutes=10)  # By then, a revision that the wiki does not find is no longer there.


class Intake:
    def __init__(
        self, source: str, wiki: str, started_at: datetime, site: Site, pipeline: Pipeline, context: Context
    ) -> None:
        self.problem = ""
        self.started_at = started_at
        self._source, self._wiki, self._site, self._pipeline = source, wiki, site, pipeline
        self._database, self._metrics = context.database, context.metrics
        self._trusted = frozenset(context.settings.trusted_groups)
        self._lang: str | None = None
        self._rest_s = self._rest_until = 0.0

    @property
    def resting(self) -> bool:
        return time.monotonic() < self._rest_until

    def take(self, news: Sequence[News]) -> None:
        self._commit([], sum((each.facts for each in news), Facts(self._wiki)))
        notices = {notice.edit.rev_id: notice for each in news for notice in each.notices}
        stored = self._load(notices)
        self._read(
            [each for rev_id, each in notices.items() if rev_id not in stored or _owed(stored[rev_id])]
        )

    def refetch(self) -> None:
        """Asks again for some of the texts that are due."""
        with self._database.transaction() as transaction:
            due = [key.rev_id for key in refetches.due(transaction, self._wiki, _AT_ONCE)]
        owed = {rev_id: record for rev_id, record in self._load(due).items() if _owed(record)}
        with self._database.transaction() as transaction:
            refetches.conclude(transaction, self._wiki, set(due) - owed.keys(), ())
        self._read([_notice_of(record) for record in owed.values()])

    def recheck(self, walk: refetches.Walk, now: datetime) -> None:
        """Looks for hidings that no log tells of, such as suppressions, in the walk's next revisions."""
        with self._database.transaction() as transaction:
            stored = refetches.next_of(transaction, self._wiki, walk, _AT_ONCE)
        with self._asking():
            ids = {rev_id for each in stored for rev_id in (each.rev_id, each.parent_id) if rev_id}
            found, failed = self._site.revisions(ids, with_text=False)
            hidings = []
            for rev_id, edited_at, parent_id in stored:
                # Only what has come from this wiki: another's export may have been stored under its id.
                if rev_id in found and found[rev_id].timestamp == edited_at:
                    rows = (found[each] for each in (rev_id, parent_id) if each in found)
                    hidings += [Hiding(row.revid, row.hidden) for row in rows if row.hidden]
                elif rev_id not in (*found, *failed) and self.started_at <= edited_at < now - _SETTLED:
                    hidings.append(Hiding(rev_id, Hidden(text=True, comment=True)))
            self._commit([], Facts(self._wiki, hidings=tuple(hidings)))
            with self._database.transaction() as transaction:
                below = min(each.rev_id for each in stored) if len(stored) == _AT_ONCE else None
                refetches.walked(transaction, self._wiki, walk, below)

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
        revisions = [whole_revision(notice, lang, fetched) for notice in notices]
        editors = [notice.editor for notice in notices if notice.editor]
        authors = {each.info.user for each in revisions if each.info.user and not each.hidden.user}
        unknown = {name for name in authors if not is_address(name)} - {editor.name for editor in editors}
        hidings = tuple(Hiding(row.revid, row.hidden) for row in fetched.found.values() if row.hidden)
        self._commit(revisions, Facts(self._wiki, hidings=hidings), [*editors, *self._site.editors(unknown)])
        stored = self._load([notice.edit.rev_id for notice in notices])
        failed = {rev_id for rev_id, record in stored.items() if _owed(record)}
        with self._database.transaction() as transaction:
            refetches.conclude(transaction, self._wiki, stored.keys() - failed, failed)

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
        try:
            yield
        except WikiError as error:
            self._metrics.source_errors.labels(self._source).inc()
            self.problem, self._rest_s = str(error), min(2 * self._rest_s or 1.0, _LONGEST_REST_S)
            self._rest_until = time.monotonic() + max(self._rest_s, error.pause_s)
        else:
            self.problem, self._rest_s = "", 0.0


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
