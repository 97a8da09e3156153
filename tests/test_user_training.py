"""Trains and measures the user score on invented data, through the commands."""

import json
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from support.datasets import USERS, write_dataset
from support.inputs import INSULTS, PAGE, START, edit, write_export
from vandalwatch.domain.users import EventKind, UserEvent
from vandalwatch.models.bundle import load_bundles
from vandalwatch_training.users.accounts import Account
from vandalwatch_training.users.live import Trial
from vandalwatch_training.users.umd import live_accounts, read_users


@pytest.fixture
def dataset(tmp_path):
    return write_dataset(tmp_path / "umd.zip")


@pytest.fixture
def history(tmp_path):
    """On each of 30 pages a bot and a newcomer add facts, and a patroller repairs what an address does."""
    edits = []
    for page in range(30):
        facts = [PAGE, f"{PAGE}\nIt was widened in {1850 + page}."]
        later = [f"{facts[1]}\nIt was painted in {1900 + year}." for year in range(8)]
        steps = [
            ("TidyBot", facts[0], None),
            (f"Newcomer {page}", facts[1], "history"),
            (f"192.0.2.{page}", f"{facts[1]} {INSULTS[page % 4]}", None),
            ("Pat", facts[1], "revert vandalism"),
            *((("TidyBot", "Ann", "Ben", "Cy")[n % 4], text, "date") for n, text in enumerate(later)),
        ]
        for step, (user, text, comment) in enumerate(steps):
            time = START + timedelta(hours=page, days=40 * max(step - 3, 0), minutes=step)
            fields = {"title": f"Page {page}", "user": user, "new_text": text, "comment": comment}
            edits.append(edit(len(edits) + 1, timestamp=time, **fields))
    return write_export(tmp_path / "history.xml", edits)


def test_the_user_model_learns_and_meets_its_goal(cli, dataset, history, tmp_path, monkeypatch):
    assert (
        cli("train", "users", dataset, history, "--out", tmp_path / "models", "--terms", "ours").status == 0
    )
    manifest = load_bundles(tmp_path / "models")["users"].manifest
    assert (manifest.terms, manifest.data) == ("ours", ["umd.zip", "history.xml"])
    assert manifest.parameters["edit_slope"] > 0
    monkeypatch.setenv("VANDALWATCH_MODEL_DIR", str(tmp_path / "models"))
    figures = json.loads(cli("evaluate", "users", dataset, "--json").out)
    assert (figures["users"], figures["default"]["vandals_flagged_before_block"]) == (2 * USERS, 1)
    assert figures["benign_ever_flagged_uncapped"] <= 0.02
    assert "Set for 0.1%" in cli("evaluate", "users", dataset).out


def test_accounts_are_measured_by_kind(cli, history):
    figures = json.loads(cli("evaluate", "users", history, "--json").out)
    assert figures["ip_address"]["vandals"] == {"accounts": 30, "ever_flagged": 30, "at_first_edit": 30}
    assert (figures["bot"]["good"]["accounts"], figures["all"]["good"]["ever_flagged"]) == (1, 0)
    assert sum(figures["patroller"][label]["accounts"] for label in ("good", "unclear")) == 1
    assert "30 of 30" in cli("evaluate", "users", history).out


def test_no_edit_after_a_block_is_used(dataset):
    accounts = live_accounts(read_users(dataset), for_testing=True)
    assert {(account.vandal, len(account.edit_positions)) for account in accounts} == {(False, 5), (True, 4)}


def test_only_an_alert_before_the_block_counts_and_only_the_last_edit_for_accuracy():
    def minute(number, kind=EventKind.EDIT):
        return UserEvent(START + timedelta(minutes=number), number, kind, "Page", 0)

    vandal = Account("V", [minute(0), minute(2), minute(10, EventKind.REVERT)], True, minute(10).timestamp)
    benign = replace(vandal, vandal=False, blocked=None)
    scores = np.array([[0.1, 0.9, 0.9], [0.1, 0.1, 0.9], [0.9, 0.1, 0.1], [0.1, 0.1, 0.1]])
    trial = Trial([vandal, vandal, benign, benign], scores)
    alerting = trial.alerting(0.5)
    assert (alerting.vandals_flagged_before_block, alerting.benign_ever_flagged) == (0.5, 0.5)
    assert (alerting.mean_edits_at_alert, alerting.median_minutes_gained, trial.accuracy(0.5)) == (2, 8, 0.75)
