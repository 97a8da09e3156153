"""The report on an edit model."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.inputs import INSULTS, PAGE, VANDALISED, as_line, edit, history, write_export
from vandalwatch.diffing.differ import Differ
from vandalwatch.ingestion.admission import admit
from vandalwatch_training.edit_corpus import Example, Label
from vandalwatch_training.evaluation import winner
from vandalwatch_training.evaluation.report import evaluate
from vandalwatch_training.evaluation.slices import is_sneaky
from vandalwatch_training.evaluation.words import of_words
from vandalwatch_training.measures import calibration_error, recall_at
from vandalwatch_training.survival import inserted_words

IP, TEMPORARY = "192.0.2.1", "~2025-12345-67"
NEW_YEAR = PAGE.replace("1784", "1884")


class Told:
    """A model that reads an edit's score from its comment, and suspects only the word `bad`."""

    version, threshold = "told", 0.5

    def scores(self, edits):
        return [
            (float(info.comment), of_words(diff, (t == "bad" for s in diff.added for t in s.tokens())))
            for info, diff in edits
        ]


def case(vandalism, score, user=IP, new=VANDALISED, old=PAGE, label=Label.GIVEN, **fields):
    revision = admit(edit(user=user, old_text=old, new_text=new, comment=str(score)))
    diff = Differ({}).diff(revision.change)
    fields = {"word_labels": inserted_words(diff, vandalism)} | fields
    return Example(info=revision.info, diff=diff, vandalism=vandalism, label=label, **fields)


def report(*examples, seed=0):
    return json.loads(json.dumps(evaluate(examples, Told(), seed=seed).as_json(), allow_nan=False))


def labelled(path, edits, key="vandalism", **keys):
    path.write_text("\n".join(as_line(one, **{key: label}, **keys) for one, label in edits), "utf-8")
    return path


@pytest.fixture(autouse=True)
def _few_resamples(monkeypatch):
    monkeypatch.setattr(winner, "RESAMPLES", 40)


def test_the_figures_are_weighted():
    figures = report(case(True, 0.9), case(True, 0.3), case(False, 0.6, weight=2), case(False, 0.1, weight=6))
    expected = {
        "edits": 4,
        "vandalism": 2,
        "vandalism_rate": 2 / 10,
        "roc_auc": (8 + 6) / 16,
        "pr_auc": (1 + 2 / 4) / 2,
        "recall": 1 / 2,
        "false_alert_rate": 2 / 8,
        "strict_recall": 1 / 2,
        "calibration_error": (0.1 + 0.7 + 2 * 0.6 + 6 * 0.1) / 10,
    }
    assert {key: figures[key] for key in expected} == pytest.approx(expected)


def test_each_row_has_its_own_edits():
    figures = report(
        case(True, 0.8, TEMPORARY, NEW_YEAR),
        case(False, 0.9, "Ann", NEW_YEAR, weight=3),
        case(False, 0.1, IP, weight=3),
        case(False, 0.95, IP, label=Label.DOUBTFUL, weight=3),
        case(True, 0.0, label=Label.WEAK),
    )
    rows = [figures, *(figures[row] for row in ("logged_out", "sneaky", "with_doubtful"))]
    assert [row["edits"] for row in rows] == [3, 2, 2, 4]
    assert [row["roc_auc"] for row in rows] == pytest.approx([1 / 2, 1, 0, 1 / 3])
    assert figures["with_doubtful"]["vandalism_rate"] == pytest.approx(1 / 7)


def test_one_row_keeps_only_the_vandalism_that_its_repair_called_so():
    figures = report(case(True, 0.9, called_vandalism=True), case(True, 0.1), case(False, 0.5))
    assert (figures["roc_auc"], figures["called_vandalism"]["roc_auc"]) == (0.5, 1)


@pytest.mark.parametrize(
    ("old", "new", "sneaky"),
    [
        ("in 1784", "in 1884", True),
        ("was completed", "was not completed", True),
        ("a stone bridge", "a bridge", True),
        ("a stone", "a long, low, grey, wet, old stone", True),
        ("a stone", "a long, low, grey, wet, old, cold stone", False),
        ("the county bought the crossing", "some farmers sold their shares", True),
        ("a stone", "a fucking stone", False),
        ("1784.", "1784. Nobody came.", False),
        ("It was completed in 1784.", "Nobody came.", False),
        (" It was completed in 1784.", "", False),
        ("Ages. Tolls were", "Ages too. Tolls", False),
        ("a ferry", "a [[ferry]]", False),
        ("1902,", "1902;", False),
    ],
)
def test_what_is_sneaky(old, new, sneaky):
    assert old in PAGE
    changed = PAGE.replace(old, new)
    assert is_sneaky(case(True, 0, new=changed).diff) is sneaky
    assert is_sneaky(case(False, 0, old=changed, new=PAGE).diff) is sneaky


