"""A model bundle: a zip of weight files and a JSON manifest. Loading one never runs code."""

import hashlib
import io
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, FiniteFloat

from vandalwatch.domain.errors import SetupError

SHIPPED = Path(__file__).parent / "shipped"
# The names of the models. A tagger's is the prefix and then its language.
EDIT_MODEL, USER_MODEL, TAGGER_PREFIX = "edits", "users", "tagger-"
WIKI_MODELS = EDIT_MODEL, USER_MODEL  # Those that a wiki may have its own of.
MAX_BUNDLE_BYTES = 48 * 2**20  # It fits one request.

_MANIFEST = "manifest.json"
_MAX_UNPACKED_BYTES = 256 * 2**20


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True)

    format: Literal[1] = 1
    name: str
    features: str  # Names the feature code that the weights were fitted to.
    data: list[str]
    terms: str
    parameters: dict[str, FiniteFloat] = {}
    metrics: dict[str, FiniteFloat] = {}
    # A model of one wiki learnt from nothing later than this, so later edits can judge it.
    wiki: str | None = None
    trained_until: AwareDatetime | None = None

    def seen_of(self, wiki: str) -> datetime | None:
        return self.trained_until if wiki == self.wiki else None


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    files: Mapping[str, bytes]
    archive: bytes

    @cached_property
    def version(self) -> str:
        return f"{self.manifest.name}-{hashlib.sha256(self.archive).hexdigest()[:10]}"

    @classmethod
    def pack(cls, manifest: Manifest, files: Mapping[str, bytes]) -> Self:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            described = manifest.model_dump_json(indent=2, exclude_none=True).encode()
            for name, data in {_MANIFEST: described, **files}.items():
                # A bare ZipInfo has a fixed date, so the same weights give the same version.
                archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
        return cls(manifest, files, buffer.getvalue())

    @classmethod
    def unpack(cls, data: bytes, origin: str) -> Self:
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                if sum(entry.file_size for entry in archive.infolist()) > _MAX_UNPACKED_BYTES:
                    raise SetupError(f"{origin} unpacks to more than {_MAX_UNPACKED_BYTES >> 20} MiB")
                files = {name: archive.read(name) for name in archive.namelist()}
            return cls(Manifest.model_validate_json(files.pop(_MANIFEST)), files, data)
        except SetupError:
            raise
        except Exception as error:  # A wrong byte can bring out nearly any error of the zip module.
            raise SetupError(f"{origin} is damaged, or not a model bundle of this release") from error

    def of_wiki(self, wiki: str, trained_until: datetime) -> Self:
        manifest = self.manifest.model_copy(update={"wiki": wiki, "trained_until": trained_until})
        return self.pack(manifest, self.files)

    @contextmanager
    def loading(self) -> Iterator[None]:
        """For the libraries that read the weights, each of which has errors of its own."""
        try:
            yield
        except SetupError:
            raise
        except Exception as error:
            raise SetupError(f"the model {self.version} is damaged: train it again") from error

    def require_features(self, features: str) -> None:
        if self.manifest.features != features:
            raise SetupError(
                f"the model {self.version} was fitted to the features {self.manifest.features}, "
                f"but this release computes {features}: train it again"
            )


def load_bundles(*directories: Path | None) -> dict[str, Bundle]:
    """The shipped bundles by name, each replaced by its namesake in the last directory that has one."""
    paths = sorted(SHIPPED.glob("*.zip"))
    for directory in filter(None, directories):
        own = sorted(directory.glob("*.zip"))
        if not own:
            raise SetupError(f"{directory} holds no model bundle (*.zip)")
        paths += own
    bundles = (Bundle.unpack(path.read_bytes(), str(path)) for path in paths)
    return {bundle.manifest.name: bundle for bundle in bundles}
