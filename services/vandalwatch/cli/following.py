"""Waits for `run`'s live wikis to be reached."""

import time
from collections.abc import Collection

from vandalwatch.cli.terminal import print_note
from vandalwatch.client import Client
from vandalwatch.domain.errors import SetupError
from vandalwatch.domain.following import Source

_PAUSE_S = 0.1


def await_contact(client: Client, sources: Collection[Source]) -> None:
    """A wiki that has never been reached and fails is most likely misspelt, so that ends the command."""
    waiting = {source.address for source in sources}
    while waiting:
        for state in client.sources():
            if state.source in waiting and state.position:
                where = f" at {state.source}" if state.source != state.wiki else ""
                print_note(f"Following {state.wiki}{where}, from {state.position:%Y-%m-%d %H:%M} UTC.")
                waiting.remove(state.source)
            elif state.source in waiting and state.problem:
                raise SetupError(state.problem)
        time.sleep(_PAUSE_S)
