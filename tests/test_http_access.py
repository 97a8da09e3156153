"""Who gets in over HTTP: roles, sessions, other sites, other names, TLS and the address itself."""

import socket
import ssl
from contextlib import contextmanager

import httpx2
import pytest
import trustme

from support.inputs import edit
from support.web import http, page, texts
from vandalwatch.client import AlertFilter, Client
from vandalwatch.domain.errors import SetupError
from vandalwatch.gateway.console import sessions
from vandalwatch.gateway.web import listeners
from vandalwatch.runtime import http as serving
from vandalwatch.runtime.settings import Settings, load_settings
from vandalwatch.targets import all_services

READ, REVIEW, ADMIN = (f"{word}-secret-0123456789" for word in ("r", "v", "a"))
LINES = [f"grafana read {READ}", f"ann review {REVIEW}", f"ops admin {ADMIN}"]
PREDICT = "/v1/models/enwiki-damaging:predict"
VERDICT = {"url": "/verdict?wiki=enwiki&rev_id=1", "data": {"finding": "good"}}
PAGES = ["/", "/edit?wiki=enwiki&rev_id=1", "/user?name=192.0.2.1", "/groups", "/group?id=1", "/try"]


@pytest.fixture
def tokens(tmp_path):
    (tmp_path / "tokens").write_text("\n".join(LINES))
    return tmp_path / "tokens"


@pytest.fixture
def guarded(database_url, tokens):
    settings = Settings(database_url=database_url, tokens_file=tokens, open_scores_address="127.0.0.1:0")
    with all_services(settings) as running, Client(running.address, ADMIN) as client:
        client.submit_edits([edit()])
        yield running


@contextmanager
def signed_in(running, token):
    with http(running.urls.console) as web:
        assert web.post("/sign-in", data={"token": f"{token}\n"}).status_code == 303
        yield web


def test_every_route_needs_the_role_of_its_grpc_method(guarded):
    def outcomes(token):
        with http(guarded.urls.console, authorization=f"Bearer {token}") as web:
            reading = [
                *map(web.get, [*PAGES, "/v3/scores/enwiki/1"]),
                web.post("/try", data={"new_text": "lol"}),
                web.post(PREDICT, json={"rev_id": 1}),
            ]
            return {each.status_code for each in reading}, web.post(**VERDICT).status_code

    assert outcomes(ADMIN[:-1]) == ({401}, 401)
    assert outcomes(READ) == ({200, 404}, 403)
    assert outcomes(REVIEW) == ({200, 404}, 200)


def test_the_open_address_has_scores_and_nothing_else(guarded):
    with httpx2.Client(base_url=guarded.urls.open_scores, trust_env=False) as web:
        foreign = {"host": "enwiki-damaging.example.org"}
        answer = web.post(PREDICT, json={"rev_id": 1}, headers=foreign)
        assert answer.json()["enwiki"]["scores"]["1"]["damaging"].keys() == {"score"}
        assert not any(word in answer.text for word in ("192.0.2.1", "Pellam", "stupid"))
        as_admin = {"authorization": f"Bearer {ADMIN}"}
        others = [
            web.get(path, headers=as_admin) for path in [*PAGES, "/sign-in", "/static/keys.js", "/v3/scores"]
        ]
        assert {each.status_code for each in [*others, web.post(**VERDICT, headers=as_admin)]} == {404}


def test_a_session_signs_verdicts_and_ends_with_its_token_or_its_time(guarded, tokens, monkeypatch):
    with signed_in(guarded, REVIEW) as web:
        assert texts(page(web.post(**VERDICT)), "//li/span") == ["ann: not vandalism"]
        ((name, cookie),) = web.cookies.items()
        assert REVIEW not in cookie
        assert web.get("/v3/scores/enwiki/1").status_code == 401
        _, ends_at, signature = cookie.split(".")
        for forged in (
            f"until.{int(ends_at) + 1}.{signature}",
            "name.ops",
            "until.²",
            f"until.{'9' * 5000}.",
        ):
            headers = {"cookie": f"{name}={forged}".encode()}
            assert httpx2.get(guarded.urls.console, headers=headers, trust_env=False).status_code == 401
        with monkeypatch.context() as patch:
            patch.setattr(sessions, "time", type("Later", (), {"time": lambda: int(ends_at) + 1}))
            assert web.get("/").status_code == 401
        tokens.write_text(f"ann read {REVIEW}")
        assert (web.get("/").status_code, web.post(**VERDICT).status_code) == (200, 403)
        tokens.write_text(LINES[0])
        assert web.get("/").status_code == 401


