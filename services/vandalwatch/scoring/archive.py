"""Packs a user model's network as a TorchServe model archive, under the name of its version."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import safetensors.numpy

from vandalwatch.models.bundle import Bundle
from vandalwatch.scoring.aspects import ASPECTS, FEATURES

WEIGHTS = "mlstm.safetensors"


def model_archive(bundle: Bundle) -> bytes:
    bundle.require_features(FEATURES)
    here, weights, buffer = Path(__file__).parent, io.BytesIO(), io.BytesIO()
    np.savez(weights, allow_pickle=False, **safetensors.numpy.load(bundle.files[WEIGHTS]))
    model = {"modelName": bundle.version, "modelVersion": "1.0", "handler": "handler.py"}
    files: dict[str, str | bytes] = {
        "MAR-INF/MANIFEST.json": json.dumps({"runtime": "python", "model": model}),
        "handler.py": (here / "handler.py").read_bytes(),
        "vandalwatch/__init__.py": "",
        "vandalwatch/scoring/__init__.py": "",
        "vandalwatch/scoring/network.py": (here / "network.py").read_bytes(),
        "aspects.json": json.dumps(ASPECTS),
        "weights.npz": weights.getvalue(),
    }
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()
