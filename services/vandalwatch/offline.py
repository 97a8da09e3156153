"""The whole job in memory, with no server and no database, on the functions that the services wrap."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from vandalwatch.clustering.groups import find_groups
from vandalwatch.diffing.differ import Differ
from vandalwatch.domain.edits import EditKey, Revision, describe_clash
from vandalwatch.domain.groups import SUSPECT_SCORE, Group, Sighting
from vandalwatch.domain.records import EditRecord, events_by_user
from vandalwatch.domain.users import EventKind, UserKey, UserReport, account_kind
from vandalwatch.domain.verdicts import SOUND_SCORE, EditReport, textless
from vandalwatch.ingestion.batches import BATCH_EDITS, batches
from vandalwatch.ingestion.reverts import page_histories, settled
from vandalwatch.labeling.model import EditModel
from vandalwatch.models.bundle import EDIT_MODEL, USER_MODEL, Bundle
from vandalwatch.scoring.model import Scored, UserModel
from vandalwatch.scoring.windows import History


@dataclass(frozen=True)
class Findings:
    edits: list[EditReport]  # In order of time.
    users: list[UserReport]  # Riskiest first.
    groups: list[Group]  # Best first.
    problems: list[str]  # One for each revision that was left out.


def score_revisions(
    revisions: Iterable[Revision],
    bundles: Mapping[str, Bundle],
    batch_size: int = BATCH_EDITS,
    differ: Differ | None = None,
    explain: bool = False,
) -> Findings:
    """Without a `differ`, words are tagged by the taggers among the bundles."""
    records, problems = judge_revisions(
        revisions, differ or Differ(bundles), EditModel(bundles[EDIT_MODEL]), batch_size, explain
    )
    model = UserModel(bundles[USER_MODEL])
    users = score_users(records, model)
    user_scores = {
        EditKey(user.wiki, score.event.rev_id): score.score
        for user, scored in users.items()
        for score in scored.scores
        if score.event.kind is EventKind.EDIT
    }
    reports = [_user_report(user, scored, model.version) for user, scored in users.items()]
    return Findings(
        edits=[record.report(user_scores.get(record.info.key), model.version) for record in records],
        users=sorted(reports, key=lambda report: (-(report.user_score or 0), report.wiki, report.user)),
        groups=group_users(records, users),
        problems=problems,
    )


def judge_revisions(
    revisions: Iterable[Revision],
    differ: Differ,
    model: EditModel,
    batch_size: int = BATCH_EDITS,
    explain: bool = False,
) -> tuple[list[EditRecord], list[str]]:
    """The records in order of time, with their reverts, and a problem for each revision left out."""
    records: dict[EditKey, EditRecord] = {}
    problems = []
    for batch in batches(revisions, batch_size):
        verdicts = iter(model.judge([(r.info, differ.diff(r.change)) for r in batch if r.change], explain))
        for revision in batch:
            record = EditRecord.of(revision, next(verdicts) if revision.change else textless(revision))
            known = records.get(record.info.key)
            records[record.info.key] = known.filled_from(record) if known else record
            if known and known.info.clashes_with(record.info):
                problems.append(describe_clash(record.info))
    with_reverts = (record for history in page_histories(records.values()) for record in settled(history))
    return sorted(with_reverts, key=lambda record: record.page_order), problems


def score_users(records: Iterable[EditRecord], model: UserModel) -> dict[UserKey, Scored]:
    events = events_by_user(records)
    histories = [History.whole(user.name, own) for user, own in events.items()]
    return dict(zip(events, model.score(histories), strict=True))


def _user_report(user: UserKey, scored: Scored, model: str) -> UserReport:
    kinds = [score.event.kind for score in scored.scores]
    return UserReport(
        wiki=user.wiki,
        user=user.name,
        edits=kinds.count(EventKind.EDIT),
        reverted_edits=kinds.count(EventKind.REVERT),
        user_score=scored.scores[-1].score,
        first_alert_time=next((score.event.timestamp for score in scored.scores if score.flagged), None),
        model=model,
        explanation=scored.explanation,
        account=account_kind(user.name),
    )


def group_users(records: Iterable[EditRecord], users: Mapping[UserKey, Scored]) -> list[Group]:
    suspect = {
        EditKey(user.wiki, score.event.rev_id)
        for user, scored in users.items()
        for score in scored.scores
        if score.score >= SUSPECT_SCORE
        and (score.event.edit_score is None or score.event.edit_score >= SOUND_SCORE)
    }
    sightings: dict[str, list[Sighting]] = defaultdict(list)
    for record in records:
        info = record.info
        if info.user is not None and not record.repair and (record.alert_status or info.key in suspect):
            text = " ".join(word.text for word in record.verdict.words)
            sightings[info.wiki].append(
                Sighting(info.timestamp, info.rev_id, info.user, info.title, info.namespace, text)
            )
    groups = []
    for wiki, seen in sightings.items():
        groups += find_groups(wiki, seen, {s.user: users[UserKey(wiki, s.user)].embedding for s in seen})
    return sorted(groups, key=lambda group: (-group.score, group.id))
