"""What the metrics count, and the bounds of their labels."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import psycopg
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.following import following
from support.inputs import PAGE, edit
from support.processes import metric
from vandalwatch.client import AlertKind, Review
from vandalwatch.domain.errors import VandalwatchError
from vandalwatch.gateway.census import Census
from vandalwatch.ingestion.admission import admit
from vandalwatch.runtime import metrics
from vandalwatch.runtime.metrics import OTHER, Metrics


def gauges(census):
    samples = (sample for family in census.collect() for sample in family.samples)
    return {(each.name.removeprefix("vandalwatch_"), *each.labels.values()): each.value for each in samples}


@given(st.lists(st.integers(0, 8).map(str)))
def test_labels_are_bounded_and_a_wiki_keeps_its_own(names):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(metrics, "MAX_WIKIS", 3)
        patch.setattr(metrics, "MAX_VERSIONS", 3)
        counted = Metrics(followed=["0"])
        labels = [counted.wiki(name) for name in names]
        for name in names:
            counted.count_scores("edits", name, 1)
    named = {"0", *[name for name in dict.fromkeys(names) if name != "0"][:3]}
    assert labels == [name if name in named else OTHER for name in names]
    (scores,) = (family for family in counted.registry.collect() if family.name == "vandalwatch_scores")
    assert {each.labels["version"] for each in scores.samples} == set(
        list(dict.fromkeys(reversed(names)))[:3]
    )


def test_only_live_edits_count_towards_alerts_scores_and_delays(client, platform):
    def value(name, **labels):
        return metric(platform.metrics_port, name, wiki="enwiki", **labels)

    client.import_revisions("old", 0, [admit(edit(1, title="Another", user="Of old"))])
    assert (value("live_alerts_total", kind="edit"), value("edit_score_count")) == (0, 0)
    late = edit(2, timestamp=datetime.now(UTC) - timedelta(minutes=10))
    client.submit_edits([replace(late, old_text=None, new_text=None)])
    for _ in range(2):
        (result,) = client.submit_edits([late])
    assert [value("edits_stored_total", origin=each) for each in ("live", "import")] == [1, 1]
    assert (value("edit_score_count"), value("edit_score_sum")) == (1, result.report.verdict.edit_score)
    assert value("live_alerts_total", kind="edit") == 1
    assert [value("alert_delay_seconds_bucket", kind="edit", le=each) for each in ("300.0", "3600.0")] == [
        0,
        1,
    ]
    assert (
        metric(platform.metrics_port, "scores_total", model="edits", version=result.report.verdict.model) == 2
    )
    assert (
        metric(
            platform.metrics_port, "grpc_requests_total", code="OK", method="JudgeEdits", service="labeling"
        )
        == 2
    )


def test_after_a_restart_each_stored_wikis_series_begin_at_zero(client, database_url):
    client.submit_edits([edit()])
    with following(database_url, gateway_address="127.0.0.1:0") as restarted:
        alerts = [restarted.metric("live_alerts_total", wiki="enwiki", kind=kind) for kind in AlertKind]
        assert (alerts, restarted.metric("edits_stored_total", wiki="enwiki", origin="live")) == (
            [0, 0, 0],
            0,
        )


def test_the_census_adds_up_the_wikis_past_the_bound_and_forgets_what_it_cannot_read(
    client, database, monkeypatch
):
    monkeypatch.setattr(metrics, "MAX_WIKIS", 0)
    now = datetime.now(UTC)
    for wiki in ("enwiki", "dewiki", "frwiki"):
        client.submit_edits([edit(1, wiki=wiki, timestamp=now), edit(2, wiki=wiki, title="Old", user="Ann")])
    client.submit_edits([edit(3, title="Fine", user="Ben", new_text=f"{PAGE}\n[[Category:Stone bridges]]")])
    client.submit_reviews(
        [Review(wiki="enwiki", rev_id=number, vandalism=number == 1) for number in (1, 2, 3)]
    )
    census = Census(database, Metrics(followed=["enwiki"]))

    def reviewed():
        census.take()
        return [gauges(census)["reviewed_alerts", "enwiki", "edit", each] for each in ("vandalism", "good")]

    assert reviewed() == [1, 1]
    assert [gauges(census)["open_alerts", wiki, "edit"] for wiki in ("enwiki", OTHER)] == [1, 2]
    assert gauges(census)["database_up",] == 1
    with psycopg.connect(database.url, autocommit=True) as connection:
        connection.execute("insert into reviews values ('enwiki', 'edit', '1', 'dissenter', false)")
        assert reviewed() == [0, 1]
        connection.execute("update reviews set reviewed_at = now() - interval '31 days'")
        assert reviewed() == [0, 0]
        connection.execute("drop view stored_wikis")
    with pytest.raises(VandalwatchError):
        census.take()
    assert gauges(census) == {("database_up",): 0}
