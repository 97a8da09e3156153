"""Finds the PostgreSQL server programs of this machine."""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from vandalwatch.domain.errors import SetupError

_OLDEST_VERSION = 15
# Where Debian, Red Hat and Homebrew put a server that is not on the PATH.
_USUAL_PLACES = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
)


def find_programs(chosen: Path | None = None, version: int | None = None) -> Path:
    """The folder of the newest server, or of the major `version` that existing data needs."""
    found = {_version(folder): folder for folder in ([chosen] if chosen else _candidates())}
    usable = [each for each in found if each >= _OLDEST_VERSION and version in (None, each)]
    if not usable:
        needed = (
            f"PostgreSQL {version}, which wrote its data"
            if version
            else f"PostgreSQL {_OLDEST_VERSION} or later"
        )
        where = f"in {chosen}" if chosen else "installed"
        raise SetupError(
            f"the embedded database needs {needed}, and there is none {where}. "
            "Install it (`sudo apt-get install postgresql`), name its folder in VANDALWATCH_POSTGRES_BIN, "
            "or set VANDALWATCH_DATABASE_URL"
        )
    return found[max(usable)]


def _candidates() -> Iterator[Path]:
    yield Path(sys.prefix, "postgresql", "bin")  # Where `make setup` installs it without root.
    for pattern in _USUAL_PLACES:
        yield from Path("/").glob(pattern)
    if on_path := shutil.which("postgres"):
        yield Path(on_path).resolve().parent


def _version(folder: Path) -> int:
    """The major version of the server in the folder, or 0."""
    if not all(shutil.which(program, path=folder) for program in ("postgres", "initdb")):
        return 0
    banner = subprocess.run([folder / "postgres", "--version"], capture_output=True, text=True, check=False)
    number = re.search(r"\d+", banner.stdout)
    return int(number.group()) if number else 0
