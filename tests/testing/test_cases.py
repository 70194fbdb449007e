"""Case files: how they read, and how their mistakes are told."""

import json
import random
from datetime import date
from decimal import Decimal

import pytest

from recado import ConfigError, User
from recado.testing.cases import read_cases
from recado.testing.patterns import appears, fits, with_days

GOOD = """\
users:
  ana: {tenant: north, locale: es}
cases:
  - name: págale
    turns:
      - say: pay
        calls: {pay: {amount: 5}}
      - approve
"""


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(content, name="cases.yaml"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_cases(name)

    return read


@pytest.mark.parametrize(
    ("old", "new", "line", "told"),
    [
        ("calls:", "cals:", 7, "unknown key 'cals'. Did you mean 'calls'?"),
        ("say:", "Say:", 6, "Did you mean 'say'?"),
        ("tenant:", "tennant:", 2, "Did you mean 'tenant'?"),
        ("locale: es", "locale: klingon", 2, "Unknown locale"),
        ("say: pay", "say: pay: now", 6, "in quotes"),
        ("say: pay", 'say: "pay', 6, "quoted"),
        ("say: pay", "say:", 6, "exactly one of"),
        ("say: pay", "say: on <tomorrow>", 6, "<today+1>"),
        ("say: pay", "say: on <today+1|month>", 6, "|weekday"),
        ("amount: 5", "amount: {regex: '('}", 7, "regex"),
        ("amount: 5}}", "amount: 5}", 7, "flow"),
        ("        calls", "\tcalls", 7, "spaces"),
        ("- approve", "- aprove", 8, "a turn is"),
        ("- approve", "  say: again", 8, "given twice"),
        ("- approve", "- {approve: true, user: sol}", 8, "no user 'sol'"),
        ("- approve", "- {say: hi, asks: perhaps}", 8, "'maybe'"),
        ("- approve", "- {say: hi, outcome: done}", 8, "'succeeded'"),
        ("- approve", "- {say: hi, says: {Total: 5}}", 8, "in quotes"),
        ("say: pay", "reject: true", 6, "Start with `say`"),
        ("    turns:", "    changes: {a: 1}\n    turns:", 5, "state:"),
        ("    turns:", "    given: {a: 1}\n    turns:", 5, "reset:"),
        ("- name: págale\n    turns", "- turns", 4, "'name' is missing"),
        ("- approve\n", "- approve\n  - {name: págale, turns: [say: hi]}", 9, "another case"),
        ("    turns:", "    user:\n    turns:", 5, "is empty"),
        ("- approve", "- approve: no", 8, "should be true"),
        ("cases:", "reset: json:nothing\ncases:", 3, "can't be imported"),
        ("cases:", "state: os:sep\ncases:", 3, "a function"),
    ],
)
def test_a_mistake_is_named_once_by_its_line(read, old, new, line, told):
    with pytest.raises(ConfigError) as raised:
        read(GOOD.replace(old, new))
    [message] = str(raised.value).splitlines()
    assert message.startswith(f"cases.yaml:{line}: ") and told in message


def test_json_lines_count_blank_lines_and_the_settings(read):
    case = json.dumps({"name": "a", "turns": [{"say": "hi"}]})
    assert read(f'\ufeff{{"users": {{"ana": null}}}}\r\n\r\n{case}\r\n', "c.jsonl").users
    for wrong in ('{"name": "b", "turns": [{"sya": "hi"}]}', case[:-1], "[]", '{"a": 1, "a": 2}'):
        with pytest.raises(ConfigError, match=r"^c.jsonl:4: "):
            read(f'{{"users": {{}}}}\n\n{case}\n{wrong}', "c.jsonl")


@pytest.mark.parametrize("name", ["c.json", "c.yaml"])
@pytest.mark.parametrize("escaped", [True, False])
def test_json_is_read_as_json_and_its_mistakes_have_their_line(read, name, escaped):
    said = 'ok 👍 [{,"\u2028\x7f/'
    cases = [{"name": "a", "turns": [{"say": said}]}, {"name": "b", "turns": [{"say": "x"}]}]
    text = json.dumps({"cases": cases}, indent="\t", ensure_ascii=escaped)
    assert read(text.encode("utf-16"), name).cases[0].turns[0].say == said
    for wrong in ('"sya": "x"', '"say": "x", "say": "y"'):
        with pytest.raises(ConfigError, match=f"^{name}:15: "):
            read(text.replace('"say": "x"', wrong), name)
    with pytest.raises(ConfigError, match=r"^c.json:15: .* not JSON"):
        read(text.replace('"x"', "None"), "c.json")


def test_an_emoji_that_is_escaped_in_yaml_is_one_character(read):
    suite = read('- name: a\n  turns:\n  - say: "\\ud83d\\udc4d"')
    assert suite.cases[0].turns[0].say == "👍"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_reads_the_same(read, encoding):
    assert read(GOOD.replace("\n", "\r\n").encode(encoding)).cases == read(GOOD).cases


def test_another_encoding_is_refused_by_its_line(read):
    with pytest.raises(ConfigError, match=r"cases.yaml:4: .*UTF-8"):
        read(GOOD.encode("cp1252"))


@pytest.mark.parametrize("text", ["no", "yes", "true", "2", "20.50", "12:30", "007", "2027-01-05"])
def test_a_message_is_what_was_typed(read, text):
    assert read(GOOD.replace("say: pay", f"say: {text}")).cases[0].turns[0].say == text


def test_anchors_and_merges_work(read):
    suite = read("- &first {name: a, tags: x, turns: [say: hi]}\n- {<<: *first, name: b}")
    assert [(case.name, case.tags) for case in suite.cases] == [("a", ["x"]), ("b", ["x"])]


@pytest.mark.parametrize(
    "content", ["", "just text", "[]", "&a [*a]", "- " * 2000, "a: 1\n---\nb: 2"]
)
def test_a_file_with_no_cases_is_an_error(read, content):
    with pytest.raises(ConfigError, match=r"^cases.yaml"):
        read(content)


def test_aliases_cannot_blow_a_file_up(read, monkeypatch):
    monkeypatch.setattr("recado.testing.documents.MAX_VALUES", 1000)
    levels = [f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]" for n in range(30)]
    with pytest.raises(ConfigError, match="1,000 values"):
        read("\n".join(["a0: &a0 x", *levels]))


def test_a_damaged_file_reads_or_is_an_error_with_a_line(read):
    chance = random.Random(8)
    pieces = [*"-:{}[]'\"\n\t#&*<>", " 1", "null", "- ", "\0", "cases", "[1]", "{a: 1}"]
    for _ in range(300):
        at = chance.randrange(len(GOOD))
        try:
            read(GOOD[:at] + chance.choice(pieces) + GOOD[at + chance.randrange(12) :])
        except ConfigError as error:
            assert str(error).split(":")[1].isdigit()


def test_days_count_from_today_in_the_users_language():
    written = (
        "<today> <today-1> <workday+2> <workday-1> <friday> <Friday+7> <saturday> "
        "<today+3|weekday> <today+3|date> <today+3|day> <b>"
    )
    assert with_days({"in": [written]}, User("ana", locale="es"), date(2027, 1, 1))["in"] == [
        "2027-01-01 2026-12-31 2027-01-05 2026-12-31 2027-01-08 2027-01-15 2027-01-02 "
        "lunes 4 de enero 4 <b>"
    ]


def test_values_are_compared_by_what_they_mean():
    assert fits(20, "20.00") and fits(Decimal("0.1"), 0.1) and fits({"a": 1}, {"a": 1, "b": 2})
    assert fits({"any_of": [1, {"regex": "^p-"}]}, "P-1") and fits([{"a": 1}], [{"a": 1}])
    for pair in [(1, True), (7, "007"), ([1], [1, 2]), ({"regex": "None"}, None), ({"a": 1}, 1)]:
        assert not fits(*pair)


def test_a_phrase_is_found_whatever_its_accents_but_not_inside_a_number():
    assert appears("miercoles 5", "El MIÉRCOLES\u00a05.") and appears(Decimal("89.90"), "$89.90.")
    assert not any(appears(5, text) for text in ("45", "50", "4.5", "5.25", "1,5"))
