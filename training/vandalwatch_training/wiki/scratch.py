"""Trains every model on one wiki's history, with nothing from the shipped models or from their data."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import islice
from pathlib import Path

from vandalwatch.diffing.crf_tagger import FEATURES as TAGGER_FEATURES
from vandalwatch.diffing.differ import Differ
from vandalwatch.domain.edits import EditKey
from vandalwatch.domain.errors import InvalidInputError
from vandalwatch.domain.records import EditRecord
from vandalwatch.domain.verdicts import Verdict
from vandalwatch.ingestion.files.source import FileSource
from vandalwatch.labeling.model import EditModel
from vandalwatch.models.bundle import TAGGER_PREFIX, Bundle, Manifest, load_bundles
from vandalwatch_training.comments import RepairComments
from vandalwatch_training.edit_corpus import at_base_rate
from vandalwatch_training.edit_data import EditData
from vandalwatch_training.edits import fit_edits
from vandalwatch_training.invented import Inventor
from vandalwatch_training.lexicon import MAX_PAGES, build_lexicon
from vandalwatch_training.repairs import records_of
from vandalwatch_training.texts import Texts
from vandalwatch_training.users.umd import FIRST_EDITS
from vandalwatch_training.wiki.edit_learner import EditLearner
from vandalwatch_training.wiki.history import WikiHistory
from vandalwatch_training.wiki.labels import Labels
from vandalwatch_training.wiki.user_learner import UserLearner


def untagged(terms: str) -> dict[str, Bundle]:
    """For each shipped tagger, an empty one that takes its place. No wiki says what a part of speech is."""
    names = (name for name in load_bundles() if name.startswith(TAGGER_PREFIX))
    manifests = (Manifest(name=name, features=TAGGER_FEATURES, data=[], terms=terms) for name in names)
    return {manifest.name: Bundle.pack(manifest, {}) for manifest in manifests}


def read_history(source: FileSource, taggers: Mapping[str, Bundle]) -> WikiHistory:
    revisions = list(source.revisions())
    wikis = sorted({revision.info.wiki for revision in revisions})
    if len(wikis) != 1:
        raise InvalidInputError(f"it takes the history of one wiki, and these files hold {len(wikis)}")
    return WikiHistory(
        wiki=wikis[0],
        records=records_of(revisions),
        texts=Texts.of_revisions(revisions, Differ(taggers)),
        horizon=max(revision.info.timestamp for revision in revisions),
    )


def train_from_scratch(
    source: FileSource,
    names: Sequence[Path],
    taggers: Mapping[str, Bundle],
    comments: RepairComments,
    survival: timedelta,
    terms: str,
    seed: int,
    report: Callable[[str], None],
) -> list[Bundle]:
    """The models of edits and of users."""
    report("reading and labelling the history")
    history = read_history(source, taggers)
    labels, files = Labels(history, comments, survival), [path.name for path in names]
    examples = EditLearner(history, labels, seed).examples(labels.settled_by)
    # An article's later text gives the fate of its edits away, so it serves the lexicon or the trees.
    vandalised = {example.info.title for example in examples if example.vandalism}
    spare = (p for p in source.pages() if p.title not in vandalised and zlib.crc32(p.title.encode()) % 2)
    pages = list(islice(spare, MAX_PAGES))
    taken = {page.title for page in pages}
    examples = at_base_rate([example for example in examples if example.info.title not in taken])
    examples += Inventor(Differ(taggers), seed).destruction(pages)
    data = EditData(examples, build_lexicon(pages, history.records[0].info.lang), files, by_author=True)
    edit_model, held_out = fit_edits(data, terms, seed, report)

    report("scoring the accounts' edits")
    scored = replace(history, records=list(_with_scores(history, EditModel(edit_model), held_out)))
    learner = UserLearner(scored, labels, seed)
    draft, metrics = learner.draft(labels.settled_by, None, report)
    bundles = edit_model, draft.bundle(files, terms, metrics)
    return [bundle.of_wiki(history.wiki, labels.settled_by) for bundle in bundles]


def _with_scores(
    history: WikiHistory, model: EditModel, held_out: Mapping[EditKey, float]
) -> Iterator[EditRecord]:
    """Each account's first edits. The model is too sure of those that it learnt from."""
    seen: Counter[str | None] = Counter()
    for record in sorted(history.records, key=lambda record: record.page_order):
        info, score = record.info, held_out.get(record.info.key)
        seen[info.user] += 1
        if score is None and seen[info.user] <= FIRST_EDITS and info.key in history.texts.keys:
            ((score, _),) = model.scores([(info, history.texts.diff(info.key))])
        yield replace(record, verdict=Verdict(edit_score=score))
