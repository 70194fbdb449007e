"""What every language's folder must hold."""

import re
import tomllib
import tracemalloc

import pytest

from recado import User
from recado.guards.answers import plain_answer
from recado.guards.claims import Evidence, first_fault
from recado.lang import languages
from training.corpora import DATA

ENGLISH = languages()["en"]
each_language = pytest.mark.parametrize("code", languages())


def table(language):
    return tomllib.loads((language.folder / "words.toml").read_text("utf-8"))


@each_language
def test_it_has_every_phrase_with_the_same_blanks(code):
    def blanks(language):
        return {name: text.count("{}") for name, text in language.phrases.items()}

    assert blanks(languages()[code]) == blanks(ENGLISH)


@each_language
def test_it_has_the_lists_actions_and_things_that_english_has(code):
    own, english = table(languages()[code]), table(ENGLISH)
    assert own["lists"].keys() >= english["lists"].keys()
    assert (own["actions"].keys(), own["things"].keys()) == (
        english["actions"].keys(),
        english["things"].keys(),
    )


@each_language
def test_its_weights_are_under_a_megabyte(code):
    assert sum(each.stat().st_size for each in languages()[code].folder.glob("*.bin")) < 1_000_000


@each_language
@pytest.mark.parametrize("phrase", ["type_yes", "type_approve"])
def test_what_the_user_is_told_to_type_is_a_yes(code, phrase):
    [word] = re.findall(r"[\"«„“]\s?(.+?)\s?[\"»“”]", languages()[code].phrases[phrase])
    assert plain_answer(word, User("ana", locale=code))


@each_language
def test_the_commonest_yeses_agree_whatever_the_detector_has_learned(code):
    for text in ("ok", "OK.", languages()[code].phrases["yes"]):
        assert plain_answer(text, User("ana", locale=code))


@each_language
def test_no_word_of_agreement_orders_a_cancellation(code):
    lists = languages()[code].words
    entries = [*lists["yes"].entries, *lists["ok"].entries]
    assert [each for each in entries if "cancel" in lists.orders_in(each)] == []


@each_language
def test_no_answer_that_withholds_consent_is_a_plain_yes(code):
    lines = (DATA / code / "withholds.txt").read_text("utf-8").splitlines()
    for locale in {code, "en"}:
        assert [line for line in lines if plain_answer(line, User("ana", locale=locale))] == []


def test_long_words_are_not_kept_in_memory():
    def review(word):
        first_fault(f"I moved {word}.", Evidence({"move": ""}, asked=f"Do {word}"), User("ana"))

    review("x" * 5000)
    tracemalloc.start()
    for number in range(100):
        review(f"{number}{'x' * 5000}")
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < 300_000
