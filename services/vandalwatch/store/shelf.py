"""The models that a service has loaded, by the wikis' choices in the registry."""

from collections.abc import Callable, Iterable
from copy import copy
from typing import Generic, Protocol, TypeVar

from vandalwatch.models.bundle import Bundle
from vandalwatch.store import models
from vandalwatch.store.database import Transaction


class Model(Protocol):
    threshold: float


M = TypeVar("M", bound=Model)


class Shelf(Generic[M]):
    def __init__(self, name: str, load: Callable[[Bundle], M]) -> None:
        self._name, self._load, self._loaded = name, load, dict[str, M]()

    def in_use(self, transaction: Transaction, wikis: Iterable[str] | None = None) -> dict[str, M]:
        """Each wiki's model, at the threshold of its goal. Asking for all drops the models that none uses."""
        choices, loaded, result = models.choices(transaction, self._name, wikis), self._loaded, {}
        for wiki, (version, threshold) in choices.items():
            if version not in loaded:
                loaded[version] = self._load(models.load(transaction, version))
            result[wiki] = loaded[version]
            if threshold is not None:
                result[wiki] = copy(loaded[version])
                result[wiki].threshold = threshold
        if wikis is None:
            self._loaded = {version: loaded[version] for version, _ in choices.values()}
        return result
