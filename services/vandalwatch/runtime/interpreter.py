"""How our processes collect garbage, and share the interpreter and the cores."""

import atexit
import gc
import os
import sys

# The default of 700 has the collector walk the libraries again and again as they load, and each batch of
# edits several times, though next to none of it is in a cycle.
_OBJECTS_PER_COLLECTION = 50_000
_OBJECTS_WHILE_SERVING = 3000, 3  # Calls wait for a collection, which then takes a millisecond or two.
# A call changes threads a dozen times, and beside a busy thread each change would wait the default 5 ms.
_SWITCH_S = 0.0005
_BULK_NICENESS = 10  # Live work gets nine tenths of a core that both want.


def tune_interpreter() -> None:
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    sys.setswitchinterval(_SWITCH_S)
    atexit.register(gc.freeze)  # Taking torch apart object by object would add a third of a second.


def tune_for_serving() -> None:
    """Once all is loaded."""
    gc.freeze()  # Else each full collection walks the libraries' million objects.
    gc.set_threshold(*_OBJECTS_WHILE_SERVING)


def yield_to_live_edits() -> None:
    """For a process of bulk work: a call on the same machine then gets a core at once."""
    os.nice(_BULK_NICENESS)
