"""A real MediaWiki on loopback, and people who edit it."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx2

from support.processes import eventually, free_ports, listens

HOME = Path(os.environ.get("VANDALWATCH_TEST_MEDIAWIKI", "/usr/share/mediawiki"))
AVAILABLE = bool(shutil.which("php")) and (HOME / "api.php").exists()
PASSWORD = "an invented password"
BOT_PASSWORD = "abcdefghijklmnopqrstuvw012345678"
_SETTINGS = """
$wgPingback = false; $wgRateLimits = []; $wgPasswordAttemptThrottle = []; $wgUseInstantCommons = false;
$wgPasswordDefault = 'B'; $wgAutoblockExpiry = 0;
foreach (['deleterevision', 'deletelogentry', 'suppressrevision', 'suppressionlog', 'hideuser'] as $right) {
    $wgGroupPermissions['sysop'][$right] = true;
}
$wgGrantPermissions['viewdeleted']['suppressrevision'] = true;
@include __DIR__ . '/more.php';
"""


class Person:
    def __init__(self, url, name=None):
        self._url, self._http = url, httpx2.Client(timeout=60, trust_env=False)
        if name:
            token = self.ask(meta="tokens", type="login")["tokens"]["logintoken"]
            login = self._post(action="login", lgname=name, lgpassword=PASSWORD, lgtoken=token)
            assert login["login"]["result"] == "Success"

    def ask(self, **fields):
        return self._post(action="query", **fields)["query"]

    def do(self, action, **fields):
        kind = "rollback" if action == "rollback" else "csrf"
        token = self.ask(meta="tokens", type=kind)["tokens"][f"{kind}token"]
        return self._post(action=action, token=token, **fields)[action]

    def edit(self, title, text=None, **fields):
        """Gives the new revision's id."""
        return self.do("edit", title=title, **({} if text is None else {"text": text}), **fields)["newrevid"]

    def hide(self, rev_id, parts="content|user|comment", suppress="no"):
        self.do("revisiondelete", type="revision", ids=rev_id, hide=parts, suppress=suppress)

    def _post(self, **fields):
        reply = self._http.post(self._url, data={**fields, "format": "json", "formatversion": 2}).json()
        assert "error" not in reply, reply
        return reply


class MediaWiki:
    def __init__(self, folder, port):
        self.url, self._folder = f"http://127.0.0.1:{port}/api.php", folder
        self._environment = os.environ | {"MW_CONFIG_FILE": str(folder / "LocalSettings.php")}

    def maintain(self, script, *arguments):
        command = ["php", HOME / "maintenance" / f"{script}.php", *arguments]
        return subprocess.run(command, env=self._environment, check=True, capture_output=True).stdout

    def configure(self, php):
        (self._folder / "more.php").write_text(f"<?php {php}")

    def person(self, name=None):
        if name not in (None, "Admin"):
            self.maintain("createAndPromote", "--force", name, PASSWORD)
        return Person(self.url, name)

    def bot_password(self, grants):
        """The line for VANDALWATCH_BOT_PASSWORDS."""
        self.maintain("createBotPassword", "--appid", "watch", "--grants", grants, "Admin", BOT_PASSWORD)
        return f"{self.url} Admin@watch {BOT_PASSWORD}"


@contextmanager
def mediawiki(folder, lang="en"):
    (port,) = free_ports(1)
    wiki = MediaWiki(folder, port)
    options = {"dbtype": "sqlite", "dbpath": folder, "confpath": folder, "scriptpath": "", "pass": PASSWORD}
    options |= {"server": f"http://127.0.0.1:{port}", "lang": lang, "dbname": "pellam"}
    wiki.maintain("install", *(f"--{name}={value}" for name, value in options.items()), "Pellam", "Admin")
    with (folder / "LocalSettings.php").open("a") as settings:
        settings.write(_SETTINGS)
    # Else a change of settings would take two seconds to be seen.
    command = ["php", "-d", "opcache.revalidate_freq=0", "-S", f"127.0.0.1:{port}", "-t", HOME]
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, env=wiki._environment, stdout=log, stderr=log) as server,
    ):
        try:
            eventually(lambda: listens(port))
            yield wiki
        finally:
            server.kill()
