"""Tokens, roles, TLS and overload."""

import logging
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from itertools import islice
from urllib.request import urlopen

import grpc
import psycopg
import pytest
import trustme
from google.protobuf.descriptor_pool import DescriptorPool
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from support.inputs import edit
from support.processes import free_ports
from vandalwatch.client import Client, ForbiddenError, OverloadedError, UnauthenticatedError, UnavailableError
from vandalwatch.domain.errors import SetupError
from vandalwatch.ingestion.admission import admit
from vandalwatch.runtime import gate
from vandalwatch.runtime.settings import Settings
from vandalwatch.runtime.tokens import Caller, Role, read_tokens
from vandalwatch.targets import SERVICES, all_services, one_service

READ, REVIEW, ADMIN, OWN, NEXT = (f"{word}-secret-0123456789" for word in ("r", "v", "a", "own", "next"))
LINES = [f"grafana read {READ}", f"ann review {REVIEW}", f"ops admin {ADMIN}", f"services admin {OWN}"]
# Whatever is not named here must be closed to all but admins.
OPEN_TO_READERS = {
    "ScoreEdits",
    "ListAlerts",
    "WatchAlerts",
    "GetEdit",
    "GetUser",
    "ListGroups",
    "ListSources",
    "GetJob",
    "ListJobs",
    "ListModels",
}


@pytest.fixture
def tokens(tmp_path):
    return rewrite(tmp_path / "tokens", LINES)


def rewrite(path, lines):
    path.with_suffix(".new").write_text("\n".join(lines))
    return path.with_suffix(".new").replace(path)


def start_each(stack, database_url, **settings):
    """Six services that know of each other only by their settings, as pods do."""
    addresses = {name: f"localhost:{port}" for name, port in zip(SERVICES, free_ports(6), strict=True)}
    named = {f"{name}_address": address for name, address in addresses.items()}
    for name in SERVICES:
        stack.enter_context(
            one_service(name, Settings(database_url=database_url, metrics_port=0, **named, **settings))
        )
    return addresses


class Bearing(grpc.StreamStreamClientInterceptor):
    def intercept_stream_stream(self, continuation, details, requests):
        return continuation(details._replace(metadata=[("authorization", f"Bearer {READ}")]), requests)


def outcome(channel, path, token):
    metadata = [("authorization", f"Bearer {token}")] if token else []
    # No watch can start from this cursor. To other methods it is an unknown field, or a harmless one.
    call = channel.unary_stream(path)(b"\x12\x01x" * path.endswith("WatchAlerts"), 60, metadata)
    try:
        next(call, None)
    except grpc.RpcError as error:
        return {grpc.StatusCode.UNAUTHENTICATED: "stranger", grpc.StatusCode.PERMISSION_DENIED: "denied"}.get(
            error.code(), "let in"
        )
    call.cancel()
    return "let in"


def test_every_method_of_every_service_has_its_role(database_url, tokens):
    found, expected = {}, {}
    with ExitStack() as stack:
        for address in start_each(stack, database_url, tokens_file=tokens).values():
            channel = stack.enter_context(grpc.insecure_channel(address))
            reflected = ProtoReflectionDescriptorDatabase(grpc.intercept_channel(channel, Bearing()))
            pool = DescriptorPool(reflected)
            for service in reflected.get_services():
                for method in pool.FindServiceByName(service).methods:
                    path = f"/{service}/{method.name}"
                    callers = (None, ADMIN[:-1], READ, REVIEW, ADMIN)
                    found[address, path] = [outcome(channel, path, token) for token in callers]
                    stranger = "let in" if service == "grpc.health.v1.Health" else "stranger"
                    readable = service.startswith("grpc.") or (
                        service.endswith("GatewayService") and method.name in OPEN_TO_READERS
                    )
                    reader = "let in" if readable else "denied"
                    reviewer = "let in" if method.name == "SubmitReviews" else reader
                    expected[address, path] = [stranger, stranger, reader, reviewer, "let in"]
    assert found == expected
    assert len({path.split("/")[1] for _, path in found if "vandalwatch" in path}) == len(SERVICES)


