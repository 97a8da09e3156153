import json
import subprocess
import sys

import pytest

from support.inputs import INSULTS, PAGE, SAMPLE, as_line, edit, write_jsonl
from support.processes import COMMAND, free_ports
from support.results import json_lines

KEYS = {
    "edit": {"wiki", "rev_id", "title", "user", "timestamp", "edit_score", "user_score", "alert", "words"},
    "user": {"wiki", "user", "edits", "user_score", "first_alert_time"},
    "group": {"wiki", "users", "score", "pages"},
}


def test_score_json_has_the_documented_keys(cli):
    status, out, err = cli("score", SAMPLE, "--json")
    lines = json_lines(out)
    assert (status, err, {line["kind"] for line in lines}) == (0, "", set(KEYS))
    assert all(line.keys() >= KEYS[line["kind"]] for line in lines)
    last = [line for line in lines if line["kind"] == "edit"][-1]
    assert (last["rev_id"], last["timestamp"], last["alert"]) == (1025, "2025-03-06T09:20:00Z", True)
    assert last["words"][0].keys() == {"text", "score", "start", "end"}
    alerted = {line["user"] for line in lines if line["kind"] == "user" and line["first_alert_time"]}
    assert alerted == {"Xx Gravy King xX", "Gravy Queen 99", "Gravy Prince", "198.51.100.7", "203.0.113.52"}


def test_score_shows_words_in_their_sentence_then_users_and_groups(cli):
    out = cli("score", SAMPLE).out
    assert "| occupation = ⟦poop eater hahaha⟧" in out
    assert out.index("Riskiest edits") < out.index("Likely vandals") < out.index("Groups")
    assert out.splitlines()[-1].startswith("25 revisions by 11 users")


