"""An invented wiki whose vandalism the shipped models miss, and ways to teach it to a platform."""

import random
from datetime import timedelta

from support.inputs import START, edit
from support.processes import eventually
from vandalwatch.ingestion.admission import admit
from vandalwatch.ingestion.batches import batches
from vandalwatch.models.bundle import Bundle

WIKI = "tolwiki"
INSULTS = ("zorblat", "grumsha", "pifnuk")
_WORDS = [
    first + second for first in ("ka", "mi", "tol", "ven", "su") for second in ("ra", "len", "do", "mek")
]


def sentence(rng, insult=False):
    words = rng.sample(_WORDS, 5)
    if insult:
        words[rng.randint(1, 4)] = rng.choice(INSULTS)
    return f"{' '.join(words).capitalize()}."


def own_wiki(vandals, seed=0):
    """With three good newcomers for each vandal. Vandals edit twice at leisure, and are rolled back late."""
    rng, edits, time = random.Random(seed), [], START
    pages = {f"Page {number}": sentence(rng) for number in range(60)}

    def save(title, user, text, comment=None, minutes=60):
        nonlocal time
        time += timedelta(minutes=minutes)
        fields = {"title": title, "user": user, "comment": comment, "timestamp": time, "wiki": WIKI}
        edits.append(edit(len(edits) + 1, old_text=pages[title], new_text=text, **fields))
        pages[title] = text

    for number in range(vandals):
        for other in range(3):
            user = f"192.0.{number}.{other}" if rng.random() < 0.5 else f"Writer {number}-{other}"
            title = rng.choice(list(pages))
            save(title, user, f"{pages[title]}\n{sentence(rng)}")
            if other == 0:
                save(title, user, f"{pages[title]}\n{sentence(rng)}", minutes=1)
        vandal, targets = f"Imp {number}", {title: pages[title] for title in rng.sample(list(pages)[:30], 2)}
        for title, text in targets.items():
            save(title, vandal, f"{text}\n{sentence(rng, insult=True)}", minutes=600)
        for title, text in targets.items():
            save(title, f"Patroller {rng.randrange(25)}", text, f"Reverted edits by {vandal}")
    save("Page 0", "Latecomer", f"{pages['Page 0']}\n{sentence(rng)}", minutes=60 * 24 * 30)
    return edits


def insult(rev_id=10**6, **fields):
    text = "Kara milen zorblat toldo sumek."
    return edit(
        rev_id,
        **{"wiki": WIKI, "user": "Newcomer", "old_text": "Venra.", "new_text": f"Venra.\n{text}"} | fields,
    )


def feed(client, edits):
    position = 0
    for batch in batches(map(admit, edits)):
        client.import_revisions("own", position, batch)
        position += len(batch)
    eventually(lambda: client.finish_import("own", [WIKI]).totals)


def ended(client, job):
    return eventually(lambda: (now := client.job(job.id)).ended and now)


def in_use(client, name, wiki=WIKI):
    return next(each for each in client.models(wiki) if each.in_use and each.name == name)


def variant(bundle, files=None, **parameters):
    changed = bundle.manifest.model_copy(update={"parameters": bundle.manifest.parameters | parameters})
    return Bundle.pack(changed, {**bundle.files, **(files or {})})
