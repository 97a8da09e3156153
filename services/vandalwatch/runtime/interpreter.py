"""Settings of Python itself, for every process of ours."""

import atexit
import gc
import sys

# The default of 700 has the collector walk the libraries again and again as they load, and each batch of
# edits several times, though next to none of it is in a cycle.
_OBJECTS_PER_COLLECTION = 50_000
# A call changes threads a dozen times, and beside a busy thread each change would wait the default 5 ms.
_SWITCH_S = 0.0005


def tune_interpreter() -> None:
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    sys.setswitchinterval(_SWITCH_S)
    atexit.register(gc.freeze)  # Taking torch apart object by object would add a third of a second.
