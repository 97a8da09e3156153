"""Invents edits of the kinds that the labelled data lacks, from text that is known to be sound.

Without them the model would take any Spanish for vandalism, as it is on the Extremaduran wiki, and
likewise any post on a talk page and any sentence with the word "gay". Scores are never calibrated on them.
"""

import random
import re
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from vandalwatch.diffing.differ import Differ
from vandalwatch.diffing.sentences import changed_sentences
from vandalwatch.domain.diffs import Diff
from vandalwatch.domain.edits import Edit
from vandalwatch.ingestion.admission import prepare
from vandalwatch.ingestion.files.source import Page
from vandalwatch.models.word_lists import listed_words, word_kind
from vandalwatch_training.ciphers import CIPHERS, UNDETERMINED
from vandalwatch_training.edit_corpus import Example, Label
from vandalwatch_training.survival import inserted_words

_ADDITIONS_PER_LANGUAGE = 900
_CIPHERED_PER_LANGUAGE, _CIPHERED_CHARS = 300, 110  # Short sentences are the ones that look like vandalism.
_INSULTS_PER_LANGUAGE = 250
_POSTS_PER_LANGUAGE = 400
_NUMBER_CHANGES = 900
_DESTROYED_PAGES = 400
_HIDDEN_ABUSE = 1500
# As in PAN-WVC-10: this share of good and of vandal edits is made logged out.
_LOGGED_OUT = {False: 0.3, True: 0.85}
_WEIGHTS = {False: 1.0, True: 0.33}  # A third of a mined edit's. More cost accuracy on real edits.
# An assumption, as the data has only a hundred changed numbers: one large change in four is vandalism.
_LARGE_CHANGES_VANDALISM = 0.25

_WORD = re.compile(r"\w+(?:['’]\w+)*")
_NUMBER = re.compile(r"(?<= )[1-9]\d{1,5}(?=[ ,.)]|$)")
_REFERENCE = re.compile(r"<ref>[^<]{20,400}</ref>")
_SIGNATURE = " [[User:Ada|Ada]] ([[User talk:Ada|talk]]) 10:00, 1 May 2020 (UTC)"
_TALK = 1


