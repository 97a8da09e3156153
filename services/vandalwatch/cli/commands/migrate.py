"""`vandalwatch migrate`."""

from dataclasses import asdict

from vandalwatch.cli import options
from vandalwatch.cli.terminal import inert, print_json


def migrate(as_json: options.Json = False) -> None:
    """Bring the database to this release's schema and models (or those in VANDALWATCH_MODEL_DIR)."""
    from vandalwatch.runtime.logs import configure_logs
    from vandalwatch.runtime.settings import load_settings
    from vandalwatch.targets import await_database, bring_up_to_date, open_database

    settings = load_settings()
    configure_logs(settings.log_level or "warning")
    await_database(settings)
    with open_database(settings) as database:
        upkeep = bring_up_to_date(database, settings)
    if as_json:
        print_json([asdict(upkeep)])
        return
    for name in upkeep.migrations:
        print(f"Applied the migration {name}.")
    for version in upkeep.models:
        print(f"Installed the model {inert(version)}.")
    print("The database is up to date.")
