"""The dashboards and the alert rules, on a real Prometheus that scrapes a running platform."""

import json
import math
import re
import subprocess
from dataclasses import replace
from datetime import UTC, datetime
from itertools import combinations, count

import psycopg
import pytest
import yaml

from support.charts import render
from support.following import following
from support.inputs import INSULTS, PAGE, ROOT, edit, linked
from support.kubernetes import CHART
from support.own_wiki import ended
from support.processes import eventually, exposition
from support.servers import needs_helm, needs_prometheus, prometheus
from support.web import http
from support.wikimedia import wikimedia
from vandalwatch.client import Review

pytestmark = [needs_prometheus, needs_helm]

RULES = CHART / "rules" / "alerts.yaml"
ALERTS = [rule for group in yaml.safe_load(RULES.read_text())["groups"] for rule in group["rules"]]
DASHBOARDS = {path.stem: json.loads(path.read_text()) for path in CHART.glob("dashboards/*.json")}
VARIABLES = {"$job": "patrol/vandalwatch", "$wiki": ".+", "$__rate_interval": "10m", "$__range": "6h"}


def filled(query):
    return re.sub(r"\$\w+", lambda variable: VARIABLES[variable[0]], query)


def has_data(ask, query):
    return any(math.isfinite(float(each["value"][1])) for each in ask("query", query=filled(query))["result"])


def live_for_a_moment(wiki, client, rev_ids):
    """A vandal and a good editor, on the followed wiki."""
    for user, text in (("Troll", INSULTS[2]), ("Ann", PAGE)):
        rev_id, now = next(rev_ids), datetime.now(UTC).replace(microsecond=0)
        (saved,) = linked([edit(rev_id, title=f"Page {rev_id}", user=user, new_text=text, timestamp=now)])
        wiki.save(replace(saved, page_id=rev_id))
    client.await_edit("pellam", rev_id, lambda report: report.user_score is not None)
    with http(client.urls.console) as web:
        web.get("/").raise_for_status()


@pytest.fixture(scope="module")
def watched(new_database, tmp_path_factory):
    """Prometheus has the rules as the chart installs them. It has seen edits, a review and a retraining."""
    folder, database_url, rev_ids = tmp_path_factory.mktemp("prometheus"), new_database(), count(1)
    objects = render(monitoring={"prometheusOperator": True})
    (folder / "rules.json").write_text(json.dumps(objects["PrometheusRule"]["alerts"]["spec"]))
    (endpoint,) = objects["ServiceMonitor"]["metrics"]["spec"]["endpoints"]
    (job,) = (each["replacement"] for each in endpoint["relabelings"] if each["targetLabel"] == "job")
    with wikimedia() as outside, pytest.MonkeyPatch.context() as patch:
        patch.setattr("vandalwatch.gateway.census.PAUSE_S", 0.5)
        wiki = outside.wiki("pellam")
        with (
            following(database_url, outside.api(wiki), with_worker=True, requests_per_minute=6000) as client,
            prometheus(folder, job, [client.metrics_port], folder / "rules.json") as ask,
        ):
            client.await_source(lambda state: state.position)
            live_for_a_moment(wiki, client, rev_ids)
            eventually(lambda: has_data(ask, "vandalwatch_http_requests_total"))  # A rate needs a beginning.
            live_for_a_moment(wiki, client, rev_ids)
            client.submit_reviews([Review(wiki="pellam", rev_id=n, vandalism=n == 1) for n in (1, 2, 3)])
            assert ended(client, client.retrain("pellam")).state == "done"
            eventually(lambda: has_data(ask, "vandalwatch_model_decisions_total > 0"))
            eventually(lambda: has_data(ask, "vandalwatch_reviewed_alerts > 0"))
            yield ask, client, database_url


@pytest.mark.parametrize("name", DASHBOARDS)
def test_every_query_of_every_panel_has_data(watched, name):
    ask, dashboard = watched[0], DASHBOARDS[name]
    panels = [panel for panel in dashboard["panels"] if panel["type"] != "row"]
    assert all(panel["targets"] for panel in panels)
    queries = [(panel["title"], target) for panel in panels for target in panel["targets"]]
    assert [(title, each["expr"]) for title, each in queries if not has_data(ask, each["expr"])] == []
    for _, target in queries:
        (first, *_) = ask("query", query=filled(target["expr"]))["result"]
        assert set(re.findall(r"{{(\w+)}}", target["legendFormat"])) <= first["metric"].keys()
    for variable in dashboard["templating"]["list"][1:]:
        series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
        choices = ask(f"label/{label}/values", **{"match[]": filled(series)})
        assert choices == [{"job": VARIABLES["$job"], "wiki": "pellam"}[variable["name"]]]


