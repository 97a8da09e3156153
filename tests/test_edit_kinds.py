"""The kinds of vandalism that the shipped model covers, good edits that resemble them, and its reasons."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logit

from support.inputs import PAGE, edit
from vandalwatch.diffing.differ import Differ
from vandalwatch.ingestion.admission import admit
from vandalwatch.labeling.model import EditModel
from vandalwatch.labeling.reasons import MAX_REASONS

SURVEYS = "".join(
    f"\n\n== Arch {n} ==\nThe [[county]] surveyed it in {1800 + n}.<ref>{{{{cite book|title=Survey}}}}</ref>"
    for n in range(30)
)
LINKS = "\n\n== External links ==\n* [http://example.org/bridge Official site]"
LONG = f"{{{{Infobox bridge\n| material = Sandstone\n| length = 120 m\n}}}}\n{PAGE}{SURVEYS}{LINKS}"
SOUND = "The bridge has five arches and was widened in 1890 to carry a tramway."
ABROAD = {
    "de": (
        "Die Brücke führt über den [[Main]].",
        "Im Jahr 1890 wurde sie verbreitert.",
        "du bist ein arschloch",
    ),
    "es": ("El puente cruza el [[Tajo]].", "En 1890 fue ampliado para el tranvía.", "hola soy juan jajaja"),
    "fr": (
        "Le pont traverse la [[Loire]].",
        "En 1890, il est élargi pour le tramway.",
        "salut bande de connards",
    ),
    "ru": ("Мост пересекает реку [[Ока]].", "В 1890 году мост был расширен.", "Вася дурак и лох"),
    "ja": ("橋は[[川]]に架かる。", "1890年に拡幅された。", "wwwwwwww ああああああ"),
    "fi": ("Silta ylittää [[joki|joen]].", "Siltaa levennettiin vuonna 1890.", "hahahaha asdfgh!!!!"),
}


def added(text):
    return LONG.replace("1784.", f"1784. {text}")


@pytest.fixture(scope="module")
def model(bundles):
    return EditModel(bundles["edits"])


@pytest.fixture(scope="module")
def judge(bundles, model):
    differ = Differ(bundles)

    def verdict(new, old=LONG, explain=False, **fields):
        revision = admit(edit(old_text=old, new_text=new, **fields))
        return model.judge([(revision.info, differ.diff(revision.change))], explain)[0]

    return verdict


def texts(verdict):
    return {reason.code: reason.text for reason in verdict.reasons}


@pytest.mark.parametrize(
    ("old", "new", "code", "text"),
    [
        (LONG, "", "removal", "blanks the page"),
        ("Pellam is a village in Kent. It has 300 residents.", "", "removal", "blanks the page"),
        (PAGE, f"{PAGE}\n" * 10, "duplication", "adds the same text again and again"),
        (LONG, "bridges are boring", "removal", "replaces the page"),
        (LONG, LONG.replace(SURVEYS, ""), "removal", f"removes {len(SURVEYS) / len(LONG):.0%} of the page"),
        (LONG, added("this bridge is shit"), "rude_words", "adds words that are vulgar or often insults"),
        (
            LONG,
            f"{LONG}\n* [http://pills.example.com Buy cheap viagra online]",
            "external_link",
            "adds an external link",
        ),
        (LONG, LONG.replace("Sandstone", "cheese"), "vandal_words", "adds words that vandals often use"),
        (LONG, LONG.replace("ferry", "ferrydfgdfgdfg"), "unusual_wording", "adds misspelt or unknown words"),
        ("", "Tyler is the coolest kid in school", "vandal_words", "adds words that vandals often use"),
    ],
    ids=[
        "blanking",
        "short page",
        "pasted",
        "replacement",
        "removal",
        "rude",
        "spam",
        "template",
        "gibberish",
        "new page",
    ],
)
def test_each_kind_is_flagged_with_its_reason(judge, old, new, code, text):
    verdict = judge(new, old)
    assert verdict.flagged
    assert texts(verdict)[code] == text


@pytest.mark.parametrize(("old", "little", "much"), [("1784", "1785", "1984"), ("120", "122", "99999999")])
def test_a_number_that_moves_far_is_riskier_than_one_that_moves_a_little(judge, old, little, much):
    small, large = (judge(LONG.replace(old, new, 1), explain=True) for new in (little, much))
    assert large.edit_score > 2 * small.edit_score
    assert texts(large)["changed_fact"].startswith("changes a number")


def test_an_insult_among_sound_sentences_is_found_and_marked_alone(judge):
    verdict = judge(
        added(f"{SOUND} Dave is a stupid fucking idiot. It has been a listed building since 1951.")
    )
    assert verdict.flagged
    assert [sentence.text for sentence in verdict.sentences] == ["Dave is a stupid fucking idiot."]


@pytest.mark.parametrize("lang", ABROAD)
def test_another_language_is_not_vandalism_but_its_vandalism_is(judge, lang):
    page, good, bad = ABROAD[lang]
    verdicts = [judge(f"{page} {text}", page, wiki=f"{lang}wiki") for text in (good, bad)]
    assert [verdict.flagged for verdict in verdicts] == [False, True]
    assert {word.text for word in verdicts[1].words} & set(bad.split())


@pytest.mark.parametrize(
    "cover",
    [
        "<ref>{{cite web|url=https://news.example/x|title=News|date=2020}}</ref>",
        SURVEYS[:1500].replace("county", "town"),
    ],
    ids=["reference", "passage"],
)
def test_sound_wikitext_does_not_hide_abuse(judge, cover):
    assert judge(added(f"John is a fucking idiot.{cover}")).flagged


def test_abuse_in_the_middle_of_a_long_addition_is_seen(judge):
    filler = [f"Arch number {n} was widened in {1800 + n} to carry the tramway." for n in range(200)]
    verdict = judge(added(" ".join([*filler[:100], "John is a fucking idiot.", *filler[100:]])), explain=True)
    assert verdict.edit_score > 3 * judge(added(" ".join(filler))).edit_score
    assert max(verdict.all_words, key=lambda word: word.score).text in ("fucking", "idiot")


@pytest.mark.parametrize(
    ("lang", "text", "rude"),
    [
        ("sv", "Kriget tog slut i maj 1945.", False),
        ("ro", "Orașul are muzee, cum ar fi muzeul de artă.", False),
        ("fr", "Le train arrive avec un retard de deux heures.", False),
        ("de", "In der Vergangenheit war die Mauer dick.", False),
        ("en", "She is a slut and a retard.", True),
        ("sv", "Han är en fucking bitch.", True),
    ],
)
def test_a_word_is_rude_only_where_it_is(judge, lang, text, rude):
    assert ("rude_words" in texts(judge(f"{PAGE}\n{text}", PAGE, explain=True, lang=lang))) is rude


@pytest.mark.parametrize(
    ("old", "new", "untrue"),
    [
        (LONG, "https://example.com/", "blanks the page"),
        (LONG, LONG[:150], "blanks the page"),
        (LONG, LONG.replace("120", "1000000"), "repeats one character"),
        (LONG, LONG.replace("The bridge", "A bridge"), "is written in capitals"),
        (LONG, LONG.replace("Tolls", "poop"), "changes a name"),
        (LONG, LONG.replace("http:", "https:"), "adds wording that articles seldom use"),
    ],
    ids=range(6),
)
def test_a_reason_claims_no_more_than_the_edit_did(judge, old, new, untrue):
    said = texts(judge(new, old, explain=True)).values()
    assert said
    assert untrue not in said


def test_a_talk_page_may_be_chatty_but_not_abusive(judge):
    post = "I think you are right about the date, but I can't find my copy of the book."
    assert judge(f"{PAGE}\n{post}", PAGE).flagged
    assert not judge(f"{PAGE}\n:{post}", PAGE, title="Talk:Pellam Bridge").flagged
    assert judge(f"{PAGE}\n:fuck you, you stupid bitch", PAGE, title="Talk:Pellam Bridge").flagged


@pytest.mark.parametrize("text", [SOUND, "It was painted by [[Dick Smith]] in 1950."])
def test_a_sound_sentence_by_a_logged_out_editor_raises_no_alert(judge, text):
    assert not judge(added(text)).flagged


def test_taking_vandalism_out_is_not_vandalism(judge):
    assert judge(LONG, added("dave is gay lol")).edit_score < 0.1


def test_reasons_and_the_scores_of_all_words_come_on_request(judge):
    new = LONG.replace("a ferry", "a cable ferry")
    plain, explained = judge(new), judge(new, explain=True)
    assert (plain.reasons, plain.all_words, plain.edit_score) == ((), (), explained.edit_score)
    assert "logged_out" in texts(explained)
    assert [new[word.start : word.end] for word in explained.all_words][2:6] == [
        "replaced",
        "a",
        "cable",
        "ferry",
    ]
    assert max(explained.all_words, key=lambda word: word.score).text == "cable"


WORDS = st.sampled_from(
    ["the", "poop", "1999", "[[", "]]", "LOL", "!", "\n", "橋", "http://x.example/a", "٣", "²", "1,5"]
)
TEXTS = st.lists(WORDS, max_size=12).map(" ".join) | st.text(max_size=40)


@given(old=TEXTS, new=TEXTS, comment=st.none() | TEXTS)
def test_being_logged_out_is_never_enough(judge, model, bundles, old, new, comment):
    address, temporary, account = (
        judge(new, old, user=user, comment=comment) for user in ("192.0.2.1", "~2025-1-2", "Ada")
    )
    assert address == temporary
    assert 0 <= logit(address.edit_score) - logit(account.edit_score) < 2.3  # Ten times the odds.
    assert not address.flagged or account.edit_score > bundles["edits"].manifest.parameters["base_rate"]


@given(old=TEXTS, new=TEXTS, user=st.sampled_from(["192.0.2.1", "Ada", None]))
def test_a_reason_is_true_of_its_edit(judge, old, new, user):
    verdict = judge(new, old, explain=True, user=user, comment="note")
    said = texts(verdict)
    assert len(said.keys() - {"comment", "logged_out"}) <= MAX_REASONS
    assert "logged_out" not in said or user == "192.0.2.1"
    assert "external_link" not in said or "http" in new
    assert "new_page" not in said or not old
    assert "removal" not in said or len(new.encode()) < len(old.encode())
    assert said.get("comment") != "has no comment"
    assert all(new[word.start : word.end] == word.text for word in verdict.all_words if "\0" not in new)
