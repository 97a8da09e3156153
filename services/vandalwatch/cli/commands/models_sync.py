"""`vandalwatch models sync`."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from vandalwatch.cli.connecting import connected
from vandalwatch.cli.signals import Stop
from vandalwatch.cli.terminal import print_note
from vandalwatch.domain.errors import UnavailableError

_PAUSE_S = 2


def sync(
    store: Annotated[Path, typer.Option(exists=True, file_okay=False, help="TorchServe's model store.")],
    management: Annotated[
        str, typer.Option(metavar="URL", help="TorchServe's management address.")
    ] = "http://127.0.0.1:8081",
) -> None:
    """Keep a TorchServe on this machine serving the user models that are in use, until it is stopped."""
    stop = Stop()
    from vandalwatch.models.bundle import USER_MODEL, Bundle
    from vandalwatch.scoring.archive import model_archive
    from vandalwatch.scoring.torchserve_store import TorchServeStore

    torchserve, problem = TorchServeStore(management, store), ""
    with connected() as client, suppress(KeyboardInterrupt), stop.interruptible():

        def archive_of(version: str) -> bytes:
            return model_archive(Bundle.unpack(client.export_model(version), version))

        while True:
            try:
                wanted = {each.version for each in client.models() if each.in_use and each.name == USER_MODEL}
                for deed, version in torchserve.align(wanted, archive_of):
                    print_note(f"{deed.title()} {version}.")
                problem = ""
            except UnavailableError as error:
                if problem != str(error):
                    print_note(f"Trying again: {error}")
                problem = str(error)
            time.sleep(_PAUSE_S)
