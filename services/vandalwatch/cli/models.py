"""The models in use, for the commands that mine, fit and measure. Each loads its libraries when wanted."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from vandalwatch.diffing.differ import Differ
from vandalwatch.models.bundle import EDIT_MODEL, USER_MODEL, load_bundles
from vandalwatch.runtime.settings import load_settings

if TYPE_CHECKING:
    from vandalwatch.labeling.model import EditModel
    from vandalwatch.scoring.model import UserModel
    from vandalwatch_training.users.histories import Histories


class Models:
    def __init__(self) -> None:
        self._settings = load_settings()
        self.bundles = load_bundles(self._settings.model_dir)

    @cached_property
    def differ(self) -> Differ:
        return Differ.from_settings(self._settings, self.bundles)

    @cached_property
    def edits(self) -> "EditModel":
        from vandalwatch.labeling.model import EditModel

        return EditModel(self.bundles[EDIT_MODEL])

    @cached_property
    def users(self) -> "UserModel":
        from vandalwatch.scoring.model import UserModel

        return UserModel(self.bundles[USER_MODEL])

    def histories(self, paths: Sequence[Path], patterns: Sequence[Path] | None) -> "Histories":
        from vandalwatch_training.comments import RepairComments
        from vandalwatch_training.users.histories import Histories

        return Histories(paths, self.differ, RepairComments(patterns or ()))