def test_the_patrol_dashboard_has_the_right_figures(watched):
    panels = DASHBOARDS["vandalwatch-patrol"]["panels"]
    stats = {
        panel["title"]: filled(panel["targets"][0]["expr"]) for panel in panels if panel["type"] == "stat"
    }
    figures = {
        title: float(watched[0]("query", query=each)["result"][0]["value"][1])
        for title, each in stats.items()
    }
    alerts = list(watched[1].alerts())
    assert {alert.subject for alert in alerts if alert.kind == "edit"} == {"1", "3"}
    assert (figures["Reviewers' precision"], figures["Still open"], figures["Groups"]) == (
        0.5,
        len(alerts),
        0,
    )


@pytest.mark.parametrize("name", DASHBOARDS)
def test_panels_lie_side_by_side_and_use_the_chosen_data_source(name):
    def cells(panel):
        place = panel["gridPos"]
        assert place["x"] + place["w"] <= 24
        return {(place["x"] + x, place["y"] + y) for x in range(place["w"]) for y in range(place["h"])}

    panels = DASHBOARDS[name]["panels"]
    assert not any(
        cells(one) & cells(other) or one["id"] == other["id"] for one, other in combinations(panels, 2)
    )
    assert {panel["datasource"]["uid"] for panel in panels if panel["type"] != "row"} == {"${datasource}"}


def test_every_rule_reads_series_that_exist_and_none_holds_on_a_healthy_platform(watched):
    ask = watched[0]
    rules = [rule for group in ask("rules")["groups"] for rule in group["rules"]]
    assert sorted(rule["name"] for rule in rules) == sorted(rule["alert"] for rule in ALERTS)
    for rule in rules:
        assert not has_data(ask, rule["query"]), rule["name"]
        # No call has failed, so those series are not there yet.
        for selector in re.findall(r"\w+{.*?}", re.sub(r'code=~"[A-Z_|]+"', 'code="OK"', rule["query"])):
            assert has_data(ask, selector), selector


def test_a_failed_job_in_the_database_sets_off_its_rule(watched):
    ask, _, database_url = watched

    def alerted():
        return [(each["labels"]["alertname"], each["labels"].get("wiki")) for each in ask("alerts")["alerts"]]

    with psycopg.connect(database_url, autocommit=True) as connection:
        for state, expected in (("failed", [("VandalwatchRetrainingFailed", "pellam")]), ("done", [])):
            connection.execute("update jobs set state = %s where kind = 'retrain'", [state])
            eventually(lambda expected=expected: alerted() == expected)


def test_the_metrics_follow_the_conventions_name_nobody_and_are_documented(watched):
    text = exposition(watched[1].metrics_port)
    checked = subprocess.run(["promtool", "check", "metrics"], input=text, capture_output=True, text=True)
    assert (checked.returncode, checked.stderr) == (0, "")
    assert not re.search("Troll|Page", text)
    rows = re.findall(r"^\| (`.*?) \|", (ROOT / "docs" / "monitoring.md").read_text(), re.MULTILINE)
    documented = {name for row in rows for name in re.findall("`([a-z_]+)`", row)}
    assert set(re.findall(r"# TYPE vandalwatch_(\w+)", text)) == documented


def test_each_rule_fires_in_a_case_of_promtool_and_has_its_entry_in_the_runbook():
    cases = ROOT / "tests" / "alert_cases.yaml"
    tested = subprocess.run(["promtool", "test", "rules", cases], capture_output=True, text=True)
    assert tested.returncode == 0, tested.stdout + tested.stderr
    checks = [
        check for case in yaml.safe_load(cases.read_text())["tests"] for check in case["alert_rule_test"]
    ]
    names = [rule["alert"] for rule in ALERTS]
    assert {(each["alertname"], bool(each["exp_alerts"])) for each in checks} == {
        (name, fires) for name in names for fires in (True, False)
    }
    assert re.findall(r"^## (.*)", (ROOT / "docs" / "runbook.md").read_text(), re.MULTILINE) == names
