"""A network on its way to a bundle. Training measures it through the code that will serve it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import safetensors.torch

from vandalwatch.models.bundle import USER_MODEL, Bundle, Manifest
from vandalwatch.scoring.archive import WEIGHTS
from vandalwatch.scoring.aspects import FEATURES
from vandalwatch.scoring.edit_scores import EditWeights
from vandalwatch.scoring.model import UserModel
from vandalwatch.scoring.network import MLstm

_UNFITTED = {"offset": 0.0, "slope": 1.0, "threshold": 1.0, "balanced_threshold": 0.5}
_NO_EDIT_WEIGHTS = EditWeights(0, 0)


@dataclass(frozen=True)
class Draft:
    network: MLstm
    parameters: Mapping[str, float]

    def with_edit_weights(self, weights: EditWeights) -> Self:
        own = {"edit_offset": weights.offset, "edit_slope": weights.slope}
        return replace(self, parameters={**self.parameters, **own})

    def bundle(self, data: list[str], terms: str, metrics: dict[str, float]) -> Bundle:
        manifest = Manifest(
            name=USER_MODEL,
            features=FEATURES,
            data=data,
            terms=terms,
            parameters={**_UNFITTED, **self.parameters},
            metrics=metrics,
        )
        return Bundle.pack(manifest, {WEIGHTS: safetensors.torch.save(self.network.state_dict())})

    def model(self, weights: EditWeights = _NO_EDIT_WEIGHTS) -> UserModel:
        return UserModel(self.with_edit_weights(weights).bundle([], "", {}))
