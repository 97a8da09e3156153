"""The two papers done literally, one edit at a time: difflib, stanza, the CRF, and the M-LSTM from the start.

Time does not depend on the weights, so the models have the papers' sizes and next to no training.
"""

import difflib
import gzip
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from vandalwatch.client import Edit
from vandalwatch.diffing.stanza_tagger import StanzaTagger, load_stanza_taggers
from vandalwatch.labeling.words import NORMAL, VANDAL
from vandalwatch.models.crf import Crf
from vandalwatch.scoring.network import MLstm
from vandalwatch_training.crfs import fit_crf
from vandalwatch_training.paper.detectors import REACH, tag_attributes

SAMPLE_EDITS = 400
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_WORD = re.compile(r"\w+|\S")
_ASPECTS = {"title": range(50), "categories": range(50, 100), "reverts": range(100, 102)}
_TREEBANK_SENTENCES = 200
_UNIVERSAL_TAGS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X"


def _stanza(folder: Path, treebank: Path) -> StanzaTagger:
    """Of stanza's default size, less the word vectors and character models that make its own ones slower."""
    with gzip.open(treebank, "rt", encoding="utf-8") as file:
        sentences = islice(file.read().split("\n\n"), _TREEBANK_SENTENCES)
    (folder / "few.conllu").write_text("\n\n".join(sentences) + "\n\n", "utf-8")
    (folder / "resources.json").write_text("{}")
    options = "--mode=train --no_pretrain --lang=en --shorthand=en_few --max_steps=1 --eval_interval=1"
    files = "--train_file=few.conllu --eval_file=few.conllu --save_dir=en/pos --save_name=few.pt"
    command = [sys.executable, "-m", "stanza.models.tagger", *options.split(), *files.split()]
    subprocess.run(command, cwd=folder, check=True, stderr=subprocess.DEVNULL)
    return load_stanza_taggers(folder)["en"]


class Papers:
    def __init__(self, tagger: StanzaTagger) -> None:
        tags = _UNIVERSAL_TAGS.split()
        lesson = tag_attributes(tags, REACH["h"]), [VANDAL if tag == "INTJ" else NORMAL for tag in tags]
        self._tagger, self._crf, self._network = tagger, Crf(fit_crf([lesson])), MLstm(_ASPECTS).eval()
        random = np.random.default_rng(0)
        self._vectors = defaultdict(lambda: random.normal(size=50))
        self._histories = defaultdict(list)

    def remember(self, edit: Edit) -> None:
        texts = edit.title, " ".join(edit.categories) or "none"
        means = (np.mean([self._vectors[word] for word in _WORD.findall(text)], axis=0) for text in texts)
        self._histories[edit.user].append(np.concatenate([*means, [1, 0]], dtype=np.float32))

    def score(self, edit: Edit) -> tuple[float, float]:
        old, new = _SENTENCE_END.split(edit.old_text), _SENTENCE_END.split(edit.new_text)
        changes = difflib.SequenceMatcher(None, old, new).get_opcodes()
        added = [_WORD.findall(each) for kind, _, _, i, j in changes if kind != "equal" for each in new[i:j]]
        words = [
            marginal
            for tags in filter(None, self._tagger.tag(added))
            for marginal in self._crf.marginals(tag_attributes(tags, REACH["h"]), VANDAL, range(len(tags)))
        ]
        self.remember(edit)
        with torch.inference_mode():
            hidden = self._network(torch.from_numpy(np.array([self._histories[edit.user]])))
            return max(words, default=0.0), float(self._network.join(hidden[0, -1]).logits.sigmoid())


def cpu_ms_an_edit(edits: Sequence[Edit], treebank: Path) -> float:
    """On a sample from all through the edits, with neither reading nor loading. All count as history."""
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        own = os.environ.get("VANDALWATCH_STANZA_DIR")
        papers = Papers(load_stanza_taggers(Path(own))["en"] if own else _stanza(Path(folder), treebank))
    step, seconds = max(len(edits) // SAMPLE_EDITS, 1), []
    for number, edit in enumerate(edits):
        if number % step:
            papers.remember(edit)
        else:
            started = time.process_time()
            papers.score(edit)
            seconds.append(time.process_time() - started)
    return 1000 * float(np.mean(seconds))
