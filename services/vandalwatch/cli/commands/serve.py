"""`vandalwatch serve`."""

from typing import Annotated

import typer

from vandalwatch.cli.signals import Stop


def serve(
    service: Annotated[
        str, typer.Argument(help="ingestion, diffing, labeling, scoring, clustering, gateway or worker.")
    ],
    listen: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="Listen here, and not on the service's own address."),
    ] = None,
) -> None:
    """Run one service, as a pod does. It needs VANDALWATCH_DATABASE_URL."""
    stop = Stop()
    from vandalwatch.runtime.logs import configure_logs
    from vandalwatch.runtime.settings import load_settings
    from vandalwatch.targets import await_database, one_service

    settings = load_settings()
    configure_logs(settings.log_level or "info")
    try:
        with stop.interruptible():
            await_database(settings)
    except KeyboardInterrupt:
        return
    with one_service(service, settings, listen):
        stop.wait()