@pytest.mark.parametrize("name", SERVICES)
def test_beyond_loopback_no_service_starts_without_tokens(database_url, name):
    with (
        pytest.raises(SetupError, match="needs VANDALWATCH_TOKEN"),
        one_service(name, Settings(database_url=database_url), "0.0.0.0:0"),
    ):
        pass


def test_nor_does_the_gateway_of_run(database_url):
    settings = Settings(database_url=database_url, gateway_address="0.0.0.0:0")
    with pytest.raises(SetupError, match="needs VANDALWATCH_TOKEN"), all_services(settings):
        pass


def test_one_token_alone_guards_the_platform_and_may_do_everything(database_url):
    with all_services(Settings(database_url=database_url, token=ADMIN)) as running:
        with Client(running.address, ADMIN) as client:
            assert client.submit_edits([edit()])[0].report.alert
        with Client(running.address) as client, pytest.raises(UnauthenticatedError):
            client.edit("enwiki", 1)


def test_a_readers_token_in_the_platforms_own_environment_stays_a_readers(database_url, tokens):
    settings = Settings(database_url=database_url, token=READ, tokens_file=rewrite(tokens, LINES[:1]))
    with all_services(settings) as running, Client(running.address, READ) as client:
        assert client.score_edits([edit()])[0].report.alert
        with pytest.raises(
            ForbiddenError, match="needs the role admin, and the token named grafana has read"
        ):
            client.submit_edits([edit()])
    with pytest.raises(SetupError, match="services admin TOKEN"), one_service("gateway", settings):
        pass


def test_tokens_rotate_with_no_call_failing_and_no_secret_told(database_url, tokens, caplog):
    caplog.set_level(logging.DEBUG)
    with ExitStack() as stack:
        address = start_each(stack, database_url, tokens_file=tokens)["gateway"]
        admin, reader = (stack.enter_context(Client(address, token)) for token in (ADMIN, READ))
        changes = reader.watch_alerts()
        steps = [
            [*LINES, f"services admin {NEXT}"],
            [*LINES[:3], f"services admin {NEXT}", LINES[3]],
            [f"services admin{NEXT}"],  # A slip changes nothing.
            [*LINES[1:3], f"services admin {NEXT}"],
        ]
        for number, lines in enumerate(steps, start=1):
            rewrite(tokens, lines)
            assert admin.submit_edits([edit(number, title=f"Page {number}")])[0].report.alert
            if number == 1:
                assert next(changes).new
        with pytest.raises(UnauthenticatedError):
            next(change for change in changes if change.alert.subject == str(len(steps)))
        with Client(address, OWN) as old, pytest.raises(UnauthenticatedError):
            old.edit("enwiki", 1)
    assert "line 1: not `NAME ROLE TOKEN`" in caplog.text
    assert "secret-0123" not in caplog.text


def test_a_tokens_file_may_come_from_any_editor(tmp_path):
    (tmp_path / "tokens").write_bytes(
        f"\ufeff# Ours\r\n\r\n  Zoë\tREAD  {READ} \r\nzoë admin {ADMIN}".encode()
    )
    assert read_tokens(tmp_path / "tokens") == {
        READ: Caller("Zoë", Role.READ),
        ADMIN: Caller("zoë", Role.ADMIN),
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"# none yet", "holds no token"),
        (READ.encode(), "line 1: not `NAME ROLE TOKEN`"),
        (f"ann {READ} read".encode(), "line 1: not `NAME ROLE TOKEN`"),
        (LINES[0].encode("utf-16"), "in UTF-8"),
        (b"ann read short-secret", "at least 16"),
        (f"ann read {READ}\nben admin {READ}".encode(), "line 2: an earlier line"),
    ],
)
def test_a_wrong_tokens_file_stops_the_start_and_is_not_quoted(tmp_path, content, message):
    (tmp_path / "tokens").write_bytes(content)
    with (
        pytest.raises(SetupError, match=message) as refusal,
        all_services(Settings(tokens_file=tmp_path / "tokens")),
    ):
        pass
    assert "-secret" not in str(refusal.value)


