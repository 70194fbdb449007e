"""Documents: reading files, finding passages, and keeping up with the folder."""

import asyncio
import os
import random
import sqlite3
import sys
import unicodedata
from contextlib import closing
from pathlib import Path

import pytest
from pypdf import PdfWriter

from bench.documents import DATA, missed
from recado import Assistant, ConfigError, User, anyone
from recado.demo import USERS, build
from recado.sources import Documents
from recado.sources.documents import folder, index, reading
from recado.sources.documents.reading import passages_of
from recado.testing import Scripted

ANA = User("ana", "casa")
HANDBOOK = DATA / "handbook"


def put(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def using(source, *steps, **options):
    source = Documents(source, allow=anyone) if isinstance(source, Path) else source
    return Assistant(Scripted(*steps), tools=[source], store="sqlite:///:memory:", **options)


async def ids(assistant, query, user=ANA, tool="search_documents"):
    [call] = (await assistant.call(tool, {"query": query}, user=user)).calls
    assert call.status == "success"
    return [each["id"] for each in call.data]


@pytest.fixture
def opened_files(monkeypatch):
    names = []
    monkeypatch.setattr(folder, "passages_of", lambda p: names.append(p.name) or passages_of(p))
    return names


async def test_only_its_owner_can_read_an_index(tmp_path):
    async with using(Documents(HANDBOOK, allow=anyone, index=tmp_path / "i.db")):
        modes = {each.name: each.stat().st_mode & 0o777 for each in tmp_path.iterdir()}
    assert modes == dict.fromkeys(["i.db", "i.db-wal", "i.db-shm"], 0o600)


async def test_each_format_is_found_with_or_without_accents_and_in_other_forms():
    expected = {
        "contrasena": "seguridad.md#1",
        "CONTRASEÑAS": "seguridad.md#1",
        unicodedata.normalize("NFD", "portátiles"): "seguridad.md#2",
        "instalar": "seguridad.md#5",
        "autorizaciones": "oficina.txt#1",
        "conexion": "remoto.pdf#2",
        "uploading receipts": "expenses.html#1",
        "expired": "leave.md#2",
    }
    async with using(HANDBOOK) as assistant:
        assert {query: (await ids(assistant, query))[0] for query in expected} == expected
        for unseen in ("sabbatical", "pageview", "padding", "intranet", "owner"):
            assert await ids(assistant, unseen) == []


def test_a_passage_reads_as_on_the_page_under_its_headings(tmp_path):
    page = passages_of(HANDBOOK / "expenses.html")
    assert page[0][1].endswith("with the next salary.")
    assert page[1] == (
        "Expenses › Daily limits",
        "Item | Limit\n|---|\nHotel | €140 a night\nMeals | €45 a day",
    )
    assert passages_of(HANDBOOK / "leave.md")[0][0] == "Time off › Annual leave"
    assert "# Pide una licencia" in passages_of(HANDBOOK / "seguridad.md")[4][1]
    assert [title for title, _ in passages_of(HANDBOOK / "remoto.pdf")] == ["p. 1", "p. 2", "p. 3"]
    put(tmp_path, {"a.md": "# Hours\n## Closed on Sundays\n## Weekdays\n9 to 5"})
    assert [text for _, text in passages_of(tmp_path / "a.md")] == ["Closed on Sundays", "9 to 5"]


@pytest.mark.parametrize(
    "hidden",
    [
        "<!-- secret\n\nsecret -->",
        "<script>if (a < b) secret()</script>",
        "<div hidden><div>secret</div>secret</div>",
        '<p style="color: red; display: none">secret</p>',
        "<input hidden>",
        "<ul><li hidden>secret</ul>",
    ],
)
@pytest.mark.parametrize("name", ["a.html", "a.md"])
def test_what_a_page_hides_is_not_indexed(tmp_path, name, hidden):
    put(tmp_path, {name: f"<p>Before.</p>\n\n{hidden}\n\n<p>After.</p>"})
    assert passages_of(tmp_path / name) == [("", "Before.\nAfter.")]


def test_a_table_keeps_its_rows_and_a_long_one_its_header(tmp_path):
    rows = [f"city {n} | {n} days" for n in range(100)]
    cells = (row.replace(" | ", "</p></td><td><p>") for row in rows)
    put(
        tmp_path,
        {
            "a.md": "\n".join(["Place | Time", "--- | ---", *rows]),
            "a.html": "<table><tr><th>Place<th>Time"
            + "".join(f"<tr><td><p>{each}</p></td></tr>" for each in cells),
        },
    )
    for name in ("a.md", "a.html"):
        lines = [text.split("\n") for _, text in passages_of(tmp_path / name)]
        assert len(lines) > 1
        assert {each[0] for each in lines} == {"Place | Time"}
        assert [row for each in lines for row in each[2:]] == rows


@pytest.mark.parametrize("name", ["leave.md", "seguridad.md", "oficina.txt", "expenses.html"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, name):
    text = (HANDBOOK / name).read_text("utf-8")
    for saved in [
        text.replace("\n", "\r\n").encode("cp1252"),
        text.replace("\n", "\r").encode("utf-8-sig"),
        text.encode("utf-16"),
        unicodedata.normalize("NFD", text).replace("# ", "#\xa0"),
    ]:
        put(tmp_path, {name.upper(): saved})
        assert passages_of(tmp_path / name.upper()) == passages_of(HANDBOOK / name)


def test_cutting_a_file_loses_no_word_and_keeps_passages_short(tmp_path):
    rng = random.Random(7)
    for _ in range(100):
        words = [f"w{n}" * rng.choice([1, 1, 20]) for n in range(rng.randrange(1, 600))]
        text = "".join(w + rng.choices([" ", ". ", "\n", "\n\n"], [30, 3, 1, 1])[0] for w in words)
        name = rng.choice(["a.md", "a.txt", "a.html"])
        found = [text for _, text in passages_of(put(tmp_path, {name: text}) / name)]
        assert " ".join(found).replace(".", "").split() == words
        assert max(map(len, found)) <= reading.PASSAGE_SIZE


async def test_most_model_labelled_questions_find_their_answer(tmp_path):
    assert len(await missed(tmp_path)) <= 8


async def test_a_figure_is_found_without_its_footnote_mark(tmp_path):
    async with using(put(tmp_path, {"a.txt": "Fee: 25¹"})) as assistant:
        assert (await ids(assistant, "25"), await ids(assistant, "251")) == (["a.txt#1"], [])


async def test_a_query_is_only_words():
    async with using(HANDBOOK) as assistant:
        for query in ['"hotel', "hotel* NOT (", "terms: hotel'; --", "{hotel}^"]:
            assert "expenses.html#2" in await ids(assistant, query)
        assert await ids(assistant, "¿?") == await ids(assistant, "") == []


async def test_files_that_a_user_may_not_see_take_no_place_in_the_ranking(tmp_path):
    put(tmp_path, {f"other/{n}.md": "# Refund\nRefund, refund." for n in range(30)})
    put(tmp_path, {"casa/a.md": "A long text that mentions a refund only in passing."})
    source = Documents(tmp_path, allow=anyone, visible=lambda u, p: p.startswith(f"{u.tenant}/"))
    async with using(source) as assistant:
        assert await ids(assistant, "refund") == ["casa/a.md#1"]
        assert await ids(assistant, "refund", User("eve", "nowhere")) == []


async def test_a_rule_that_raises_shows_nothing():
    async with using(Documents(HANDBOOK, allow=anyone, visible=lambda u, p: 1 / 0)) as assistant:
        [call] = (await assistant.call("search_documents", {"query": "hotel"}, user=ANA)).calls
    assert (call.status, call.data) == ("error", None)


async def test_where_too_many_passages_match_the_telling_ones_still_come_first(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(index, "MAX_RANKED", 10)
    put(tmp_path, {f"a{n}.txt": "shop policy" if n % 2 else "shop rules" for n in range(40)})
    put(tmp_path, {"x.txt": "policy rules", "z/z.txt": "unicorn"})
    async with using(tmp_path) as assistant:
        for query, best in [("shop unicorn", "z/z.txt#1"), ("policy rules", "x.txt#1")]:
            found = await ids(assistant, query)
            assert (found[0], len(set(found))) == (best, 5)
    async with using(
        Documents(tmp_path, allow=anyone, visible=lambda u, p: "x." in p)
    ) as assistant:
        assert await ids(assistant, "policy unicorn") == ["x.txt#1"]


async def test_only_what_changed_is_read_again_after_a_restart(tmp_path, opened_files):
    root = put(tmp_path / "d", {"same.md": "alpha", "edited.md": "beta", "gone.md": "gamma"})
    source = Documents(root, allow=anyone, index=root / "index.db")
    async with using(source):
        opened_files.clear()
    before = (root / "edited.md").stat()
    await asyncio.sleep(0.02)  # The file system's clock ticks.
    put(root, {"edited.md": "zeta", "new.md": "delta"})
    os.utime(root / "edited.md", ns=(before.st_atime_ns, before.st_mtime_ns))
    (root / "gone.md").unlink()
    async with using(source) as assistant:
        found = await ids(assistant, "alpha zeta delta")
        assert sorted(found) == ["edited.md#1", "new.md#1", "same.md#1"]
        assert await ids(assistant, "beta gamma") == []
    assert (opened_files, source.unreadable) == (["edited.md", "new.md"], {})


async def test_an_index_from_an_earlier_reader_is_read_again(tmp_path):
    root = put(tmp_path / "d", {"a.html": "Lamp $14<sup>95</sup>", "b.csv": "Desk,80"})
    status = (root / "a.html").stat()
    with closing(index.Index(tmp_path / "i.db")) as earlier:  # As 0.3.0 left it.
        stamp = f"1 {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        earlier.put("a.html", stamp, [("", "Lamp $1495")])
    async with using(Documents(root, allow=anyone, index=tmp_path / "i.db")) as assistant:
        assert await ids(assistant, "1495") == []
        assert sorted(await ids(assistant, "14 desk")) == ["a.html#1", "b.csv#1"]


async def test_a_withdrawn_text_is_never_served_and_a_new_one_soon_is(tmp_path, monkeypatch):
    put(tmp_path, {"a.md": "old price", "b.md": "old offer"})
    async with using(tmp_path) as assistant:
        put(tmp_path, {"a.md": "the new price"})
        (tmp_path / "b.md").unlink()
        assert (await ids(assistant, "old"), await ids(assistant, "new")) == ([], ["a.md#1"])
    monkeypatch.setattr(folder, "MIN_REST_SECONDS", 0.01)
    async with using(tmp_path) as assistant, asyncio.timeout(20):
        put(tmp_path, {"c/c.md": "later"})
        while await ids(assistant, "later") != ["c/c.md#1"]:
            await asyncio.sleep(0.01)


async def test_two_assistants_share_an_index_file(tmp_path):
    root = put(tmp_path / "d", {f"{n}.md": f"word{n}" for n in range(50)})
    pair = [using(Documents(root, allow=anyone, index=tmp_path / "i.db")) for _ in "ab"]
    await asyncio.gather(*(each.__aenter__() for each in pair))
    try:
        assert [await ids(each, "word7") for each in pair] == [["7.md#1"]] * 2
    finally:
        await asyncio.gather(*(each.__aexit__() for each in pair))


async def test_each_file_that_is_left_out_is_named_once_with_the_cause(
    tmp_path, caplog, monkeypatch
):
    monkeypatch.setattr(reading, "MAX_BYTES", 10_000)
    root = put(tmp_path / "d", {"good.md": "fine", ".git/x": "", "a.pptx": "", "cut.pdf": "%PDF-"})
    put(root, {"big.txt": "x" * 10_001, "nul.txt": b"a\0b", "mixed.txt": "año".encode() + b"\xf1"})
    (root / "out.md").symlink_to(put(tmp_path, {"secret.md": "secret"}) / "secret.md")
    put(root, {"empty.md": "", "a.docx": "PK", "~$a.docx": "A lock"})
    os.mkfifo(root / "pipe.txt")
    scan, locked = PdfWriter(), PdfWriter(clone_from=HANDBOOK / "remoto.pdf")
    scan.add_blank_page(100, 100)
    scan.write(root / "scan.pdf")
    locked.encrypt("password")
    locked.write(root / "locked.pdf")
    causes = {
        "a.docx": "damaged",
        "a.pptx": "format is none of",
        "big.txt": "larger than",
        "cut.pdf": "damaged",
        "empty.md": "no text",
        "locked.pdf": "password",
        "mixed.txt": "Save it as UTF-8",
        "nul.txt": "NUL",
        "out.md": "out of the folder",
        "pipe.txt": "neither a file",
        "scan.pdf": "OCR",
    }
    source = Documents(root, allow=anyone)
    async with using(source) as assistant:
        assert source.unreadable.keys() == causes.keys()
        assert all(words in source.unreadable[name] for name, words in causes.items())
        put(root, {"good.md": "still fine", "nul.txt": "fine now"})
        assert sorted(await ids(assistant, "fine secret")) == ["good.md#1", "nul.txt#1"]
    assert "nul.txt" not in source.unreadable
    assert [caplog.text.count(f"{name}'") for name in causes] == [1] * len(causes)


async def test_a_mistake_in_setting_up_is_named(tmp_path, monkeypatch):
    async def later(user, path):
        return False

    with closing(sqlite3.connect(tmp_path / "shop.db")) as db:
        db.execute("CREATE TABLE files (name)")
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    monkeypatch.delitem(sys.modules, "recado.sources.documents.pdf", raising=False)
    for root, options, words in [
        (tmp_path / "absent", {}, "absent' is not a folder"),
        (tmp_path, {"allow": None}, "has no rule"),
        (tmp_path, {"visible": later}, "plain def"),
        (tmp_path, {"visible": anyone}, r"\(user, path\)"),
        (tmp_path, {"index": tmp_path / "shop.db"}, "another database"),
        (tmp_path, {"index": tmp_path / "no/i.db"}, "i.db' can't be used"),
        (HANDBOOK, {}, "'remoto.pdf'. PDF needs the extra"),
    ]:
        with pytest.raises(ConfigError, match=words):
            await using(Documents(root, **{"allow": anyone, **options})).__aenter__()


async def test_the_demo_shows_each_user_the_policies_that_are_theirs():
    async with build(Scripted()) as assistant:

        async def files(name, query):
            found = await ids(assistant, query, USERS[name], "search_policies")
            return [each.partition("#")[0] for each in found]

        assert (await files("ben", "warranty"))[0] == "casa/warranty.md"
        assert await files("berg", "warranty") == ["nordic/terms.md"]
        assert await files("sol", "excepcion") == ["casa/staff/excepciones.md"]
        assert await files("ana", "excepcion") == []
