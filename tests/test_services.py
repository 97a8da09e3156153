"""The six services as six processes."""

import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from urllib.request import urlopen

import grpc
import psycopg
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from support.inputs import busy_wiki, edit, write_jsonl
from support.processes import COMMAND, eventually, six_services
from support.results import assert_same_results
from vandalwatch.client import Client, NotFoundError, UnavailableError
from vandalwatch.ingestion.admission import admit
from vandalwatch.offline import score_revisions
from vandalwatch.targets import SERVICES


@pytest.fixture(scope="module")
def services(new_database, tmp_path_factory):
    with six_services(new_database(), tmp_path_factory.mktemp("logs")) as started:
        yield started


@pytest.fixture
def client(services):
    with Client(services.addresses["gateway"]) as connected:
        yield connected


def submit_when_up(client, one):
    try:
        return client.submit_edits([one])
    except UnavailableError:
        return None


def count(services, sql):
    with psycopg.connect(services.database_url) as connection:
        return connection.execute(f"select count(*) from {sql}").fetchone()[0]


@pytest.mark.parametrize("name", SERVICES)
def test_each_has_health_reflection_metrics_and_json_logs(services, name):
    full_name = f"vandalwatch.v1.{name.title()}Service"
    with grpc.insecure_channel(services.addresses[name]) as channel:
        for asked in ("", full_name):
            answer = health_pb2_grpc.HealthStub(channel).Check(
                health_pb2.HealthCheckRequest(service=asked), timeout=60
            )
            assert answer.status == answer.SERVING
        reflected = ProtoReflectionDescriptorDatabase(channel)
        assert full_name in reflected.get_services()
        assert reflected.FindFileContainingSymbol(full_name).service[0].method
    with urlopen(f"http://127.0.0.1:{services.metrics_port(name)}/metrics") as response:
        assert b"# TYPE vandalwatch_grpc_requests_total counter" in response.read()
    assert any(line["event"] == "serving" and line["service"] == name for line in services.logs(name))


def test_an_import_that_loses_services_on_the_way_gives_the_results_of_offline_scoring(
    services, client, bundles, tmp_path
):
    edits = [replace(one, wiki="killedwiki") for one in busy_wiki(3, 600)]
    command = [*COMMAND, "import", write_jsonl(tmp_path / "edits.jsonl", edits), "--batch-size", "3"]
    with subprocess.Popen(command, env=services.environment, stdout=subprocess.PIPE, text=True) as importing:
        for stored, name in ((30, "ingestion"), (150, "diffing"), (300, "gateway")):
            eventually(lambda stored=stored: count(services, "edits where wiki = 'killedwiki'") >= stored)
            services.processes[name].kill()
            services.start(name)
        assert importing.communicate()[0].startswith("600 revisions with a stored verdict")
    assert importing.returncode == 0
    assert_same_results(
        client, services.database_url, score_revisions(map(admit, edits), bundles), "killedwiki"
    )


def test_users_left_unscored_by_a_crash_are_swept_up(services, client):
    services.processes["scoring"].kill()
    services.processes["scoring"].wait()
    with pytest.raises(UnavailableError, match="the scoring service"):
        client.submit_edits([edit(1, wiki="sweptwiki")])
    assert client.edit("sweptwiki", 1).user_score is None
    services.start("scoring")
    assert eventually(lambda: client.edit("sweptwiki", 1).user_score) > 0


def test_a_frozen_service_costs_the_caller_only_its_deadline(services, client):
    services.processes["labeling"].send_signal(signal.SIGSTOP)
    try:
        with (
            Client(services.addresses["gateway"], timeout_s=0.5) as hasty,
            pytest.raises(UnavailableError, match="slow"),
        ):
            hasty.submit_edits([edit(1, wiki="frozenwiki")])
        with pytest.raises(NotFoundError):
            client.edit("frozenwiki", 1)
    finally:
        services.processes["labeling"].send_signal(signal.SIGCONT)


def test_sigterm_lets_a_call_in_flight_finish_and_then_every_service_exits_cleanly(services, client):
    eventually(lambda: submit_when_up(client, edit(1, wiki="drainedwiki")))
    with ThreadPoolExecutor() as caller, psycopg.connect(services.database_url) as blocker:
        blocker.execute("lock table diffs")
        answer = caller.submit(client.submit_edits, [edit(2, wiki="drainedwiki")])
        eventually(lambda: count(services, "pg_locks where not granted"))
        for name in ("gateway", "ingestion"):
            services.processes[name].terminate()
            eventually(lambda name=name: services.logs(name)[-1]["event"] == "draining")
        blocker.rollback()
        assert answer.result()[0].report.alert
    for name, process in services.processes.items():
        process.terminate()
        assert (process.wait(), services.logs(name)[-1]["event"]) == (0, "stopped")
