"""Says in plain words what raised an edit's score.

The trees' SHAP values tell how much each feature raised it. A reason sums those of its features, and is
given only if its statement is true of the edit. None quotes the edit, so none can leak hidden text.
"""

from collections.abc import Callable
from typing import NamedTuple

from vandalwatch.domain.verdicts import Reason
from vandalwatch.labeling.features import Features

MAX_REASONS = 3
_LEAST_WEIGHT = 0.1  # In log odds: it raised the odds by a tenth.


class _Rule(NamedTuple):
    code: str
    features: str
    statement: Callable[[Features], str | None]  # None if it would not be true.


def _if(condition: object, text: str) -> str | None:
    return text if condition else None


def _removal(f: Features) -> str | None:
    if f["emptied"]:
        return "blanks the page"
    if f["share_removed"] >= 0.9:
        return "replaces the page" if f["inserted_sentences"] else "removes nearly all of the page"
    if f["share_removed"] >= 0.1:
        return f"removes {f['share_removed']:.0%} of the page"
    return _if(f["removed_chars"] and f["size_change"] < -20, f"removes {-f['size_change']:,.0f} bytes")


def _swap(f: Features) -> str | None:
    if not (0 < f["words"] <= 5 and f["removed_chars"]) or f["removed_whole_sentences"]:
        return None
    where = " in a template or table" if f["inserted_in_templates"] else ""
    if f["inserted_numbers"] and f["removed_numbers"]:
        return f"changes a number{where}"
    if f["removed_name_share"] >= 0.5 and f["propn_share"] >= 0.5:
        return f"changes a name{where}"
    return _if(f["similarity"] < 0.5, f"swaps words for different ones{where}")


def _vandal_words(f: Features) -> str | None:
    known = f["covered_language"] or f["inserted_unknown"] < 0.5
    typical = f["crf_max"] > 0.4 or f["text_bag"] > 1
    return _if(known and typical and not f["inserted_urls"], "adds words that vandals often use")


def _wording(f: Features) -> str | None:
    # In a language that the lexicon does not cover, sound words are unknown too.
    if not (f["covered_language"] and f["alphanumeric_words"]):
        return None
    if f["inserted_misspelt"] > 0.2:
        return "adds misspelt or unknown words"
    return _if(
        f["inserted_pairs"] < 0.7 or f["inserted_unknown"] > 0.2, "adds wording that articles seldom use"
    )


def _shouting(f: Features) -> str | None:
    if f["repeated_letter"]:
        return "repeats one character"
    if f["upper_words_share"] > 0.5 and f["inserted_chars"] >= 5:
        return "is written in capitals"
    return _if(f["exclamations"], "adds exclamation or question marks")


def _comment(f: Features) -> str | None:
    if not f["comment_chars"]:
        return "has no comment"
    return _if(f["comment_bag"] > 1, "has a comment like those of vandals")


_RULES = (
    _Rule(
        "rude_words",
        "vulgar_words vulgar_words_share slang_words slang_words_share rude_gained plain_vulgar "
        "vulgar_informal bare_vulgar",
        lambda f: (
            "adds words that are vulgar or often insults"
            if f["vulgar_words"]
            else _if(f["slang_words"], "adds slang")
        ),
    ),
    _Rule(
        "vandal_words",
        "crf_max crf_mean crf_worst_sentence text_bag",
        _vandal_words,
    ),
    _Rule(
        "external_link",
        "inserted_urls crf_max crf_mean crf_worst_sentence text_bag inserted_in_links",
        lambda f: _if(f["inserted_urls"], "adds an external link"),
    ),
    _Rule(
        "personal_tone",
        "pronouns pronouns_share pron_share aux_share inserted_informal inserted_most_informal",
        lambda f: _if(f["pronouns"] or f["inserted_informal"] > 0.5, "has a personal or chatty tone"),
    ),
    _Rule(
        "unusual_wording",
        "inserted_unknown inserted_misspelt inserted_rarest inserted_everyday inserted_articles "
        "articles_gained inserted_pairs inserted_joins pairs_gained longest_word lowest_diversity",
        _wording,
    ),
    _Rule(
        "shouting",
        "upper_words upper_words_share upper_to_lower upper_share longest_repeat repeated_letter "
        "exclamations",
        _shouting,
    ),
    _Rule(
        "removal",
        "emptied share_removed size_change growth removed_chars removed_sentences removed_whole_sentences "
        "removed_markup removed_in_links removed_in_headings removed_in_references removed_in_templates "
        "removed_title_share removed_prose_share",
        _removal,
    ),
    _Rule(
        "changed_fact",
        "similarity distance reused_share number_shift longest_number inserted_numbers removed_numbers "
        "digit_words digit_share removed_name_share inserted_name_share inserted_in_templates",
        _swap,
    ),
    _Rule("mangled_word", "glued_chars", lambda f: _if(f["glued_chars"] > 0, "types into an existing word")),
    _Rule("broken_markup", "unbalanced", lambda f: _if(f["unbalanced"], "leaves brackets unmatched")),
    _Rule(
        "bare_text",
        "inserted_markup inserted_prose_share links_gained templates_gained references_gained "
        "inserted_in_references left_open ends_sentence lower_share commas",
        lambda f: _if(
            f["growth"] > 2 and not (f["inserted_markup"] or f["inserted_urls"]),
            "adds bare text with no link or source",
        ),
    ),
    _Rule(
        "duplication",
        "repeated_sentences distinct_share",
        lambda f: _if(f["repeated_sentences"] > 0.4, "adds the same text again and again"),
    ),
    _Rule("new_page", "new_page", lambda f: _if(f["new_page"], "creates a page")),
    _Rule(
        "comment",
        "comment_chars comment_unknown comment_link comment_upper_share comment_echo comment_bag",
        _comment,
    ),
    _Rule("logged_out", "logged_out", lambda f: _if(f["logged_out"], "was made while logged out")),
)


def top_reasons(features: Features, shares: Features, slope: float) -> tuple[Reason, ...]:
    """The weightiest first, but what the edit did goes before who made it and what they said of it."""
    reasons = []
    for rule in _RULES:
        weight = slope * sum(shares[name] for name in rule.features.split())
        if weight >= _LEAST_WEIGHT and (text := rule.statement(features)):
            reasons.append(Reason(rule.code, text, weight))
    reasons.sort(key=lambda reason: -reason.weight)
    deeds = [reason for reason in reasons if reason.code not in ("comment", "logged_out")]
    return (*deeds[:MAX_REASONS], *(reason for reason in reasons if reason not in deeds))
