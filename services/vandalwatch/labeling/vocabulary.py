"""How ordinary an edit's words are, by the lexicon."""

from collections.abc import Iterable
from itertools import compress
from math import nan

from vandalwatch.labeling.features import Features
from vandalwatch.labeling.forms import Form, Forms
from vandalwatch.labeling.lexicon import Lexicon
from vandalwatch.labeling.sides import Side, mean

# What was removed only serves as a comparison, and this much of it is enough.
_REMOVED_WORDS, _REMOVED_SENTENCES = 40, 2
_QUOTES = frozenset(['"', "''", "“", "”", "«", "»", "„"])
_INSERTED_SENTENCES, _CONTEXT_SENTENCES = 12, 2
_NO_FORMS = [()] * len(Form._fields)


def vocabulary(lang: str, inserted: Side, removed: Side, lexicon: Lexicon, forms: Forms) -> Features:
    form = forms.of
    new, old = _usage(map(form, inserted.lettered)), _usage(map(form, removed.lettered[:_REMOVED_WORDS]))
    new["pairs"], joins = inserted.known_pairs(lexicon, _INSERTED_SENTENCES)
    old["pairs"], _ = removed.known_pairs(lexicon, _REMOVED_SENTENCES)
    around = inserted if inserted.sentences else removed
    kept = [form(word).everyday == 0 for word in around.kept_words(_CONTEXT_SENTENCES)]
    # A capital often makes a name of a listed word, as in Dick or Homo.
    vulgar = [
        word
        for word in inserted.lettered
        if form(word).kind == "vulgar" and ("_" in word or not word.istitle())
    ]
    lower = [form(word) for word in inserted.lettered if word.islower()]
    return {
        **{f"inserted_{name}": value for name, value in new.items() if name != "rude"},
        **{f"removed_{name}": old[name] for name in ("unknown", "everyday", "articles", "informal", "pairs")},
        **{f"{name}_gained": new[name] - old[name] for name in ("articles", "pairs", "rude")},
        "plain_vulgar": len(vulgar),
        "vulgar_informal": max((form(word).informal for word in vulgar), default=nan),
        "bare_vulgar": _bare_vulgar(inserted, {*vulgar}) if vulgar else 0,
        "covered_language": lexicon.covers(lang),
        "kept_unknown": mean(kept),
        "inserted_joins": joins,
        "inserted_misspelt": mean([not (each.everyday or each.articles) for each in lower]),
    }


def _usage(forms: Iterable[Form]) -> Features:
    kinds, everyday, articles, informal, _ = [*zip(*forms, strict=True)] or _NO_FORMS
    of_known = [*compress(informal, everyday)]
    return {
        "rude": kinds.count("vulgar") + kinds.count("slang"),
        "unknown": everyday.count(0) / len(kinds) if kinds else nan,
        "everyday": mean(everyday),
        "rarest": min(everyday, default=nan),
        "articles": mean(articles),
        "informal": mean(of_known),
        "most_informal": max(of_known, default=nan),
    }


def _bare_vulgar(inserted: Side, vulgar: set[str]) -> int:
    """Articles quote such words, or set them in a title or a link. This counts the others."""
    count = 0
    for sentence, tokens in zip(inserted.sentences, inserted.sentence_tokens, strict=True):
        if _QUOTES.isdisjoint(tokens):
            marked = zip(tokens, sentence.zones, sentence.changed, strict=True)
            count += sum(changed and zone == "prose" and token in vulgar for token, zone, changed in marked)
    return count