def test_signing_in_leads_back_only_to_our_own_pages(guarded):
    with http(guarded.urls.console) as web:
        assert page(web.get(PAGES[1]), 401).xpath("//input[@name='back']/@value") == [PAGES[1]]
        wrong = web.post("/sign-in", data={"token": ADMIN[:-1]})
        assert (wrong.status_code, ADMIN[:-1] in wrong.text, dict(web.cookies)) == (401, False, {})
        for back in (PAGES[1], "//evil.test", "/\\evil.test", "/\t/evil.test", "https://evil.test"):
            answer = web.post("/sign-in", data={"token": READ, "back": back})
            assert answer.headers["location"] == (back if back == PAGES[1] else "/")
        assert {"httponly", "samesite=lax"} <= set(answer.headers["set-cookie"].lower().split("; "))
        web.post("/sign-out")
        assert web.get("/").status_code == 401


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"origin": "null"},
        {"origin": "https://evil.test"},
        {"origin": "http://127.0.0.1:1"},
        {"sec-fetch-site": "same-site", "sec-fetch-dest": "document"},
        {"sec-fetch-site": "cross-site"},
    ],
)
def test_no_other_site_can_post_even_on_loopback_with_no_tokens(platform, client, headers):
    client.submit_edits([edit()])
    with httpx2.Client(base_url=platform.urls.console, headers=headers, trust_env=False) as web:
        answers = [web.post(**VERDICT), web.post("/sign-in", data={"name": "x"}), web.post("/try")]
        assert {each.status_code for each in answers} == {403}
        assert web.post(PREDICT, json={"rev_id": 1}).status_code == (403 if headers else 200)
    assert list(client.alerts(AlertFilter(reviewed=True))) == []


def test_only_our_own_names_are_answered(database_url):
    settings = Settings(database_url=database_url, http_hosts="Patrol.example.org")
    with all_services(settings) as running, http(running.urls.console) as web:
        del web.headers["origin"]

        def statuses(host):
            return {web.get(path, headers={"host": host}).status_code for path in ("/", "/v3/scores/x")}

        for host in ("localhost:1", "127.0.0.1", "[::1]:8080", "192.0.2.7:80", "PATROL.example.org"):
            assert statuses(host) == {200, 404}
        for host in (
            "evil.test",
            "127.0.0.1.evil.test",
            "localhost.evil.test:8080",
            "patrol.example.org.test",
        ):
            assert statuses(host) == {421}


def test_every_reply_has_the_strict_policy(platform):
    with http(platform.urls.console) as web:
        for path in ("/", "/nowhere", "/static/icon.svg", "/v3/scores/x"):
            policy = web.get(path).headers["content-security-policy"]
            sources = {source for directive in policy.split("; ") for source in directive.split()[1:]}
            assert (policy.split(";")[0], sources) == ("default-src 'none'", {"'self'", "'none'"})
            assert "frame-ancestors 'none'" in policy


def test_beyond_loopback_the_console_needs_tokens(database_url):
    settings = Settings(database_url=database_url, http_address="0.0.0.0:0")
    with pytest.raises(SetupError, match="needs VANDALWATCH_TOKEN"), all_services(settings):
        pass


def test_a_taken_port_stops_the_start_only_if_it_was_asked_for(database_url, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        monkeypatch.setattr(listeners, "DEFAULT_ADDRESS", address)
        with (
            all_services(Settings(database_url=database_url, http_address=None)) as running,
            http(running.urls.console) as web,
        ):
            assert web.get("/").status_code == 200
        with (
            pytest.raises(SetupError, match="Set VANDALWATCH_HTTP_ADDRESS"),
            all_services(Settings(database_url=database_url, http_address=address)),
        ):
            pass


def test_a_connection_that_never_finishes_its_request_is_dropped(platform, monkeypatch):
    monkeypatch.setattr(serving, "SILENCE_S", 0.1)
    address = httpx2.URL(platform.urls.console)
    with socket.create_connection((address.host, address.port), timeout=60) as connection:
        connection.sendall(b"GET / HTTP/1.1\r\n")
        assert connection.recv(1) == b""


def test_with_a_certificate_both_addresses_take_only_tls_and_follow_its_renewal(database_url, tmp_path):
    def renewed():
        authority, context = trustme.CA(), ssl.create_default_context()
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "new")
        (tmp_path / "new").replace(tmp_path / "pem")
        authority.configure_trust(context)
        return context

    first, pem = renewed(), tmp_path / "pem"
    settings = Settings(
        database_url=database_url, tls_cert=pem, tls_key=pem, open_scores_address="127.0.0.1:0"
    )
    with all_services(settings) as running:

        def statuses(trust):
            return [httpx2.get(url, verify=trust, trust_env=False).status_code for url in running.urls]

        assert statuses(first) == statuses(renewed()) == [200, 404]
        with pytest.raises(httpx2.TransportError):
            httpx2.get(running.urls.console.replace("https", "http"), trust_env=False)


@pytest.mark.parametrize(
    "wrong", [{"http_hosts": "https://a.example.org"}, {"http_hosts": "*"}, {"main_pages": "w=javascript:1"}]
)
def test_a_wrong_setting_says_its_form(wrong):
    with pytest.raises(SetupError, match="each must be"):
        load_settings(**wrong)
