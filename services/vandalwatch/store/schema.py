"""Brings a database to this release's schema, by the numbered files in `migrations/`."""

from pathlib import Path

from vandalwatch.domain.errors import SetupError
from vandalwatch.store.database import Transaction

MIGRATIONS = Path(__file__).parent / "migrations"


def migrate(transaction: Transaction) -> list[str]:
    """Applies what is pending and names it. Any number of processes may call this at once."""
    transaction.connection.execute("set local statement_timeout = 0")
    transaction.lock("schema")
    transaction.run("schema.create_history")
    applied = {row["version"] for row in transaction.rows("schema.applied")}
    files = {int(path.name.partition("_")[0]): path for path in MIGRATIONS.glob("*.sql")}
    if applied - files.keys():
        raise SetupError(
            f"the database has schema {max(applied)}, from a later release; this one knows {max(files)}"
        )
    pending = sorted(files.keys() - applied)
    for version in pending:
        transaction.connection.execute(files[version].read_text("utf-8"))
        transaction.run("schema.record", version=version)
    return [files[version].stem for version in pending]
