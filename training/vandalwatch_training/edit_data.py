"""Gathers all that the edit model is trained on."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from vandalwatch.diffing.differ import Differ
from vandalwatch.labeling.lexicon import LEXICON_FILE, Lexicon
from vandalwatch.models.bundle import EDIT_MODEL, load_bundles
from vandalwatch_training.comments import RepairComments
from vandalwatch_training.edit_corpus import Example, read_examples
from vandalwatch_training.invented import Inventor
from vandalwatch_training.lexicon import build_lexicon, read_pages
from vandalwatch_training.treebanks import treebank_texts


@dataclass(frozen=True)
class EditData:
    examples: Sequence[Example]
    lexicon: Lexicon
    names: Sequence[str]  # Of the files.
    by_author: bool = False  # Whether to hold out authors. On a whole wiki, they repeat more than pages do.


def gather(
    files: Sequence[Path],
    page_files: Sequence[Path],
    treebanks: Sequence[tuple[str, Path]],
    differ: Differ,
    comments: RepairComments,
    seed: int,
) -> EditData:
    """Without `page_files`, the lexicon is the shipped model's."""
    sentences: dict[str, list[str]] = defaultdict(list)
    for lang, path in treebanks:
        sentences[lang] += treebank_texts([path])
    examples = read_examples(files, differ, comments, random.Random(seed))
    trusted = [example.info for example in examples if example.trusted]
    inventor = Inventor(differ, seed)
    examples += inventor.from_treebanks(sentences, {info.lang for info in trusted})
    if page_files:
        pages = read_pages(page_files, {(info.wiki, info.title) for info in trusted})
        lexicon = build_lexicon(pages)
        examples += [
            *inventor.from_pages(pages),
            *inventor.destruction(pages),
            *inventor.hidden(examples, pages),
        ]
    else:
        lexicon = Lexicon(load_bundles()[EDIT_MODEL].files[LEXICON_FILE])
    paths = (*files, *page_files, *(path for _, path in treebanks))
    return EditData(examples, lexicon, [path.name for path in paths])
