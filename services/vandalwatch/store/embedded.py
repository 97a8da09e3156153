"""The embedded database: a private PostgreSQL cluster on a Unix socket, which ends when we do."""

import fcntl
import os
import pwd
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import psycopg
from psycopg.conninfo import make_conninfo

from vandalwatch.domain.errors import SetupError
from vandalwatch.store.postgres_programs import find_programs

_ROLE = "vandalwatch"
_PORT = "5432"  # It only names the socket, in a folder of our own.
_POLL_S = 0.05
_LOCK_WAIT_S = 5  # Long enough for the server of a killed process to shut down.
_START_WAIT_S = 300  # Recovery after a power cut can be slow.
# However this process ends, even by SIGKILL, the server's standard input closes and it shuts down.
_SUPERVISOR = '{ (read -r _ <&9; kill -INT $$; true) & } 9<&0; exec "$@" </dev/null'


@contextmanager
def embedded_database(data_dir: Path, programs: Path | None = None) -> Iterator[str]:
    """Starts the cluster in `data_dir`, which it makes on first use, and gives its connection string."""
    with ExitStack() as stack:
        try:
            cluster = _Cluster(stack, data_dir / "postgres", programs)
            url = cluster.start()
        except OSError as error:
            raise SetupError(f"cannot keep the embedded database in {data_dir}: {error}") from error
        yield url


class _Cluster:
    def __init__(self, stack: ExitStack, home: Path, programs: Path | None) -> None:
        self._stack, self._home = stack, home
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._owner = _unprivileged_account() if os.geteuid() == 0 else None
        # The server inherits this descriptor, and with it the lock, until it has shut down.
        opened = os.open(home, os.O_RDONLY)
        self._home_fd = fcntl.fcntl(opened, fcntl.F_DUPFD_CLOEXEC, 10)  # The shell has those below 10.
        os.close(opened)
        stack.callback(os.close, self._home_fd)
        self._lock()
        self._give_to_owner(home)
        # Root's data may lie under /root, where the owner cannot go; an open folder is reached directly.
        self._server_home = Path(f"/proc/self/fd/{self._home_fd}") if self._owner else home.resolve()
        version_file = home / "data" / "PG_VERSION"
        self._programs = find_programs(
            programs, int(version_file.read_text()) if version_file.exists() else None
        )
        self._log = home / "server.log"
        if not version_file.exists():
            self._create()

    def start(self) -> str:
        # Not under the data folder or TMPDIR: the path of a socket may have only about 100 bytes.
        sockets = Path(
            self._stack.enter_context(tempfile.TemporaryDirectory(prefix="vandalwatch-", dir="/tmp"))
        )
        self._give_to_owner(sockets)
        options = ["-D", self._server_home / "data", "-k", sockets, "-p", _PORT, "-c", "listen_addresses="]
        server = self._spawn(["/bin/sh", "-c", _SUPERVISOR, "sh", self._programs / "postgres", *options])
        self._stack.callback(server.communicate)
        url = make_conninfo(host=str(sockets), port=_PORT, user=_ROLE, dbname="postgres")
        deadline = time.monotonic() + _START_WAIT_S
        while server.poll() is None and time.monotonic() < deadline:
            with suppress(psycopg.OperationalError):
                psycopg.connect(url).close()
                return url
            time.sleep(_POLL_S)
        raise self._failure("start")

    def _lock(self) -> None:
        for _ in range(round(_LOCK_WAIT_S / _POLL_S)):
            with suppress(BlockingIOError):
                return fcntl.flock(self._home_fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
            time.sleep(_POLL_S)
        raise SetupError(
            f"another Vandalwatch is using {self._home.parent}; stop it, send it files with "
            "`vandalwatch import`, or set VANDALWATCH_DATA_DIR to another folder"
        )

    def _create(self) -> None:
        """Under another name first, so that an interrupted creation is never taken for a cluster."""
        shutil.rmtree(self._home / "new", ignore_errors=True)
        options = ["--username", _ROLE, "--auth=trust", "--encoding=UTF8", "--locale=C"]
        initdb = self._spawn([self._programs / "initdb", *options, self._server_home / "new"])
        self._stack.callback(initdb.communicate)  # It is waited for even if we are interrupted.
        if initdb.wait():
            raise self._failure("be created")
        (self._home / "new").rename(self._home / "data")

    def _spawn(self, command: list[Any]) -> "subprocess.Popen[bytes]":
        owner = self._owner
        with self._log.open("wb") as log:
            return subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                cwd="/",
                env={"PATH": os.defpath, "LC_ALL": "C"},
                pass_fds=[self._home_fd],
                start_new_session=True,  # Ctrl-C must not reach it before the services have drained.
                user=owner.pw_uid if owner else None,
                group=owner.pw_gid if owner else None,
                extra_groups=[] if owner else None,
            )

    def _give_to_owner(self, path: Path) -> None:
        if self._owner:
            os.chown(path, self._owner.pw_uid, self._owner.pw_gid)

    def _failure(self, verb: str) -> SetupError:
        last_lines = " ".join(self._log.read_text(errors="replace").splitlines()[-3:])
        return SetupError(f"the embedded database could not {verb}: {last_lines} (see {self._log})")


def _unprivileged_account() -> pwd.struct_passwd:
    """PostgreSQL refuses to run as root."""
    try:
        return pwd.getpwnam("postgres")
    except KeyError:
        return pwd.getpwnam("nobody")
