"""The objects that `--json` prints. Programs rely on these keys."""

from dataclasses import asdict
from typing import Any

from vandalwatch.cli.terminal import fields_of
from vandalwatch.domain.alerts import Alert, AlertChange, AlertKind
from vandalwatch.domain.groups import Group
from vandalwatch.domain.jobs import Job
from vandalwatch.domain.registry import ModelEntry
from vandalwatch.domain.users import UserReport
from vandalwatch.domain.verdicts import EditReport

Line = dict[str, Any]


def edit_line(report: EditReport) -> Line:
    info, verdict, revert = report.info, report.verdict, report.revert
    return {
        "kind": "edit",
        "wiki": info.wiki,
        "rev_id": info.rev_id,
        "title": info.title,
        "user": info.user,
        "timestamp": info.timestamp,
        "namespace": info.namespace,
        "comment": info.comment,
        "edit_score": verdict.edit_score,
        "user_score": report.user_score,
        "alert": report.alert,
        "words": verdict.words,
        "sentences": verdict.sentences,
        "all_words": verdict.all_words,
        "reasons": verdict.reasons,
        "removed_text": verdict.removed_text,
        "size_change": None if verdict.edit_score is None else verdict.size_change,
        "reverted_at": revert and revert.timestamp,
        "reverted_by": revert and revert.user,
        "text_hidden": report.text_hidden,
        "blocked_at": report.blocked_at,
        "deleted_at": report.deleted_at,
        "moved_to": report.moved_to,
        "model": verdict.model or None,
        "user_model": report.user_model or None,
        "unscored_reason": verdict.unscored_reason or None,
    }


def user_line(report: UserReport) -> Line:
    fields = fields_of(report)
    events = [{**fields_of(each.event), "user_score": each.user_score} for each in fields.pop("events")]
    on_request = {"events": events, "similar": fields.pop("similar")}
    return {"kind": "user", **fields, **{key: value for key, value in on_request.items() if value}}


def group_line(group: Group) -> Line:
    return {"kind": "group", **asdict(group)}


def alert_line(alert: Alert) -> Line:
    return {
        "kind": alert.kind,
        "id": alert.id,
        "wiki": alert.wiki,
        "subject": alert.subject,
        "episode": alert.episode,
        "status": alert.status,
        "score": alert.score,
        "timestamp": alert.timestamp,
        "backfill": alert.backfill,
        "user": alert.edit.info.user,
        "edit": edit_line(alert.edit),
        **({"group": alert.group and group_line(alert.group)} if alert.kind is AlertKind.GROUP else {}),
    }


def change_line(change: AlertChange) -> Line:
    return {**alert_line(change.alert), "new": change.new, "cursor": change.cursor}


def job_line(job: Job) -> Line:
    return {**asdict(job), "kind": "job", "task": job.kind}


def model_line(entry: ModelEntry) -> Line:
    return {"kind": "model", **asdict(entry), "figures": {each.name: each.value for each in entry.figures}}