class Inventor:
    def __init__(self, differ: Differ, seed: int) -> None:
        self._differ, self._random, self._count = differ, random.Random(seed), 0

    def from_treebanks(
        self, sentences: Mapping[str, Sequence[str]], known: Container[str]
    ) -> Iterator[Example]:
        """Personal sentences go onto talk pages, and plain ones into articles but for `known` languages."""
        for lang, own in sentences.items():
            kinds = [{*map(word_kind, _WORD.findall(sentence))} for sentence in own]
            personal = [
                s for s, kind in zip(own, kinds, strict=True) if kind - {None} and "vulgar" not in kind
            ]
            plain = [s for s, kind in zip(own, kinds, strict=True) if kind == {None} and _is_formal(s)]
            for sentence in self._some(plain, 0 if lang in known else _ADDITIONS_PER_LANGUAGE):
                yield self._example(*self._addition(sentence), lang, Label.PROSE)
            for sentence in self._some(
                [s for s in plain if len(s) <= _CIPHERED_CHARS], _CIPHERED_PER_LANGUAGE
            ):
                yield self._example("", self._random.choice(CIPHERS)(sentence), UNDETERMINED, Label.INVENTED)
            if insults := listed_words("vulgar", lang):
                for sentence in self._some(plain, _INSULTS_PER_LANGUAGE):
                    yield self._example(
                        *self._insult(sentence, plain, insults), lang, Label.INVENTED, vandalism=True
                    )
            for sentence in self._some(personal, _POSTS_PER_LANGUAGE):
                more = self._random.choices(personal + plain, k=self._random.randint(0, 2))
                post = " ".join([sentence, *more]) + self._random.choice(["", _SIGNATURE])
                yield self._example("", self._random.choice(["", ":"]) + post, lang, Label.INVENTED, _TALK)

    def from_pages(self, pages: Sequence[Page]) -> Iterator[Example]:
        """Sentences in which a listed word is innocent, and numbers that are changed a little or a lot."""
        numbered = []
        for page in pages:
            lines = page.text.split("\n")
            rude = [line for line in lines if _has_vulgar_word(line)]
            for sentence in self._some([s for s in _sentences(rude) if _has_vulgar_word(s)], 2):
                yield self._example("", sentence, page.lang, Label.PROSE)
            found = [sentence for sentence in _sentences(self._some(lines, 5)) if _NUMBER.search(sentence)]
            numbered += [(sentence, page.lang) for sentence in found[:1]]
        for position, (old, lang) in enumerate(
            self._random.sample(numbered, len(numbered))[:_NUMBER_CHANGES]
        ):
            large = position % 3 > 0
            share = _LARGE_CHANGES_VANDALISM * _WEIGHTS[False] / _WEIGHTS[True]
            vandalism = large and self._random.random() < share / (share + 1 - _LARGE_CHANGES_VANDALISM)
            new = _NUMBER.sub(self._changed(_NUMBER.findall(old)[0], large), old, count=1)
            yield self._example(old, new, lang, Label.INVENTED, vandalism=vandalism)

    def destruction(self, pages: Sequence[Page]) -> Iterator[Example]:
        """Short pages blanked, and passages pasted over and over."""
        for page in self._random.sample(pages, min(_DESTROYED_PAGES, len(pages))):
            passage = self._passage(page)
            for new in ("", passage * self._random.randint(3, 12)) if passage.strip() else ():
                yield self._example(passage, new, page.lang, Label.INVENTED, vandalism=True, whole=True)

    def hidden(self, examples: Sequence[Example], pages: Sequence[Page]) -> Iterator[Example]:
        """Real abuse, with a passage of an article or its first reference added as cover."""
        abuse = [e for e in examples if e.trusted and e.vandalism and _is_short_abuse(e.diff)]
        for example in self._random.sample(abuse, min(_HIDDEN_ABUSE, len(abuse))):
            page, diff = self._random.choice(pages), example.diff
            reference = _REFERENCE.search(page.text) if self._random.random() < 0.4 else None
            cover = self._example(
                "", reference[0] if reference else self._passage(page), page.lang, Label.INVENTED
            ).diff
            both = replace(
                diff, added=diff.added + cover.added, size_change=diff.size_change + cover.size_change
            )
            labels = example.word_labels + inserted_words(cover, False)
            yield replace(example, diff=both, word_labels=labels, label=Label.INVENTED, weight=_WEIGHTS[True])

    def _passage(self, page: Page) -> str:
        lines = page.text.splitlines(keepends=True)
        start = self._random.randrange(len(lines))
        return "".join(lines[start : start + self._random.choice([1, 2, 4, 8, 24])]).strip() + "\n"

    def _addition(self, sentence: str) -> tuple[str, str]:
        """The text before and after an edit that adds the sentence, some of its words, or one letter."""
        words, roll = sentence.split(" "), self._random.random()
        start = self._random.randrange(1, len(words) - 1)
        if roll < 0.5:
            return "", sentence
        if roll < 0.8:
            del words[start : min(start + self._random.randint(1, 6), len(words) - 1)]
        else:
            letter = self._random.randrange(max(len(words[start]), 1))
            words[start] = words[start][:letter] + words[start][letter + 1 :]
        return " ".join(words), sentence

    def _insult(self, sentence: str, plain: Sequence[str], insults: Sequence[str]) -> tuple[str, str]:
        """The texts of an edit that slips a vulgar word into the sentence, or hides it among new ones."""
        words = sentence.split(" ")
        words.insert(self._random.randint(1, len(words)), self._random.choice(insults))
        if self._random.random() < 0.4:
            return sentence, " ".join(words)
        cover = [*self._some(plain, self._random.randint(0, 3)), " ".join(words)]
        return "", " ".join(self._some(cover, len(cover)))

    def _changed(self, digits: str, large: bool) -> str:
        number, sign = int(digits), self._random.choice([-1, 1])
        if 1000 <= number <= 2100:  # A year.
            return str(
                number + sign * (self._random.randint(15, 400) if large else self._random.randint(1, 3))
            )
        if large:
            return str(
                round(number * 10 ** (sign * self._random.uniform(0.4, 3))) + self._random.randrange(10)
            )
        return str(number + sign * self._random.randint(1, number // 10))

    def _some(self, texts: Sequence[str], count: int) -> list[str]:
        return self._random.sample(texts, min(count, len(texts)))

    def _example(
        self,
        old: str,
        new: str,
        lang: str,
        label: Label,
        namespace: int = 0,
        vandalism: bool = False,
        whole: bool = False,
    ) -> Example:
        self._count += 1
        edit = Edit(
            wiki="invented",
            rev_id=self._count,
            title="",
            user="192.0.2.1" if self._random.random() < _LOGGED_OUT[vandalism] else "Ada",
            timestamp=datetime(2020, 5, 1, tzinfo=UTC),
            old_text=old,
            new_text=new,
            excerpt=not whole,
            old_size=self._random.randint(2000, 40_000),
            namespace=namespace,
            lang=lang,
        )
        revision = prepare(edit)
        assert revision.change
        diff = self._differ.diff(revision.change)
        return Example(
            info=revision.info,
            diff=diff,
            vandalism=vandalism,
            word_labels=inserted_words(diff, vandalism),
            label=label,
            weight=_WEIGHTS[vandalism],
        )


def _is_formal(sentence: str) -> bool:
    return sentence[0].isupper() and sentence[-1] == "." and sentence.count(" ") >= 5 and "!" not in sentence


def _is_short_abuse(diff: Diff) -> bool:
    words = [word for sentence in diff.added for word in sentence.changed_words()]
    return (
        len(words) <= 20
        and diff.size_change > -200
        and any(w.islower() and word_kind(w) == "vulgar" for w in words)
    )


def _has_vulgar_word(text: str) -> bool:
    return "vulgar" in map(word_kind, _WORD.findall(text))


def _sentences(lines: Sequence[str]) -> list[str]:
    return [sentence for _, sentence in changed_sentences("", "\n".join(lines))[1]]
