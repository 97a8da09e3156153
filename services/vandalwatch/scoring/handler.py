"""What TorchServe runs. It keeps no state: each request brings whole windows.

This file goes into the archive with `network.py`, and needs only torch and NumPy.
"""

import io
import json
from pathlib import Path
from typing import Any

import numpy as np
import torch

from vandalwatch.scoring.network import MLstm


class Handler:
    def initialize(self, context: Any) -> None:
        folder = Path(context.system_properties["model_dir"])
        torch.set_num_threads(1)
        self._network = MLstm(json.loads((folder / "aspects.json").read_text())).eval()
        with np.load(folder / "weights.npz") as weights:
            self._network.load_state_dict({name: torch.from_numpy(each) for name, each in weights.items()})

    def handle(self, requests: list[dict[str, bytes]], context: Any) -> list[bytes]:
        answers = []
        for request in requests:
            buffer = io.BytesIO()
            with np.load(io.BytesIO(request["body"])) as arrays:
                np.savez(buffer, **self._network.answer(**arrays)._asdict())
            answers.append(buffer.getvalue())
        return answers
