"""What a service does so that it can live in a pod."""

import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import grpc
import psycopg
import pytest
import trustme
from grpc_health.v1 import health_pb2, health_pb2_grpc
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from support.inputs import edit
from support.processes import COMMAND, environment, free_ports
from vandalwatch.client import Client, UnauthenticatedError
from vandalwatch.domain.errors import SetupError
from vandalwatch.runtime import server
from vandalwatch.runtime.settings import Settings, load_settings
from vandalwatch.targets import all_services, one_service
from vandalwatch.v1.gateway_pb2 import WatchAlertsRequest
from vandalwatch.v1.gateway_pb2_grpc import GatewayServiceStub


def test_the_health_port_answers_probes_without_tls_and_nothing_else(database_url, tmp_path):
    (port,), pem = free_ports(1), tmp_path / "server.pem"
    trustme.CA().issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(pem)
    settings = Settings(database_url=database_url, health_port=port, tls_cert=pem, tls_key=pem)
    with one_service("gateway", settings), grpc.insecure_channel(f"127.0.0.1:{port}") as channel:
        answer = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(), timeout=60)
        assert answer.status == answer.SERVING
        with Client(f"127.0.0.1:{port}") as client, pytest.raises(SetupError, match="some other service"):
            client.sources()
        with pytest.raises(SetupError, match="VANDALWATCH_HEALTH_PORT"), one_service("gateway", settings):
            pass


@pytest.mark.parametrize("command", [("migrate",), ("serve", "gateway")])
def test_a_start_waits_for_the_database_if_it_is_told_to(database_url, command):
    name = f"{conninfo_to_dict(database_url)['dbname']}_late"
    url = make_conninfo(database_url, dbname=name)

    def start(stack, seconds):
        settings = environment(database_url=url, database_wait_seconds=seconds)
        process = subprocess.Popen([*COMMAND, *command], env=settings, stderr=subprocess.PIPE, text=True)
        stack.enter_context(process)
        stack.callback(process.kill)
        assert "waiting for the database" in process.stderr.readline()
        return process

    with ExitStack() as stack, psycopg.connect(database_url, autocommit=True) as connection:
        impatient, stopped, patient = (start(stack, seconds) for seconds in (0.5, 600, 600))
        assert "cannot reach the database" in impatient.communicate()[1]
        assert impatient.returncode == 1
        stopped.terminate()
        assert stopped.wait() == (0 if "serve" in command else -signal.SIGTERM)
        connection.execute(f"create database {name}")
        assert any("serving" in line for line in patient.stderr) or patient.wait() == 0


def test_calls_and_watchers_outlive_their_connections(database_url, monkeypatch):
    monkeypatch.setattr(
        server, "_OPTIONS", [*(dict(server._OPTIONS) | {"grpc.max_connection_age_ms": 50}).items()]
    )
    with all_services(Settings(database_url=database_url)) as running, Client(running.address) as client:
        # The client would hide a broken stream, by opening another.
        channel = grpc.insecure_channel(running.address)
        changes = GatewayServiceStub(channel).WatchAlerts(WatchAlertsRequest(cursor=running.first_cursor))
        large = [edit(number, new_text="Stone. " * 100_000) for number in range(3)]
        with ThreadPoolExecutor(4) as callers:
            batches = [large if number % 20 == 0 else [edit()] for number in range(60)]
            assert all(results[0].report for results in callers.map(client.score_edits, batches))
        client.submit_edits([edit()])
        assert next(changes).alert.subject == "1"
        channel.close()


def test_a_command_beside_a_service_takes_its_token_from_the_tokens_file(database_url, tmp_path, monkeypatch):
    (tmp_path / "tokens").write_text("services admin invented-token-0001\n")
    with one_service(
        "gateway", Settings(database_url=database_url, tokens_file=tmp_path / "tokens")
    ) as running:
        monkeypatch.setenv("VANDALWATCH_TOKENS_FILE", str(tmp_path / "tokens"))
        with Client(running.address) as client:
            assert client.sources() == []
        with Client(running.address, "a-token-that-is-wrong") as client, pytest.raises(UnauthenticatedError):
            client.sources()


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_secret_that_was_made_from_a_file_may_end_in_a_line_break(monkeypatch, ending):
    secrets = {
        "database_url": "postgresql://ann:secret@db.example.org/patrol",
        "broker_url": "redis://:secret@broker.example.org",
        "token": "invented-token-0001",
        "torchserve_token": "invented-key",
    }
    for name, value in secrets.items():
        monkeypatch.setenv(f"VANDALWATCH_{name.upper()}", value + ending)
    assert {name: getattr(load_settings(), name).get_secret_value() for name in secrets} == secrets
