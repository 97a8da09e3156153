"""An invented dataset in the layout of UMDWikipedia, and word vectors for it."""

import random
import zipfile
from datetime import timedelta

from support.inputs import START
from vandalwatch_training.users.paper.clusters import EXAMPLES

GLOVE = "school 1 0 0\nriver 0 1 0\nrock 0 0 1\n"
USERS = 60  # Of each kind in each month.


def write_dataset(path):
    """Vandals get reverted, never by ClueBot NG, and make a fifth edit after their block.

    Their titles are School 0, 1, 2 and so on, and others' are River 0, 1, 2. Each user has a page of their
    own, but the first eight vandals share one, and have the ids of the paper's first example.
    """
    rng, users, rev_id = random.Random(0), [], 0
    with zipfile.ZipFile(path, "w") as archive:
        for month in (1, 8, 10):
            for kind in ("benign", "vandal"):
                rows = ["username,revid,revtime,pagetitle,isReverted,revertTime,cluebotRevert"]
                for number in range(USERS):
                    name, start = name_of(kind, month, number), START.replace(year=2013, month=month)
                    raider = (kind, month) == ("vandal", 1) and number < len(EXAMPLES[0])
                    block = (start + timedelta(minutes=35)).isoformat() if kind == "vandal" else "-"
                    users.append(
                        f"{name}\t{EXAMPLES[0][number] if raider else len(users)}\t{block}\t-\t{kind}\n"
                    )
                    page = f"{'School' if kind == 'vandal' else 'River'} {0 if raider else len(users)}"
                    for step in range(5):
                        rev_id, time = rev_id + 1, start + timedelta(minutes=10 * step)
                        undone = time + timedelta(seconds=rng.randint(5, 200))
                        revert = undone.isoformat() if kind == "vandal" else "-"
                        rows.append(f"{name},{rev_id},{time.isoformat()},{page},{revert != '-'},{revert},0")
                archive.writestr(f"v/{kind}_2013_{month}.csv", "\n".join(rows))
        archive.writestr("v/users.tsv", "".join(users))
    return path


def name_of(kind, month, number):
    return f"{kind[0].upper()}{month}-{number}"
