"""Invented edits, and files that hold them."""

import json
import random
from dataclasses import asdict, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from xml.sax.saxutils import escape

from vandalwatch.domain.edits import Edit
from vandalwatch.ingestion.files.source import FileSource
from vandalwatch.ingestion.wikis import namespace_of_title

ROOT = Path(__file__).parents[2]
SAMPLE = ROOT / "examples" / "invented-wiki.jsonl"
START = datetime(2024, 5, 1, tzinfo=UTC)
PAGE = (
    "'''Pellam Bridge''' is a stone bridge over the [[River Ansel]]. It was completed in 1784.\n\n"
    "== History ==\nThe bridge replaced a ferry that had run since the Middle Ages. "
    "Tolls were collected until 1902, when the county bought the crossing.\n\n[[Category:Bridges]]"
)
INSULTS = ("you all suck lol", "poop poop hahaha", "my teacher is a stupid fat idiot", "DAVE IS SO GAY!!!!")
VANDALISED = PAGE.replace("1784.", f"1784. {INSULTS[2]}")


def edit(rev_id=1, **fields):
    defaults = {
        "wiki": "enwiki",
        "title": "Pellam Bridge",
        "user": "192.0.2.1",
        "timestamp": START + timedelta(minutes=rev_id),
        "old_text": PAGE,
        "new_text": VANDALISED,
    }
    return Edit(rev_id=rev_id, **defaults | fields)


def history(*steps, **fields):
    """One page's edits from (user, new text) pairs, a minute apart."""
    texts = ["", *(text for _, text in steps)]
    return [
        edit(number, user=user, old_text=texts[number - 1], new_text=text, **fields)
        for number, (user, text) in enumerate(steps, start=1)
    ]


def busy_wiki(seed, size):
    """Regulars, a bot that outgrows the window, vandals in bursts, reverts, edit wars and long pauses."""
    rng, time, edits = random.Random(seed), START, []
    versions = {title: [] for title in ("Pellam Bridge", "Ansel Ferry", "Talk:Ansel Ferry")}

    def save(title, user, text, comment=None):
        nonlocal time
        time += (
            timedelta(days=100) if rng.random() < 0.01 else timedelta(seconds=rng.choice([0, 9, 20, 70, 900]))
        )
        old = versions[title][-1] if versions[title] else ""
        edits.append(
            edit(
                len(edits) + 1,
                title=title,
                user=user,
                timestamp=time,
                old_text=old,
                new_text=text,
                comment=comment,
            )
        )
        versions[title].append(text)

    while len(edits) < size:
        title = rng.choice(list(versions))
        texts, roll = versions[title] or [PAGE], rng.random()
        if roll < 0.55 or not versions[title]:
            user = rng.choice(["TidyBot"] * 5 + ["Ann", "Ben", None])
            save(
                title,
                user,
                texts[-1].replace("[[Cat", f"It was repaired in {1800 + len(edits)}.\n[[Cat"),
                "history",
            )
        elif roll < 0.9:
            vandal = rng.choice(["Troll", "Imp", "192.0.2.9", f"198.51.100.{len(edits) % 250}"])
            for _ in range(rng.randint(1, 3)):
                clean = texts[-1]
                save(title, vandal, f"{clean} {rng.choice(INSULTS)}")
                if rng.random() < 0.85:
                    save(title, rng.choice(["Ann", "Ben", "Ben", vandal]), clean, "rv")
        else:
            save(title, rng.choice(["Ann", "Troll"]), rng.choice(texts[-20:]))
    return edits[:size]


def as_line(one, **changes):
    return json.dumps(asdict(one) | changes, default=datetime.isoformat, ensure_ascii=False)


def write_jsonl(path, edits):
    path.write_text("".join(f"{as_line(one)}\n" for one in edits), "utf-8")
    return path


def revision_xml(rev_id, text="", *, time=None, user="Ann", extra=""):
    """`text` may also be the whole element."""
    when = (time or START + timedelta(minutes=rev_id)).strftime("%Y-%m-%dT%H:%M:%SZ")
    body = text if text.startswith("<text") else f"<text>{escape(text)}</text>"
    author = (
        f"<contributor><username>{user}</username><id>77</id></contributor>"
        if user
        else '<contributor deleted="deleted"/>'
    )
    return f"<revision><id>{rev_id}</id><timestamp>{when}</timestamp>{author}{extra}{body}</revision>\n"


def page_xml(*revisions, title="Pellam Bridge"):
    return f"<page><title>{title}</title><id>5</id>\n{''.join(revisions)}</page>\n"


def export_xml(*pages, siteinfo="<dbname>enwiki</dbname>", schema="0.11", attributes=""):
    site = f"<siteinfo>{siteinfo}</siteinfo>" if siteinfo else ""
    root = f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-{schema}/" {attributes}>'
    return f"{root}{site}\n{''.join(pages)}</mediawiki>\n"


def write_export(path, edits):
    pages = {}
    for one in edits:
        comment = f"<comment>{one.comment}</comment>" if one.comment else ""
        revision = revision_xml(one.rev_id, one.new_text, time=one.timestamp, user=one.user, extra=comment)
        pages.setdefault(one.title, []).append(revision)
    path.write_text(
        export_xml(*(page_xml(*revisions, title=title) for title, revisions in pages.items())), "utf-8"
    )
    return path


def read(directory, *contents, wiki=None):
    """The revisions and the problems of files with these contents."""
    paths, problems = [directory / f"file{number}" for number in range(len(contents))], []
    for path, content in zip(paths, contents, strict=True):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(FileSource(paths, problems.append, wiki).revisions()), problems


def linked(edits):
    """With the ids of pages and parents, as a wiki gives them."""
    pages, latest, result = {}, {}, []
    for one in edits:
        page_id = pages.setdefault(one.title, len(pages) + 1)
        namespace = namespace_of_title(one.title)
        result.append(replace(one, page_id=page_id, parent_id=latest.get(one.title), namespace=namespace))
        latest[one.title] = one.rev_id
    return result
