"""Compares what a platform has stored with what offline scoring finds."""

import json
from dataclasses import fields, is_dataclass, replace
from unittest.mock import ANY

import psycopg
import pytest

from vandalwatch.client import AlertFilter, AlertKind, AlertStatus
from vandalwatch.store import edits
from vandalwatch.store.database import Database

TOLERANCE = 1e-5


def close(score):
    return None if score is None else pytest.approx(score, abs=TOLERANCE)


def roughly(value):
    """A record that equals any whose numbers differ from its own only by rounding."""
    if is_dataclass(value):
        return replace(value, **{field.name: roughly(getattr(value, field.name)) for field in fields(value)})
    if isinstance(value, dict):
        return {key: roughly(each) for key, each in value.items()}
    if isinstance(value, tuple | list):
        return type(value)(map(roughly, value))
    return close(value) if isinstance(value, float) else value


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def assert_same_edits(stored, findings):
    assert stored.keys() == {report.info.key for report in findings.edits}
    for report in findings.edits:
        verdict = replace(report.verdict, edit_score=close(report.verdict.edit_score))
        assert stored[report.info.key] == replace(
            report, verdict=verdict, user_score=close(report.user_score)
        )


def _status(report, stored):
    """A report does not say whether the wiki hid the name."""
    dealt_with = report.revert or report.text_hidden or stored.hidden.user
    return AlertStatus.RESOLVED if dealt_with else AlertStatus.OPEN


def assert_same_results(client, database_url, findings, wiki=""):
    """The same scores, words, reverts, alerts and groups."""
    with Database(database_url) as database, database.transaction() as transaction:
        assert_same_edits(
            edits.reports(transaction, (report.info.key for report in findings.edits)), findings
        )
        records = edits.load(transaction, (report.info.key for report in findings.edits if report.alert))
    for user in findings.users:
        assert replace(client.user(user.user, user.wiki), events=(), editor=None) == roughly(user)

    edit_alerts = client.alerts(AlertFilter(wiki=wiki, kind=AlertKind.EDIT))
    assert {alert.edit.info.key: alert.status for alert in edit_alerts} == {
        report.info.key: _status(report, records[report.info.key])
        for report in findings.edits
        if report.alert
    }
    user_alerts = client.alerts(AlertFilter(wiki=wiki, kind=AlertKind.USER))
    assert {alert.subject: alert.timestamp for alert in user_alerts if alert.episode == 1} == {
        user.user: user.first_alert_time for user in findings.users if user.first_alert_time
    }
    # A group's id depends on how it came to be.
    groups = {group.users: group for group in client.groups(wiki)}
    assert groups == {group.users: replace(roughly(group), id=ANY) for group in findings.groups}
    group_alerts = client.alerts(AlertFilter(wiki=wiki, kind=AlertKind.GROUP))
    assert {alert.group for alert in group_alerts} == {group for group in groups.values() if group.alert}


def snapshot(database_url):
    """A digest of every row, with the transaction that last wrote it."""
    with psycopg.connect(database_url) as connection:
        tables = connection.execute("select tablename from pg_tables where schemaname = 'public'").fetchall()
        digest = "select md5(string_agg(xmin::text || t::text, '' order by t::text)) from {} t"
        return {table: connection.execute(digest.format(table)).fetchone()[0] for (table,) in tables}


# What must not depend on the order of arrival or on faults: each query's last column is a score, or null.
_RESULTS = {
    "edits": "select rev_id, to_jsonb(e) - 'wiki' - 'changed_at' - 'edit_score', edit_score from edits e",
    "diffs": "select rev_id, md5(diff), highlights -> 'sentences', null::real from diffs",
    "events": "select user_name, rev_id, kind, occurred_at, title, repair, flagged, score from user_events",
    "users": "select user_name, score from users",
    "alerts": """select kind, case when kind = 'group' then members::text else subject end, episode, status,
        case when kind <> 'group' then score end from (select * from alerts where status <> 'withdrawn') a""",
    "groups": "select users, pages, evidence -> 0 -> 'value', score from groups",
}


def results(database_url, wiki):
    """By table, the score of each row under all the rest of it."""
    with psycopg.connect(database_url) as connection:
        return {
            table: {repr(row[:-1]): row[-1] for row in connection.execute(f"{query} where wiki = %s", [wiki])}
            for table, query in _RESULTS.items()
        }


def differences(one, other):
    absent = float("inf")
    return [
        (table, key)
        for table in one
        for key in sorted(one[table].keys() | other[table].keys())
        if not abs((one[table].get(key, absent) or 0) - (other[table].get(key, absent) or 0)) <= TOLERANCE
    ]
