"""`vandalwatch evaluate edits`."""

from vandalwatch.cli import options
from vandalwatch.cli.terminal import print_figures


def edits(files: options.Files, as_json: options.Json = False) -> None:
    """Measure the edit score, on labelled JSONL or on the repairs found in exports."""
    from vandalwatch.diffing.differ import Differ
    from vandalwatch.labeling.model import EditModel
    from vandalwatch.models.bundle import EDIT_MODEL, load_bundles
    from vandalwatch.runtime.settings import load_settings
    from vandalwatch_training.edits import evaluate_edits

    bundles = load_bundles(load_settings().model_dir)
    model = EditModel(bundles[EDIT_MODEL])
    print_figures({"model": model.version, **evaluate_edits(files, Differ(bundles), model)}, as_json)
