"""A stand-in for Wikimedia on loopback: its list of wikis, their Action APIs, and EventStreams."""

import json
import threading
import time
from bisect import bisect_left
from collections import deque
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

PAGE_CHANGES = "mediawiki.page_change.v1"
RECENT_CHANGES = "mediawiki.recentchange"
VISIBILITY = "mediawiki.revision-visibility-change"
TOPICS = [
    f"{site}.{name}" for site in ("eqiad", "codfw") for name in (PAGE_CHANGES, RECENT_CHANGES, VISIBILITY)
]
REPLY_BYTES = 8 * 2**20


def iso(when):
    return f"{when.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


class Answer(NamedTuple):
    status: int
    body: str = ""
    headers: tuple = ()


class Cut(NamedTuple):
    """A connection that breaks after so many bytes, and then says `last` or stays silent."""

    size: int
    last: bytes = b""
    hang: bool = False


class Request(NamedTuple):
    host: str
    fields: dict
    headers: dict
    at: float


class Wiki:
    def __init__(self, name, host, lang):
        self.name, self.host, self.lang = name, host, lang
        self.revisions, self.log = {}, []
        self.changes = [{"timestamp": "1999-01-01T00:00:00Z"}]  # Recent changes reach far back.
        self.unreadable, self.fatal = set(), set()
        self.script = deque()  # What the next requests get in place of their answers.
        self.outage = None
        self.clock = lambda: datetime.now(UTC)

    def save(self, edit):
        self.revisions[edit.rev_id] = edit
        row = {
            "title": edit.title,
            "ns": edit.namespace or 0,
            "pageid": edit.page_id,
            "old_revid": edit.parent_id or 0,
        }
        self.changes.append(self._row(edit) | row | {"newlen": len(edit.new_text or "")})

    def answer(self, fields):
        if self.outage or self.script:
            return self.outage or self.script.popleft()
        reply = {"curtimestamp": iso(self.clock()), "query": {}}
        if "siteinfo" in fields.get("meta", ""):
            general = {"wikiid": self.name, "lang": self.lang, "time": iso(self.clock())}
            reply["query"] = {"general": general, "userinfo": {"rights": ["read"]}}
        elif "revids" in fields:
            return self._revisions(fields, reply)
        elif fields["list"] == "users":
            names = fields["ususers"].split("|")
            reply["query"]["users"] = [{"userid": 1, "name": n} for n in names]
        else:
            self._lists(fields, reply)
        return Answer(200, json.dumps(reply))

    def _row(self, edit):
        row = {"revid": edit.rev_id, "parentid": edit.parent_id or 0, "timestamp": iso(edit.timestamp)}
        return row | {"user": edit.user, "comment": edit.comment}

    def _revisions(self, fields, reply):
        wanted = sorted(map(int, fields["revids"].split("|")))
        if len(wanted) > 50:
            return Answer(200, json.dumps({"error": {"code": "toomanyvalues"}}))
        if self.fatal.intersection(wanted):
            return Answer(500, "Fatal error")
        rows, size = [], 0
        for rev_id in wanted:
            if (
                rev_id in self.revisions
                and rev_id not in self.unreadable
                and rev_id >= int(fields.get("rvcontinue", 0))
            ):
                edit = self.revisions[rev_id]
                text = edit.new_text if "content" in fields["rvprop"] else None
                if (size := size + len(text or "")) > REPLY_BYTES:
                    reply["continue"] = {"rvcontinue": str(rev_id), "continue": "||"}
                    break
                slot = {"content": text, "texthidden": edit.new_text is None}
                page = {"title": edit.title, "ns": edit.namespace or 0, "pageid": edit.page_id}
                rows.append(page | {"revisions": [self._row(edit) | {"slots": {"main": slot}}]})
        reply["query"]["pages"] = rows
        return Answer(200, json.dumps(reply))

    def _lists(self, fields, reply):
        through = fields.get("continue", "").partition("||")[2].split("|")
        more, done = {}, []
        for name, prefix, rows in (("recentchanges", "rc", self.changes), ("logevents", "le", self.log)):
            if name in fields["list"] and name not in through:
                start = bisect_left(rows, fields.get(f"{prefix}start", ""), key=lambda row: row["timestamp"])
                start = int(fields.get(f"{prefix}continue", f"|{start}").partition("|")[2])
                end = start + int(fields[f"{prefix}limit"])
                reply["query"][name] = rows[start:end]
                if end < len(rows):
                    digits = "".join(filter(str.isdigit, rows[end]["timestamp"]))
                    more[f"{prefix}continue"] = f"{digits}|{end}"
                    continue
            done.append(name)
        if more:
            reply["continue"] = more | {"continue": f"-||{'|'.join(done)}"}


