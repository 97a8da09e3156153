"""A model bundle: a zip of weight files and a JSON manifest. Loading one never runs code."""

import hashlib
import io
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from vandalwatch.domain.errors import SetupError

SHIPPED = Path(__file__).parent / "shipped"
# The names of the models. A tagger's is the prefix and then its language.
EDIT_MODEL, USER_MODEL, TAGGER_PREFIX = "edits", "users", "tagger-"

_MANIFEST = "manifest.json"


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True)

    format: Literal[1] = 1
    name: str
    features: str  # Names the feature code that the weights were fitted to.
    data: list[str]
    terms: str
    parameters: dict[str, float] = {}
    metrics: dict[str, float] = {}


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    files: Mapping[str, bytes]
    archive: bytes

    @property
    def version(self) -> str:
        return f"{self.manifest.name}-{hashlib.sha256(self.archive).hexdigest()[:10]}"

    @classmethod
    def pack(cls, manifest: Manifest, files: Mapping[str, bytes]) -> Self:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, data in {_MANIFEST: manifest.model_dump_json(indent=2).encode(), **files}.items():
                # A bare ZipInfo has a fixed date, so the same weights give the same version.
                archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
        return cls(manifest, files, buffer.getvalue())

    @classmethod
    def unpack(cls, data: bytes, origin: str) -> Self:
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                files = {name: archive.read(name) for name in archive.namelist()}
            return cls(Manifest.model_validate_json(files.pop(_MANIFEST)), files, data)
        except (zipfile.BadZipFile, zlib.error, KeyError, ValidationError) as error:
            raise SetupError(f"{origin} is damaged, or not a model bundle of this release") from error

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
