"""Imports the earlier part of a wiki's history, lets Celery retrain, and judges the result on the rest.

python benchmarks/retraining.py EXPORT [--share 0.7 | --edits 100000]

The later part is labelled as `vandalwatch evaluate edits` does it, and the platform never sees it.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import psutil

from vandalwatch.client import Client, Edit, UnavailableError
from vandalwatch.diffing.differ import Differ
from vandalwatch.ingestion.batches import batches
from vandalwatch.ingestion.files.source import FileSource
from vandalwatch.labeling.model import EditModel
from vandalwatch.models.bundle import EDIT_MODEL, Bundle, load_bundles
from vandalwatch_training.comments import RepairComments
from vandalwatch_training.edit_corpus import BASE_RATE, refuse
from vandalwatch_training.repairs import Fate, Miner
from vandalwatch_training.wiki.trials import Cases, resampled_pr_aucs

ADDRESS = f"127.0.0.1:{20_000 + os.getpid() % 1000}"


def answer_ms(client, wiki):
    texts = {"old_text": "The bridge is of stone.", "new_text": "The bridge is of stone and iron."}
    edit = Edit(wiki=wiki, rev_id=1, title="Bridge", user="Ann", timestamp=datetime.now(UTC), **texts)
    started = time.perf_counter()
    client.score_edits([edit])
    return 1000 * (time.perf_counter() - started)


def answer_times(times):
    return {"median": statistics.median(times), "p99": float(np.quantile(times, 0.99))}


def idle_times(client, wiki):
    return answer_times([time.sleep(0.05) or answer_ms(client, wiki) for _ in range(200)])


def retrain(client, platform, revisions):
    """The job, the answer times around it, and its peak memory."""
    wiki, position = revisions[0].info.wiki, 0
    for batch in batches(revisions):
        client.import_revisions("earlier", position, batch)
        position += len(batch)
    while not client.finish_import("earlier", [wiki]).totals:
        pass
    before, during, peak, job = idle_times(client, wiki), [], 0, client.retrain(wiki)
    while not (job := client.job(job.id)).ended:
        during.append(answer_ms(client, wiki))
        for child in psutil.Process(platform.pid).children():
            with suppress(psutil.Error):
                peak = max(peak, child.memory_info().rss)
        time.sleep(0.05)
    times = {"before": before, "during": answer_times(during), "after": idle_times(client, wiki)}
    return job, {"answer_ms": times, "peak_gb": peak / 1e9}


def judge(revisions, cut, bundles):
    miner = Miner.of_revisions(revisions, Differ(load_bundles()), RepairComments())
    found = (*miner.vandalism, *miner.standing_cases(lambda info: info.timestamp >= cut))
    later = [case for case in found if case.info.timestamp >= cut and case.fate is not Fate.DOUBTFUL]
    cases = Cases(
        since=cut,
        labels=np.array([case.vandalism for case in later]),
        authors=[case.info.user or f"#{case.info.rev_id}" for case in later],
        base_rate=BASE_RATE,
    )
    models, edits = [*map(EditModel, bundles.values())], [(case.info, case.diff) for case in later]
    scores = [np.array([score for score, _ in model.scores(edits)]) for model in models]
    areas = resampled_pr_aucs(cases, scores)

    def interval(column):
        return [round(each, 3) for each in (column[0], *np.nanquantile(column[1:], [0.025, 0.975]))]

    return {"edits": len(later), "vandalism": int(cases.labels.sum())} | {
        name: {
            "pr_auc": interval(areas[:, i]),
            "gain": interval(areas[:, i] - areas[:, 0]),
            "gap_closed": interval((areas[:, i] - areas[:, 0]) / (1 - areas[:, 0])),
            "caught": float(np.mean(scores[i][cases.labels] >= models[i].threshold)),
            "false_alerts": float(np.mean(scores[i][~cases.labels] >= models[i].threshold)),
        }
        for i, name in enumerate(bundles)
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("export", type=Path)
    parser.add_argument("--share", type=float, default=0.7, help="the share of the edits to import")
    parser.add_argument("--edits", type=int, help="or their number")
    arguments = parser.parse_args()
    revisions = list(FileSource([arguments.export], refuse).revisions())
    times = sorted(revision.info.timestamp for revision in revisions)
    cut = times[arguments.edits or int(arguments.share * len(times))]
    earlier = [revision for revision in revisions if revision.info.timestamp < cut]
    with tempfile.TemporaryDirectory() as folder:
        settings = {"DATA_DIR": folder, "GATEWAY_ADDRESS": ADDRESS, "METRICS_PORT": "0"}
        environment = os.environ | {f"VANDALWATCH_{name}": value for name, value in settings.items()}
        with subprocess.Popen([sys.executable, "-m", "vandalwatch", "run"], env=environment) as platform:
            try:
                while platform.poll() is None:
                    with suppress(UnavailableError), Client(ADDRESS) as client:
                        client.models()
                        break
                    time.sleep(0.5)
                with Client(ADDRESS) as client:
                    job, costs = retrain(client, platform, earlier)
                    outcome = next(each for each in job.outcomes if each.name == EDIT_MODEL)
                    versions = {"shipped": outcome.current, "candidate": outcome.candidate}
                    bundles = {k: Bundle.unpack(client.export_model(v), v) for k, v in versions.items() if v}
            finally:
                platform.terminate()
    report = {
        "imported": len(earlier),
        "cut": cut,
        "seconds": (job.finished_at - job.started_at).total_seconds(),
        **costs,
        "outcomes": [*map(asdict, job.outcomes)],
        "later": judge(revisions, cut, bundles),
    }
    print(json.dumps(report, default=str))


if __name__ == "__main__":
    main()
