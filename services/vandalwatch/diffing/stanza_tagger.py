"""The optional part-of-speech tagger: stanza, on models that are already in a folder."""

import json
import threading
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from vandalwatch.domain.diffs import UNTAGGED
from vandalwatch.domain.errors import SetupError

# stanza pads every word of a batch to the longest, so one run of letters must not set the size.
_MAX_WORD_CHARS = 50


class StanzaTagger:
    def __init__(self, folder: Path, lang: str, model: Path) -> None:
        import stanza  # It takes seconds, and loads torch.

        self.version = f"stanza-{lang}-{model.stem}"
        self._lock = threading.Lock()  # stanza does not promise that threads may share a pipeline.
        try:
            self._pipeline = stanza.Pipeline(
                lang,
                dir=str(folder),
                processors="tokenize,pos",
                package={"pos": model.stem},  # By this name resources.json lists the vectors that it needs.
                pos_model_path=str(model),
                tokenize_pretokenized=True,
                allow_unknown_language=True,
                download_method=None,
                logging_level="CRITICAL",
            )
            self.tag([["word"]])  # A model that lacks a part may load, and fail only in use.
        except Exception as error:  # stanza and torch have no error of their own for a bad file.
            raise SetupError(f"stanza cannot load {model}: {type(error).__name__}: {error}") from error

    def tag(self, sentences: Sequence[Sequence[str]]) -> list[list[str]]:
        batch = [[word[:_MAX_WORD_CHARS] for word in words] for words in sentences if words]
        with self._lock:
            tagged = iter(self._pipeline(batch).sentences if batch else ())
        return [
            [word.upos or UNTAGGED for word in next(tagged).words] if words else [] for words in sentences
        ]


def load_stanza_taggers(folder: Path | None) -> dict[str, StanzaTagger]:
    """A tagger for each language in the folder. All load now, so that no edit waits or fails for one."""
    if find_spec("stanza") is None:
        raise SetupError("VANDALWATCH_TAGGER is stanza, which is not installed: add vandalwatch[stanza]")
    if folder is None:
        raise SetupError("VANDALWATCH_TAGGER is stanza, so VANDALWATCH_STANZA_DIR must name its folder")
    models, aliases = _models(folder), _aliases(folder)
    taggers = {lang: StanzaTagger(folder, lang, model) for lang, model in models.items()}
    return {alias: taggers[lang] for alias, lang in aliases.items() if lang in taggers} | taggers


def _models(folder: Path) -> dict[str, Path]:
    models: dict[str, Path] = {}
    for model in sorted(folder.glob("*/pos/*.pt")):
        if models.setdefault(model.parent.parent.name, model) != model:
            raise SetupError(f"{model.parent} holds several stanza models: keep the one to use")
    if not models:
        raise SetupError(f"{folder} holds no stanza model (LANG/pos/*.pt), and none is ever downloaded")
    return models


def _aliases(folder: Path) -> dict[str, str]:
    """stanza files some languages under another code than a wiki's, such as `no` under `nb`."""
    path = folder / "resources.json"
    try:
        entries = json.loads(path.read_bytes()).items()
    except (OSError, ValueError, AttributeError) as error:
        raise SetupError(f"{path} is missing or damaged; for models of your own, {{}} is enough") from error
    return {code: entry["alias"] for code, entry in entries if isinstance(entry, dict) and "alias" in entry}
