"""The package, installed away from the checkout. Only its dependencies are borrowed from this environment."""

import shutil
import subprocess
import sys
import sysconfig

import pytest

from support.inputs import ROOT, SAMPLE
from support.processes import environment
from support.results import json_lines


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def wheel(repository):
    run(sys.executable, "-m", "build", "--no-isolation", cwd=repository)  # The wheel is built from the sdist.
    return next((repository / "dist").glob("*.whl"))


def git_url(repository):
    run("git", "init", "-q", cwd=repository)
    run("git", "add", ".", cwd=repository)
    run(
        "git",
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@example.org",
        "commit",
        "-qm",
        "All",
        cwd=repository,
    )
    return f"git+file://{repository}"


@pytest.mark.parametrize("origin", [wheel, git_url])
def test_score_and_run_work_when_installed(tmp_path, origin):
    repository, venv = tmp_path / "repository", tmp_path / "venv"
    shutil.copytree(
        ROOT, repository, ignore=shutil.ignore_patterns(".git", ".venv", ".data", ".*_cache", "dist")
    )
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    (next(venv.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    pip = [venv / "bin/python", "-m", "pip", "install", "--no-deps", "--no-index", "--no-build-isolation"]
    run(*pip, "--ignore-installed", origin(repository))
    shutil.rmtree(repository)

    here = {"cwd": tmp_path, "env": environment(data_dir=tmp_path / "data")}
    assert run(
        venv / "bin/python", "-c", "import vandalwatch_training as t; print(t.__file__)", **here
    ).startswith(str(venv))
    scored = json_lines(run(venv / "bin/vandalwatch", "score", SAMPLE, "--json", **here))
    (summary,) = json_lines(run(venv / "bin/vandalwatch", "run", SAMPLE, "--until-done", "--json", **here))
    assert summary["edit_alerts"] == sum(line["kind"] == "edit" and line["alert"] for line in scored) > 0
