"""Sorts examples into the languages whose taggers read them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from vandalwatch.diffing.differ import Differ
from vandalwatch.diffing.tagger import Tagger
from vandalwatch.domain.errors import InvalidInputError
from vandalwatch_training.edit_corpus import Example
from vandalwatch_training.paper.samples import Pool, shortage, usable


class StandInDiffer(Differ):
    """Lets a language stand in for a related one, whose tagger then reads it."""

    def __init__(self, differ: Differ, tag_as: Mapping[str, str]) -> None:
        super().__init__({})
        self._differ, self.tag_as = differ, tag_as
        for lang in tag_as.values():
            if differ.tagger_for(lang) is None:
                raise InvalidInputError(f"there is no tagger for {lang!r} to tag another language with")

    def tagger_for(self, lang: str) -> Tagger | None:
        return self._differ.tagger_for(self.tag_as.get(lang, lang))


@dataclass(frozen=True)
class Language:
    lang: str
    stand_ins: tuple[str, ...]  # The other languages among its edits.
    pool: Pool

    @property
    def title(self) -> str:
        return f"{', '.join(self.stand_ins)} for {self.lang}" if self.stand_ins else self.lang


def by_language(
    examples: Sequence[Example], differ: StandInDiffer, max_vandal_edits: int, seed: int
) -> tuple[list[Language], dict[str, str]]:
    """The languages fit for the experiments, and why each other one is not."""
    groups: dict[str, list[Example]] = defaultdict(list)
    for example in examples:
        groups[differ.tag_as.get(example.info.lang, example.info.lang)].append(example)
    languages, left_out = [], {}
    for lang, group in sorted(groups.items()):
        own = usable(group)
        if differ.tagger_for(group[0].info.lang) is None:
            left_out[lang] = "it has no tagger; --tag-as lends it one"
        elif reason := shortage(own):
            left_out[lang] = reason
        else:
            stand_ins = tuple(sorted({example.info.lang for example in own} - {lang}))
            languages.append(Language(lang, stand_ins, Pool.draw(own, max_vandal_edits, seed)))
    return languages, left_out