def test_on_a_terminal_the_words_are_coloured(cli, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "\x1b[1;37;41mpoop eater hahaha\x1b[0m" in cli("score", SAMPLE).out


@pytest.mark.parametrize("options", [(), ("--json",)])
def test_wiki_text_cannot_drive_the_terminal(cli, platform, tmp_path, options):
    trick = "[red]x[/blink] \x1b]0;title\x07 \x9b2J \u202e :smile:"
    fields = {"title": trick, "comment": trick, "old_text": PAGE * 8}
    edits = [
        edit(n, user=f"{trick}{n}", new_text=f"{INSULTS[0]} {trick} poop{'!' * n}", **fields) for n in (1, 2)
    ]
    path = write_jsonl(tmp_path / "edits.jsonl", edits)
    cli("import", path)
    for command in (["score", path], ["alerts"], ["user", f"{trick}1"], ["groups"]):
        status, out, _ = cli(*command, *options)
        assert status == 0
        assert "[red]x[/blink]" in out
        assert not set(out) & set("\x1b\x07\x9b\u202e")


def test_score_reports_bad_lines_fails_and_keeps_the_rest(cli, tmp_path):
    (tmp_path / "edits.jsonl").write_text("\n".join([as_line(edit()), *["{oops"] * 50]))
    status, out, err = cli("score", tmp_path / "edits.jsonl", "--json")
    assert (status, json_lines(out)[0]["rev_id"]) == (1, 1)
    assert len(err.splitlines()) == 21
    assert "50 problems" in err


def test_an_empty_file_holds_no_edits(cli, tmp_path):
    (tmp_path / "empty").touch()
    assert cli("score", tmp_path / "empty", "--json") == (0, "", "")


def test_the_commands_read_a_running_platform(cli, platform):
    assert cli("alerts").out == "No alerts.\n"
    assert cli("import", SAMPLE).out.startswith("25 revisions with a stored verdict")

    listed = json_lines(cli("alerts", "--json").out)
    assert {(a["kind"], a["status"]) for a in listed} == {
        ("edit", "open"),
        ("edit", "resolved"),
        ("user", "open"),
        ("group", "open"),
    }
    assert len(json_lines(cli("alerts", "--json", "--limit", 2).out)) == 2
    opened = cli("alerts", "--status", "open", "--kind", "edit").out
    assert "⟦hi my name is dave and i am awesome⟧" in opened
    assert "Gravy" not in opened
    watched = json_lines(cli("alerts", "--cursor", 0, "--limit", len(listed), "--json").out)
    assert {change["id"] for change in watched} == {alert["id"] for alert in listed}

    user = json.loads(cli("user", "Gravy Queen 99", "--json").out)
    assert (user["edits"], [event["kind"] for event in user["events"]]) == (3, ["edit", "revert"] * 3)
    assert [each["aspect"] for each in user["explanation"]] == [
        "reverts",
        "timing",
        "pages",
        "titles",
        "edit scores",
    ]
    shown = cli("user", "Gravy Queen 99", "--similar", 1).out.split("\n\n")
    assert "Tarnwick: reverted after" in shown[1]
    assert "reverted after 30 s" in shown[2]
    assert "Xx Gravy King xX" in shown[3]
    assert json_lines(cli("groups", "--json").out)[0]["pages"] == ["Marta Quillfeather", "Tarnwick"]
    for command in (["groups"], ["alerts", "--kind", "group"]):
        shown = cli(*command).out
        assert "Gravy Queen 99, Xx Gravy King xX" in shown
        assert "3 have “gravy” in their names, within 12 min" in shown
    assert cli("user", "Nobody") == (1, "", "error: no edit by 'Nobody' is stored\n")


def test_migrate_does_its_work_once(cli, database_url, monkeypatch):
    monkeypatch.setenv("VANDALWATCH_DATABASE_URL", database_url)
    assert "Applied the migration 0001_initial." in cli("migrate").out
    assert json.loads(cli("migrate", "--json").out) == {"migrations": [], "models": []}


@pytest.mark.parametrize(
    ("arguments", "settings", "message"),
    [
        (["score", "absent.xml"], {}, "absent.xml: no such file"),
        (["score", "."], {}, "is a folder"),
        (["score", SAMPLE], {"MODEL_DIR": "absent"}, "holds no model bundle"),
        (["alerts"], {"GATEWAY_ADDRESS": "127.0.0.1:{port}"}, "Start the platform with `vandalwatch run`"),
        (["import", SAMPLE], {"GATEWAY_ADDRESS": "127.0.0.1:{port}"}, "Start the platform"),
        (
            ["groups"],
            {"GATEWAY_ADDRESS": "nowhere"},
            "VANDALWATCH_GATEWAY_ADDRESS: 'nowhere' is not an address",
        ),
        (["groups"], {"TOKEN": "hunter2"}, "VANDALWATCH_TOKEN: must be at least 16"),
        (["migrate"], {"DATABASE_URL": "postgres//ann:hunter2@host"}, "not of the form postgresql://"),
        (
            ["migrate"],
            {"DATABASE_URL": "postgresql://ann:hunter2@127.0.0.1:{port}/x"},
            "cannot reach the database",
        ),
        (["migrate"], {"DATA_DIR": str(SAMPLE)}, "cannot keep the embedded database"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it_and_no_secret(cli, monkeypatch, arguments, settings, message):
    for name, value in settings.items():
        monkeypatch.setenv(f"VANDALWATCH_{name}", value.format(port=free_ports(1)[0]))
    status, out, err = cli(*arguments)
    assert (status, out, len(err.splitlines())) == (1, "", 1)
    assert message in err
    assert "hunter2" not in err


@pytest.mark.parametrize(
    ("service", "message"), [("gateway", "needs VANDALWATCH_DATABASE_URL"), ("kitchen", "choose one of")]
)
def test_serve_explains_what_it_lacks(service, message):
    result = subprocess.run([*COMMAND, "serve", service], capture_output=True, text=True)
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
    assert message in result.stderr


def test_the_command_starts_without_the_heavy_libraries():
    check = "import sys, vandalwatch.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", check], text=True).split()
    assert {"typer", "torch", "lightgbm", "grpc", "psycopg"} & set(loaded) == {"typer"}


def test_score_says_why_and_explains_every_edit_on_request(cli, tmp_path):
    path = write_jsonl(
        tmp_path / "e.jsonl", [edit(1), edit(2, new_text=PAGE.replace("a ferry", "a cable ferry"))]
    )
    assert "why: adds " in cli("score", path).out
    plain, explained = (
        json_lines(cli("score", path, "--json", *more).out)[:2] for more in ([], ["--explain"])
    )
    assert [(bool(line["reasons"]), bool(line["all_words"])) for line in plain] == [
        (True, False),
        (False, False),
    ]
    assert explained[0]["reasons"] == plain[0]["reasons"]
    assert explained[1]["reasons"][-1].keys() == {"code", "text", "weight"}
    assert "cable" in [word["text"] for word in explained[1]["all_words"]]
