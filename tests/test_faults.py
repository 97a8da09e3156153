"""The short form of `make faults`, and what keeps a frozen process from holding up the others."""

import subprocess
import sys
from dataclasses import replace

import pytest

from support.inputs import ROOT, busy_wiki, edit, write_export
from vandalwatch.domain.errors import UnavailableError
from vandalwatch.store import edits


def test_killed_and_frozen_services_and_a_killed_database_change_no_result(tmp_path):
    invented = [
        replace(one, rev_id=seed * 1000 + one.rev_id, title=f"{one.title} {seed}")
        for seed in range(9)
        for one in busy_wiki(seed, 300)
    ]
    command = [sys.executable, "-m", "support.drill", write_export(tmp_path / "wiki.xml", invented)]
    drill = subprocess.run(command, cwd=ROOT / "tests", capture_output=True, text=True)
    assert drill.returncode == 0, drill.stdout + drill.stderr
    assert "edits: 2,700 rows, 0 differences" in drill.stdout
    assert " 0 rows" not in drill.stdout


def test_a_process_that_freezes_in_a_transaction_loses_its_locks(client, database):
    def freeze():
        with database.transaction() as transaction:
            edits.lock(transaction, ["enwiki"])
            assert client.submit_edits([edit()])[0].report.alert

    with pytest.raises(UnavailableError):
        freeze()