class Wikimedia:
    def __init__(self):
        self.wikis, self.requests, self.events = {}, [], []
        self.script = deque()  # An `Answer` or a `Cut` for each of the next connections.
        self.closed = threading.Event()
        self.url = None

    @property
    def settings(self):
        return {
            "stream_url": f"{self.url}/stream/v2/stream",
            "wikimedia_api": f"{self.url}/meta/w/api.php",
            "contact": "tests@example.org",
            "requests_per_minute": 600_000,
        }

    def wiki(self, name, host=None, lang="en"):
        self.wikis[host or name] = Wiki(name, host or name, lang)
        return self.wikis[host or name]

    def api(self, wiki):
        return f"{self.url}/{wiki.host}/w/api.php"

    def asked(self, host):
        return [request for request in self.requests if request.host == host]

    def publish(self, stream, event, at=None, site="eqiad"):
        meta = {"domain": "wiki.invalid", "stream": stream, "topic": f"{site}.{stream}", "partition": 0}
        data = json.dumps(event | {"meta": meta | event.get("meta", {})}, ensure_ascii=False)
        self.events.append((meta["topic"], int((at or time.time()) * 1000), data))

    def announce(self, wiki, edit, kind=None, revision=(), groups=(), **how):
        wiki.save(edit)
        editor = {"user_text": edit.user, "user_id": 7, "groups": ["*", *groups], "edit_count": 3}
        fields = {"rev_id": edit.rev_id, "rev_dt": iso(edit.timestamp), "rev_parent_id": edit.parent_id}
        fields |= {"rev_size": len(edit.new_text or ""), "comment": edit.comment, "editor": editor}
        event = {
            "wiki_id": wiki.name,
            "page_change_kind": kind or ("edit" if edit.parent_id else "create"),
            "dt": iso(edit.timestamp),
            "page": {
                "page_id": edit.page_id,
                "page_title": edit.title.replace(" ", "_"),
                "namespace_id": edit.namespace or 0,
            },
            "performer": editor,
            "revision": fields | dict(revision),
        }
        self.publish(PAGE_CHANGES, event, **how)

    def log(self, wiki, log_type, action, when, title, params, **how):
        """In the wiki's API and in the stream."""
        number = len(wiki.log) + 1
        entry = {"type": log_type, "action": action, "logid": number, "title": title, "params": params}
        wiki.log.append(entry | {"timestamp": iso(when)})
        entry = {
            "log_type": log_type,
            "log_action": action,
            "log_id": number,
            "title": title,
            "log_params": params,
        }
        event = entry | {"type": "log", "wiki": wiki.name, "timestamp": int(when.timestamp())}
        self.publish(RECENT_CHANGES, event, **how)

    def directory(self):
        sites = [{"url": f"{self.url}/{wiki.host}", "dbname": wiki.name} for wiki in self.wikis.values()]
        private = {"url": f"{self.url}/office", "dbname": "officewiki", "private": True}
        matrix = {"count": len(sites) + 1, "0": {"site": sites[1:]}, "specials": [*sites[:1], private]}
        return Answer(200, json.dumps({"sitematrix": matrix}))

    def stream(self, request):
        """As Kafka does, each topic goes on from its first event of the time that is asked for."""
        since = datetime.fromisoformat(request.fields["since"]).timestamp() * 1000
        named = json.loads(request.headers.get("Last-Event-ID", "[]"))
        starts = dict.fromkeys(TOPICS, since) | {each["topic"]: each["timestamp"] for each in named}
        live_end, too_old = len(self.events), (time.time() - 7 * 86_400) * 1000
        sent, number = {}, 0
        yield b":ok\n\n"
        while not self.closed.is_set():
            if number == len(self.events):
                time.sleep(0.02)
                yield b""
                continue
            topic, at, data = self.events[number]
            number += 1
            if number > live_end or topic in sent or at >= starts[topic] >= too_old:
                sent[topic] = {"timestamp": at + 1}
                ids = [{"topic": each, "partition": 0, **sent.get(each, {"offset": -1})} for each in TOPICS]
                yield f"event: message\nid: {json.dumps(ids)}\ndata: {data}\n\n".encode()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        state, url = self.server.wikimedia, urlsplit(self.path)
        request = Request(url.path.split("/")[1], dict(parse_qsl(url.query)), self.headers, time.monotonic())
        state.requests.append(request)
        with suppress(ConnectionError):
            if request.host == "stream":
                self._stream(state, request, state.script.popleft() if state.script else Cut(2**62))
            elif request.host == "meta":
                self._send(state.directory())
            else:
                self._send(state.wikis[request.host].answer(request.fields))

    def _send(self, answer):
        self.send_response(answer.status)
        for header in answer.headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(answer.body.encode())

    def _stream(self, state, request, plan):
        if isinstance(plan, Answer):
            self._send(plan)
            return
        self._send(Answer(200, headers=[("Content-Type", "text/event-stream; charset=utf-8")]))
        left = plan.size
        for chunk in state.stream(request) if left else ():
            self.wfile.write(chunk[:left])
            if (left := left - len(chunk)) <= 0:
                break
        self.wfile.write(plan.last)
        if plan.hang:
            state.closed.wait()

    def log_message(self, *_):
        pass


@contextmanager
def wikimedia(address=("127.0.0.1", 0)):
    with ThreadingHTTPServer(address, _Handler) as server:
        state = server.wikimedia = Wikimedia()
        state.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield state
        finally:
            state.closed.set()
            server.shutdown()