def certify(folder, name):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / name)
    authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    return {"tls_ca": folder / name, "tls_cert": folder / "server.pem", "tls_key": folder / "server.pem"}


def test_services_talk_tls_to_each_other_and_to_callers(database_url, tmp_path):
    tls = certify(tmp_path, "ca.pem")
    with ExitStack() as stack:
        addresses = start_each(stack, database_url, **tls)
        client = stack.enter_context(Client(addresses["gateway"], tls=tls["tls_ca"]))
        assert client.submit_edits([edit()])[0].report.alert
        for address in addresses.values():
            for distrusting in (False, True):
                with Client(address, tls=distrusting) as other, pytest.raises(UnavailableError):
                    other.edit("enwiki", 1)


def test_a_certificate_is_renewed_without_a_restart(database_url, tmp_path, cli, monkeypatch):
    first = certify(tmp_path, "first.pem")
    with all_services(Settings(database_url=database_url, gateway_address="localhost:0", **first)) as running:
        with Client(running.address, tls=first["tls_ca"]) as client:
            client.submit_edits([edit()])
        monkeypatch.setenv("VANDALWATCH_GATEWAY_ADDRESS", running.address)
        monkeypatch.setenv("VANDALWATCH_TLS_CA", str(certify(tmp_path, "second.pem")["tls_ca"]))
        assert "Pellam Bridge" in cli("alerts").out
        monkeypatch.delenv("VANDALWATCH_TLS_CA")
        assert "If it has TLS, set VANDALWATCH_TLS=true" in cli("alerts").err
        monkeypatch.setenv("VANDALWATCH_TLS", "true")
        assert "Set VANDALWATCH_TLS_CA to the authority" in cli("alerts").err
        with Client(running.inner_address, running.inner_token, tls=False) as own:
            assert own.edit("enwiki", 1).alert


def test_tls_files_that_do_not_fit_stop_the_start(tmp_path):
    tls = certify(tmp_path, "ca.pem")
    for change, message in [
        ({"tls_key": None}, "needs both"),
        ({"tls_cert": tls["tls_ca"]}, "not a certificate and its plain key"),
        ({"tls_key": tmp_path / "absent"}, "cannot read .*absent"),
    ]:
        with pytest.raises(SetupError, match=message), all_services(Settings(**tls | change)):
            pass


def test_a_flood_is_turned_away_and_other_calls_go_on(client, platform, database_url):
    client.submit_edits([edit()])
    room = gate.AT_WORK + gate.WAITING
    with ThreadPoolExecutor(room + 20) as callers, psycopg.connect(database_url) as blocker:
        blocker.execute("lock table sources")
        calls = [
            callers.submit(client.import_revisions, "flood", n, [admit(edit(n + 2, title=f"Page {n}"))])
            for n in range(room + 20)
        ]
        assert {type(call.exception()) for call in islice(as_completed(calls), 20)} == {OverloadedError}
        assert client.edit("enwiki", 1).alert
        assert client.submit_edits([edit(999, wiki="dewiki")])[0].report.alert
        blocker.rollback()
    assert sum(call.result().new for call in calls if not call.exception()) == room
    with urlopen(f"http://127.0.0.1:{platform.metrics_port}/metrics") as response:
        assert (
            b'code="RESOURCE_EXHAUSTED",method="ImportRevisions",service="gateway"} 20.0' in response.read()
        )


def test_a_watcher_that_stops_reading_holds_nobody_up_and_misses_nothing(client, platform):
    """The alerts are far more than gRPC buffers for a reader."""
    edits = [edit(n, title=f"Page {n}", user=None, comment="x" * 60_000) for n in range(1, 401)]
    with Client(platform.address) as other:
        slow, quick = other.watch_alerts(), client.watch_alerts()
        client.submit_edits(edits[:1])
        assert next(slow).alert.subject == "1"
        client.submit_edits(edits[1:])
        subjects = [change.alert.subject for change in islice(quick, 400)]
        assert subjects == [str(one.rev_id) for one in edits]
        assert [change.alert.subject for change in islice(slow, 399)] == subjects[1:]
