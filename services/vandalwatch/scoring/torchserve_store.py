"""Keeps a TorchServe on this machine serving the user models that are in use, and no others."""

from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

import httpx2

from vandalwatch.domain.errors import UnavailableError

_TIMEOUT_S = 180  # Registering waits for a Python process to load torch.
_ALL = 10_000


class TorchServeStore:
    def __init__(self, management_url: str, folder: Path) -> None:
        self._url, self._folder = management_url.rstrip("/"), folder
        self._client = httpx2.Client(timeout=_TIMEOUT_S, trust_env=False)

    def align(self, wanted: Collection[str], archive_of: Callable[[str], bytes]) -> Iterator[tuple[str, str]]:
        """Yields what it does, and to which version."""
        served = {each["modelName"] for each in self._ask("GET", "", limit=_ALL)["models"]}
        for version in sorted(served.difference(wanted)):
            if version.startswith("users-"):  # The operator's other models are not ours to stop.
                self._ask("DELETE", f"/{version}")
                (self._folder / f"{version}.mar").unlink(missing_ok=True)
                yield "unregistered", version
        for version in sorted(set(wanted) - served):
            (self._folder / f"{version}.mar").write_bytes(archive_of(version))
            self._ask("POST", "", url=f"{version}.mar", initial_workers=1, synchronous="true")
            yield "registered", version

    def _ask(self, method: str, path: str, **query: Any) -> Any:
        try:
            response = self._client.request(method, f"{self._url}/models{path}", params=query)
            return response.raise_for_status().json()
        except httpx2.HTTPStatusError as error:
            said = " ".join(error.response.text[:300].split())
            raise UnavailableError(f"TorchServe at {self._url} refuses: {said}") from error
        except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
            raise UnavailableError(f"TorchServe at {self._url} is not available ({error})") from error
