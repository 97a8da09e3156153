"""Has TorchServe run the network. Windows, calibration and all state stay with the scoring service."""

import io
from http import HTTPStatus

import httpx2
import numpy as np
import structlog
from numpy.typing import NDArray

from vandalwatch.domain.errors import UnavailableError
from vandalwatch.models.bundle import Bundle
from vandalwatch.runtime.metrics import Metrics
from vandalwatch.runtime.settings import Settings
from vandalwatch.scoring.model import Network, load_network
from vandalwatch.scoring.network import Answer

log = structlog.get_logger(__name__)

_TIMEOUT_S = 15  # The caller holds users' locks, which PostgreSQL takes away after 20.


class TorchServe:
    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        token = settings.torchserve_token
        self._url, self._metrics = str(settings.torchserve_url).rstrip("/"), metrics
        headers = {"Content-Type": "application/octet-stream"}
        if token:
            headers["Authorization"] = f"Bearer {token.get_secret_value()}"
        self._client = httpx2.Client(headers=headers, timeout=_TIMEOUT_S, trust_env=False)
        self._missing: set[str] = set()

    def network(self, bundle: Bundle) -> Network:
        """A promotion cannot wait for someone to register its archive. Until then, the network runs here."""
        local, version = load_network(bundle), bundle.version

        def answer(
            rows: NDArray[np.float32], histories: NDArray[np.int64], steps: NDArray[np.int64]
        ) -> Answer:
            request = io.BytesIO()
            np.savez(request, rows=rows, histories=histories, steps=steps)
            return self._ask(version, request.getvalue()) or local.answer(rows, histories, steps)

        return answer

    def _ask(self, version: str, request: bytes) -> Answer | None:
        try:
            response = self._client.post(f"{self._url}/predictions/{version}", content=request)
        except httpx2.HTTPError as error:
            raise UnavailableError(f"TorchServe at {self._url} is not available ({error})") from error
        if response.status_code == HTTPStatus.NOT_FOUND:
            self._metrics.torchserve_misses.inc()
            if version not in self._missing:
                self._missing.add(version)
                log.warning("TorchServe lacks the model, so it runs in this process", model=version)
            return None
        if response.status_code != HTTPStatus.OK:
            said = " ".join(response.text[:300].split())
            raise UnavailableError(f"TorchServe at {self._url} answers {response.status_code}: {said}")
        with np.load(io.BytesIO(response.content)) as arrays:
            return Answer(**arrays)
