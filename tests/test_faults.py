"""The short form of `make faults`, and what keeps a frozen process from holding up the others."""

from dataclasses import replace

import pytest

from support import drill
from support.inputs import busy_wiki, edit
from vandalwatch.domain.errors import UnavailableError
from vandalwatch.store import edits


def test_killed_and_frozen_services_and_a_killed_database_change_no_result(tmp_path):
    invented = [
        replace(one, rev_id=seed * 1000 + one.rev_id, title=f"{one.title} {seed}")
        for seed in range(9)
        for one in busy_wiki(seed, 300)
    ]
    different, calm, faulty = drill.compare(tmp_path, drill.spread(invented))
    assert different == []
    assert faulty.watched == faulty.changes != []
    assert sum(len(calm.results[wiki]["edits"]) for wiki in drill.WIKIS) == len(invented)
    assert all(calm.results[wiki]["alerts"] for wiki in drill.WIKIS)


def test_a_process_that_freezes_in_a_transaction_loses_its_locks(client, database):
    def freeze():
        with database.transaction() as transaction:
            edits.lock(transaction, ["enwiki"])
            assert client.submit_edits([edit()])[0].report.alert

    with pytest.raises(UnavailableError):
        freeze()
