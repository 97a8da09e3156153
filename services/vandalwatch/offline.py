"""The whole job in memory, with no server and no database, on the functions that the services wrap."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain

from vandalwatch.clustering.groups import find_groups
from vandalwatch.domain.edits import EditKey, Revision
from vandalwatch.domain.groups import SUSPECT_SCORE, Group, Sighting
from vandalwatch.domain.records import EditRecord, events_by_user
from vandalwatch.domain.users import EventKind, UserKey, UserReport, account_kind
from vandalwatch.domain.verdicts import SOUND_SCORE, EditReport
from vandalwatch.ingestion.batches import BATCH_EDITS, batches
from vandalwatch.models.bundle import USER_MODEL, Bundle
from vandalwatch.offline_edits import Judge, with_histories
from vandalwatch.scoring.model import Scored, UserModel
from vandalwatch.scoring.windows import History

_EVENTS_AT_ONCE = 2000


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
    explain: bool = False,
) -> Findings:
    """All in this process."""
    judged = Judge.load(bundles).records(batches(revisions, batch_size), explain)
    return conclude(*with_histories(judged), bundles)


def conclude(
    records: Sequence[EditRecord], problems: list[str], bundles: Mapping[str, Bundle], threads: int = 1
) -> Findings:
    model = UserModel(bundles[USER_MODEL])
    users = score_users(records, model, threads)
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


def score_users(records: Iterable[EditRecord], model: UserModel, threads: int = 1) -> dict[UserKey, Scored]:
    """Threads gain, as the network runs outside the interpreter's lock."""
    events = events_by_user(records)
    parts: list[list[History]] = []
    room = 0
    for user, own in events.items():
        if room <= 0:
            parts.append([])
            room = _EVENTS_AT_ONCE
        parts[-1].append(History.whole(user.name, own))
        room -= len(own)
    with ThreadPoolExecutor(threads) as executor:
        return dict(zip(events, chain.from_iterable(executor.map(model.score, parts)), strict=True))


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
