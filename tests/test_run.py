"""`vandalwatch run` as a real process, on its embedded database."""

import os
import signal
import subprocess
from contextlib import contextmanager, suppress
from itertools import takewhile

import psutil
import pytest

from support.inputs import SAMPLE, as_line, edit
from support.processes import COMMAND, environment, eventually
from support.results import json_lines
from support.web import http
from vandalwatch.domain.errors import SetupError
from vandalwatch.store import embedded
from vandalwatch.store.embedded import embedded_database


@pytest.fixture
def data_dir(tmp_path):
    """Too long for a socket's path, awkward for a shell, and closed to root's server account."""
    tmp_path.chmod(0o700)
    return tmp_path / ("it's a $very long name " * 5)


def until_done(data_dir, *files):
    command = [*COMMAND, "run", *files, "--until-done", "--json"]
    return subprocess.run(command, env=environment(data_dir=data_dir), capture_output=True, text=True)


@contextmanager
def running(data_dir):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen([*COMMAND, "run", SAMPLE], env=environment(data_dir=data_dir), **pipes) as process:
        try:
            *_, last = takewhile(lambda line: not line.startswith("Running."), process.stderr)
            with http(last.removeprefix("The review console is at ").strip()) as web:
                assert "hi my name is dave" in web.get("/").text
            yield process, psutil.Process(process.pid).children(recursive=True)
        finally:
            process.kill()


def alive(processes):
    living = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):  # It may end between the two questions.
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                living.append(process)
    return living


def test_it_shows_alerts_and_ctrl_c_leaves_no_process_and_loses_nothing(data_dir):
    with running(data_dir) as (process, children):
        assert any(child.name() == "postgres" for child in children)
        os.killpg(process.pid, signal.SIGINT)
        out, err = process.communicate()
    assert (process.returncode, err, alive(children)) == (0, "", [])
    assert "⟦hi my name is dave and i am awesome⟧" in out
    assert "Likely vandal 203.0.113.52" in out
    assert "25 revisions with a stored verdict" in out
    (summary,) = json_lines(until_done(data_dir, SAMPLE).stdout)
    assert (summary["revisions"], summary["new"], summary["groups"]) == (25, 0, 1)


def test_ctrl_c_during_the_start_stops_it_in_good_order(data_dir):
    command = [*COMMAND, "run", SAMPLE]
    with subprocess.Popen(
        command, env=environment(data_dir=data_dir), stderr=subprocess.PIPE, text=True
    ) as process:
        assert process.stderr.readline().startswith("Starting")
        process.send_signal(signal.SIGINT)
        _, err = process.communicate()
    assert (process.returncode, "Traceback" in err) == (130, False)
    assert not (data_dir / "postgres/data/postmaster.pid").exists()


def test_ctrl_c_ends_other_commands_quietly():
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, "score", "/dev/stdin"], **pipes) as process:
        print("{oops", file=process.stdin, flush=True)
        assert "line 1: not one JSON object" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == ("", 130)


def test_the_database_ends_even_when_run_is_killed(data_dir):
    with running(data_dir) as (process, children):
        process.kill()
    eventually(lambda: not alive(children))
    assert json_lines(until_done(data_dir, SAMPLE).stdout)[0]["new"] == 0


def test_bad_input_fails_the_run_and_keeps_the_rest(data_dir, tmp_path):
    (tmp_path / "cut.jsonl").write_text(f"{as_line(edit(1))}\n{as_line(edit(2))[:40]}")
    result = until_done(data_dir, tmp_path / "cut.jsonl")
    assert (result.returncode, json_lines(result.stdout)[0]["new"]) == (1, 1)
    assert "cut.jsonl: line 2: not one JSON object" in result.stderr


def test_a_data_folder_serves_one_platform_at_a_time(data_dir, monkeypatch):
    monkeypatch.setattr(embedded, "_LOCK_WAIT_S", 0.1)
    with (
        embedded_database(data_dir),
        pytest.raises(SetupError, match="another Vandalwatch"),
        embedded_database(data_dir),
    ):
        pass


def test_without_postgresql_it_says_what_to_do(tmp_path):
    with (
        pytest.raises(SetupError, match="apt-get install postgresql"),
        embedded_database(tmp_path, programs=tmp_path),
    ):
        pass