def test_strict_recall_allows_exactly_one_in_400():
    labels, scores = [True] * 3 + [False] * 400, [0.9, 0.7, 0.5, 0.8, 0.5] + [0.1] * 398
    assert recall_at(0.0025, labels, scores, [0.1] * 403) == pytest.approx(2 / 3)
    assert recall_at(0.0025, labels[:-1], scores[:-1], [0.1] * 402) == pytest.approx(1 / 3)


CASES = st.lists(
    st.tuples(st.booleans(), st.integers(0, 8).map(lambda n: n / 8), st.integers(1, 5)), max_size=12
).map(lambda cases: [(True, 0.5, 1), (False, 0.5, 1), *cases])


@given(CASES, st.sampled_from([0.0, 0.25, 0.5]))
def test_recall_at_a_rate_is_the_best_of_all_thresholds(cases, rate):
    def flagged(label, threshold):
        own = [(score, weight) for vandal, score, weight in cases if vandal is label]
        return sum(weight for score, weight in own if score >= threshold) / sum(weight for _, weight in own)

    best = max(flagged(True, n / 8) for n in range(10) if flagged(False, n / 8) <= rate)
    assert recall_at(rate, *zip(*cases, strict=True)) == pytest.approx(best)


@given(CASES)
def test_a_weight_counts_as_copies_in_the_calibration_error(cases):
    copies = [(label, score, 1) for label, score, weight in cases for _ in range(weight)]
    weighted, copied = (calibration_error(*map(np.array, zip(*c, strict=True))) for c in (cases, copies))
    assert weighted == pytest.approx(copied)


def test_errors_cancel_within_a_bin_and_a_score_of_one_is_in_the_last():
    labels, scores, weights = np.array([False, True]), np.array([1.0, 0.9]), np.array([1.0, 10.0])
    assert calibration_error(labels, scores, weights) == pytest.approx(0)


def test_words_leave_out_markup_and_the_comparison_gives_kept_words_nothing():
    vandal = case(True, 0.6, old="one two", new="one [[bad]] odd two")
    good = case(False, 0.7, old="red blue", new="red green blue", weight=2)
    words = report(vandal, good)["words"]
    assert (words["model"]["words"], words["model"]["vandal_words"]) == (7, 2)
    # `bad` is first, and `odd` ties with the rest. By the edit's score, `green` comes before both.
    assert (words["model"]["roc_auc"], words["model"]["pr_auc"]) == pytest.approx((3 / 4, (1 + 2 / 10) / 2))
    assert (words["edit_score"]["roc_auc"], words["edit_score"]["pr_auc"]) == pytest.approx((6 / 8, 2 / 4))


def test_a_pasted_page_counts_as_fifty_words():
    found = [case(True, 0.9, old="", new="bad")] * 50
    pasted = case(True, 0.9, old="", new="\n".join(f"Line {n} is here too" for n in range(90)))
    words = report(*found, pasted, case(False, 0.1, old="", new="fine"))["words"]["model"]
    assert words["vandal_words"] == 500
    assert words["roc_auc"] == pytest.approx((50 + 50 / 2) / 100)
    assert words["pooled_roc_auc"] == pytest.approx((50 + 450 / 2) / 500)


def test_fairness_by_kind_of_account():
    fairness = report(
        case(True, 0.9, IP),
        case(False, 0.9, IP, weight=2),
        case(False, 0.1, TEMPORARY, weight=2),
        case(True, 0.9, "Imp"),
        case(False, 0.1, "Ann", weight=17),
        case(False, 0.1, None, weight=2),
    )["fairness"]
    assert fairness["flagged_ratio"] == pytest.approx((3 / 5) / (1 / 20))
    assert fairness["vandalism_ratio"] == pytest.approx((1 / 5) / (1 / 20))
    assert {k: (f["edits"], f["recall"], f["false_alert_rate"]) for k, f in fairness["accounts"].items()} == {
        "ip_address": (2, 1, 1),
        "temporary": (1, None, 0),
        "registered": (2, 1, 0),
        "hidden": (1, None, 0),
    }


def test_the_winner_is_measured_on_the_edits_that_have_its_score():
    figures = report(
        *(case(True, 0.9, winner_score=score) for score in (0.8, 0.4)),
        *(case(False, 0.1, "Ann", winner_score=score, weight=4) for score in (0.6, 0.2)),
        case(True, 0.0),
    )["winner"]
    roc_auc, pr_auc = figures["all"]["roc_auc"], figures["all"]["pr_auc"]
    assert (figures["all"]["edits"], figures["logged_out"]) == (4, None)
    assert (roc_auc["ours"], roc_auc["winner"], roc_auc["difference"]) == pytest.approx((1, 3 / 4, 1 / 4))
    assert pr_auc["winner"] == pytest.approx((1 + 2 / 6) / 2)
    assert 0 == roc_auc["low"] < roc_auc["difference"] < roc_auc["high"] <= 1


