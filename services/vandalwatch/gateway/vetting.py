"""Lets in only a bundle that this release can score with."""

import os
import subprocess
import sys
import threading

from vandalwatch.domain.errors import InvalidInputError, SetupError, UnavailableError
from vandalwatch.models.bundle import MAX_BUNDLE_BYTES, WIKI_MODELS, Bundle

_TIMEOUT_S = 50


class Vetting:
    def __init__(self) -> None:
        self._one_at_a_time = threading.Lock()  # Each probe loads torch.

    def vetted(self, archive: bytes) -> Bundle:
        if len(archive) > MAX_BUNDLE_BYTES:
            raise InvalidInputError(f"the bundle is larger than the limit of {MAX_BUNDLE_BYTES >> 20} MiB")
        with self._one_at_a_time:
            try:
                bundle = Bundle.unpack(archive, "the file")
            except SetupError as error:
                raise InvalidInputError(str(error)) from error
            if bundle.manifest.name not in WIKI_MODELS:
                raise InvalidInputError(
                    "a wiki has only models of edits and users; taggers go in VANDALWATCH_MODEL_DIR"
                )
            command = [sys.executable, "-P", "-m", "vandalwatch.probe"]
            try:
                probe = subprocess.run(command, input=archive, capture_output=True, timeout=_TIMEOUT_S)
            except subprocess.TimeoutExpired as error:
                raise UnavailableError(f"the bundle scored nothing within {_TIMEOUT_S} seconds") from error
        if probe.returncode == os.EX_DATAERR:
            raise InvalidInputError(probe.stdout.decode(errors="replace").strip().rpartition("\n")[2][:500])
        if probe.returncode:
            raise InvalidInputError(
                f"the model {bundle.version} is damaged: it crashes the process that loads it"
            )
        return bundle
