"""Times the edit model alone, and checks that it scores an excerpt as it does the whole page.

Run it on a file with whole pages: python benchmarks/edit_model.py FILE
"""

import gc
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from vandalwatch.diffing.differ import Differ
from vandalwatch.domain.edits import Change
from vandalwatch.ingestion.batches import BATCH_EDITS
from vandalwatch.ingestion.files.source import FileSource
from vandalwatch.labeling.model import EditModel
from vandalwatch.models.bundle import EDIT_MODEL, load_bundles
from vandalwatch.runtime.settings import load_settings


def changed_lines(change: Change, old_size: int | None) -> Change:
    old, new = change.old_text.split("\n"), change.new_text.split("\n")
    shared = set(old) & set(new)
    old_text, new_text = ("\n".join(line for line in side if line not in shared) for side in (old, new))
    size_change = len(new_text.encode()) - len(old_text.encode())
    return replace(change, old_text=old_text, new_text=new_text, old_size=old_size, size_change=size_change)


def main(paths: list[Path]) -> None:
    bundles = load_bundles(load_settings().model_dir)
    differ, model = Differ(bundles), EditModel(bundles[EDIT_MODEL])
    changes = [(r.info, r.change) for r in FileSource(paths, sys.exit).revisions() if r.change]
    edits = [(info, differ.diff(change)) for info, change in changes]
    gc.freeze()  # As the services do.

    def scores(label: str, batch: int = BATCH_EDITS, explain: bool = False) -> np.ndarray:
        start = time.process_time()
        parts = (model.judge(edits[at : at + batch], explain) for at in range(0, len(edits), batch))
        result = np.array([verdict.edit_score for part in parts for verdict in part])
        if label:
            print(f"{label:<36}{(time.process_time() - start) / len(edits) * 1e3:.2f} ms of CPU an edit")
        return result

    whole = scores("In batches, from a cold start")
    scores("In batches, again")
    scores("One at a time", batch=1)
    scores("In batches, with reasons for all", explain=True)
    for label, sized in (("with", True), ("without", False)):
        edits = [(info, differ.diff(changed_lines(c, c.old_size if sized else None))) for info, c in changes]
        excerpt = scores("")
        same = np.mean((whole >= model.threshold) == (excerpt >= model.threshold))
        print(
            f"Changed lines, {label} old_size: the score moves by {np.abs(whole - excerpt).mean():.4f} "
            f"on average, and {same:.2%} of {len(edits):,} edits are flagged alike"
        )


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]])