def test_the_bootstrap_is_paired_and_seeded():
    scores = np.random.default_rng(0).random((30, 2)).tolist()
    examples = [case(n % 2 == 0, ours, winner_score=theirs) for n, (ours, theirs) in enumerate(scores)]
    assert report(*examples) == report(*examples) != report(*examples, seed=1)
    same_order = [replace(e, winner_score=float(e.info.comment) / 2) for e in examples]
    gap = report(*same_order)["winner"]["all"]["pr_auc"]
    assert (gap["low"], gap["difference"], gap["high"]) == (0, 0, 0)


KINDS = st.tuples(
    st.booleans(),
    st.sampled_from([0.0, 0.5, 1.0]),
    st.sampled_from([IP, TEMPORARY, "Ann", None]),
    st.sampled_from([PAGE, NEW_YEAR, VANDALISED, ""]),
)


@given(st.lists(KINDS, max_size=4))
def test_a_figure_is_null_exactly_when_a_class_is_missing(kinds):
    figures = report(*(case(*kind) for kind in kinds))
    for row in (figures, figures["logged_out"], figures["sneaky"], *figures["fairness"]["accounts"].values()):
        no_vandal, no_good = row["vandalism"] == 0, row["vandalism"] == row["edits"]
        assert (row["recall"] is None, row["false_alert_rate"] is None) == (no_vandal, no_good)
        assert (row["pr_auc"] is None) == (no_vandal or no_good)


@pytest.fixture
def plain_cases():
    """Insults, and good sentences by a regular."""
    rude = [edit(n, new_text=f"{PAGE}\n{INSULTS[n % 4]}") for n in range(1, 21)]
    good = [
        edit(n, user="Ann", new_text=f"{PAGE}\nThe bridge was widened in {1800 + n}.", comment="history")
        for n in range(21, 101)
    ]
    return [(one, one in rude) for one in rude + good]


def test_the_command_pools_files_and_reads_another_label(cli, tmp_path, plain_cases):
    files = [labelled(tmp_path / f"{n}.jsonl", plain_cases[n::2], "reverted") for n in range(2)]
    figures = json.loads(cli("evaluate", "edits", *files, "--label", "reverted", "--json").out)
    assert list(figures)[:3] == ["model", "edits", "vandalism"]
    assert (figures["edits"], figures["vandalism"], figures["roc_auc"]) == (100, 20, pytest.approx(1))
    assert figures["vandalism_rate"] == pytest.approx(0.085)
    status, out, err = cli("evaluate", "edits", *files)
    assert (status, out) == (1, "")
    assert "--label" in err


def test_patterns_change_what_is_mined(cli, tmp_path):
    edits = history(("Ben", PAGE), ("Imp", VANDALISED), ("Ann", PAGE), comment="zorblax")
    export, patterns = write_export(tmp_path / "history.xml", edits), tmp_path / "patterns.toml"
    patterns.write_text('[xx]\nvandalism = ["zorblax"]')
    runs = (cli("evaluate", "edits", export, "--json", *more) for more in ([], ["--patterns", patterns]))
    assert [json.loads(run.out)["vandalism"] for run in runs] == [0, 1]


def test_baselines_learn_from_the_training_files_alone(cli, tmp_path, plain_cases):
    training = labelled(tmp_path / "training.jsonl", plain_cases)
    contrary = [(replace(one, rev_id=one.rev_id + 100), not label) for one, label in plain_cases]
    evaluated = labelled(tmp_path / "evaluated.jsonl", contrary)
    figures = json.loads(cli("evaluate", "edits", evaluated, "--baselines", training, "--json").out)
    assert [figures["baselines"][name]["all"]["roc_auc"] for name in ("crf", "forest")] == [0, 0]
    assert figures["words"]["crf"]["roc_auc"] < 0.5
    status, _, err = cli("evaluate", "edits", training, "--baselines", training)
    assert status == 1
    assert "evaluated too: 100" in err


def test_the_tables_fit_100_columns(cli, tmp_path, plain_cases):
    training = labelled(tmp_path / "training.jsonl", plain_cases)
    unseen = [(replace(one, rev_id=one.rev_id + 100), label) for one, label in plain_cases]
    evaluated = labelled(tmp_path / "evaluated.jsonl", unseen, winner_score=0.5)
    lines = cli("evaluate", "edits", evaluated, "--baselines", training).out.splitlines()
    assert max(map(len, lines)) <= 100
    rows = [" ".join(line.split()) for line in lines]
    assert "All, ROC-AUC 100 1.000 0.500 +0.500 +0.500 to +0.500" in rows
    assert "All 100 20 1.000 1.000 - - 100.0%" in rows
    assert "Sneaky 0 0 - - - - -" in rows
