"""Imports the earlier part of a wiki's history, lets Celery retrain, and judges the result on the rest.

python benchmarks/retraining.py EXPORT... [--share 0.7 | --edits 100000]

The later part is labelled as `vandalwatch evaluate` does it, and the platform never sees it.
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
from vandalwatch.models.bundle import Bundle, load_bundles
from vandalwatch_training.comments import RepairComments
from vandalwatch_training.edit_corpus import BASE_RATE, refuse
from vandalwatch_training.repairs import Fate, Miner
from vandalwatch_training.users.histories import Histories
from vandalwatch_training.users.umd import FIRST_EDITS
from vandalwatch_training.wiki.trials import Cases, Trial, resampled_pr_aucs
from vandalwatch_training.wiki.user_learner import account_trials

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


def edit_trials(revisions, cut, bundles):
    miner = Miner.of_revisions(revisions, Differ(load_bundles()), RepairComments())
    found = (*miner.vandalism, *miner.standing_cases(lambda info: info.timestamp >= cut))
    later = [case for case in found if case.info.timestamp >= cut and case.fate is not Fate.DOUBTFUL]
    cases = Cases(
        since=cut,
        labels=np.array([case.vandalism for case in later]),
        authors=[case.info.user or f"#{case.info.rev_id}" for case in later],
        base_rate=BASE_RATE,
    )
    for model in map(EditModel, bundles):
        scores = np.array([score for score, _ in model.scores([(case.info, case.diff) for case in later])])
        yield Trial(cases=cases, scores=scores, alert_scores=scores, threshold=model.threshold)


def user_trials(exports, cut, bundles, edit_model):
    histories = Histories(exports, Differ(load_bundles()), RepairComments())
    accounts = histories.accounts(EditModel(edit_model), FIRST_EDITS)
    later = [each for each in accounts if each.events[0].timestamp >= cut and (each.vandal or each.good)]
    return account_trials(later, bundles, cut)


def figures(trials):
    """Each has its 95% interval, from paired resamples of authors."""
    labels = trials[0].cases.labels
    areas = resampled_pr_aucs(trials[0].cases, [trial.scores for trial in trials])

    def interval(column):
        return [round(each, 3) for each in (column[0], *np.nanquantile(column[1:], [0.025, 0.975]))]

    return {"cases": len(labels), "vandalism": int(labels.sum())} | {
        name: {
            "pr_auc": interval(own),
            "gain": interval(own - areas[:, 0]),
            "gap_closed": interval((own - areas[:, 0]) / (1 - areas[:, 0])),
            "caught": round(trial.alerts().recall, 3),
            "false_alerts": round(trial.alerts().false_alert_rate, 4),
        }
        for name, trial, own in zip(("shipped", "candidate"), trials, areas.T, strict=False)
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exports", type=Path, nargs="+", help="of one wiki")
    parser.add_argument("--share", type=float, default=0.7, help="the share of the edits to import")
    parser.add_argument("--edits", type=int, help="or their number")
    arguments = parser.parse_args()
    revisions = list(FileSource(arguments.exports, refuse).revisions())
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
                    of_edits, of_users = (
                        [
                            Bundle.unpack(client.export_model(v), v)
                            for v in (each.current, each.candidate)
                            if v
                        ]
                        for each in job.outcomes
                    )
            finally:
                platform.terminate()
    report = {
        "imported": len(earlier),
        "cut": cut,
        "seconds": (job.finished_at - job.started_at).total_seconds(),
        **costs,
        "outcomes": [*map(asdict, job.outcomes)],
        "later_edits": figures([*edit_trials(revisions, cut, of_edits)]),
        "later_accounts": figures(user_trials(arguments.exports, cut, of_users, of_edits[0])),
    }
    print(json.dumps(report, default=str))


if __name__ == "__main__":
    main()
