"""Each format reads as a person sees it, above all where that changes a figure."""

import random

import pytest
from pypdf.annotations import FreeText

from recado.sources.documents import ooxml
from recado.sources.documents.blocks import Unreadable
from recado.sources.documents.reading import PASSAGE_SIZE, passages_of
from tests.sources.files import UP, at, excel, grid, pdf, run, word

ZONES = "Zone | Size | Price\n|---|\nNorth | S | 5\nNorth | L | 9"


@pytest.fixture
def passages(tmp_path):
    def passages(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return passages_of(tmp_path / name)

    return passages


@pytest.fixture
def text(passages):
    return lambda name, content: "\n".join(text for _, text in passages(name, content))


@pytest.mark.parametrize(
    ("html", "seen"),
    [
        ("$14<sup>95</sup>", "$14^95^"),
        ("$14<sup>9</sup><sup><b>5</b></sup> or 14<sub>95</sub>", "$14^95^ or 14_95"),
        ("The 1<sup>st</sup> kg of CO<sub>2</sub>", "The 1st kg of CO2"),
        ("<del>30</del><ins>45</ins> days", "~~30~~ 45 days"),
        ("<s>was <b>30</b></s>, 4<b>5</b>", "~~was 30~~, 45"),
        ('25<sup><a href="#n">1</a></sup> or 25<a href="#n">1</a>', "25^1^ or 25 1"),
        ('14<span style="vertical-align: super">95</span>', "14^95^"),
        ("<style>p .a{text-decoration:line-through}</style><p><i class=a>8</i>6", "~~8~~ 6"),
        ("<style>.a{color:red} ::x(({vertical-align:sub}</style>1<span class=a>5</span>", "15"),
        ('$14<span class="cents">95</span>', "$14 95"),
        ("<del><p>One.<p>Two.</del>", "~~One.~~\n~~Two.~~"),
        ("<ol start=4><li><p>Pay<li value=7>Go</ol>", "4. Pay\n7. Go"),
        ('Wi-Fi <img alt="no"> <input type=checkbox checked>', "Wi-Fi no ☒"),
        ("<font>" * 3000 + "Deep", "Deep"),
        (
            "<table><tr><th>Zone<th>Size<th>Price<tr><td rowspan=2>North<td>S<td>5<tr><td>L<td>9",
            ZONES,
        ),
        (
            "<table><tr><th rowspan=2>To<th colspan=2>Price<tr><th>S<th>L"
            "<tr><td>A<td colspan=2>Free<tr><td><td>1|2<td><p>3<p>4",
            "To | Price S | Price L\n|---|\nA | Free | Free\n- | 1\\|2 | 3; 4",
        ),
        ("<table><tr><td>Menu<td><h2>Terms</h2><p>One.<p>Two.", "Menu\nOne.\nTwo."),
    ],
    ids=lambda each: each[:30],
)
def test_a_page_keeps_what_changes_a_figure(text, html, seen):
    assert text("a.html", html) == seen


@pytest.mark.parametrize(
    ("declared", "saved", "words"),
    [
        ("iso-8859-15", "iso-8859-15", "25 €"),
        ("iso-8859-1", "cp1252", "25 €"),
        ("iso-8859-1", "utf-8", "25 € al año"),
        ("macintosh", "mac-roman", "25 al año"),
        ("windows-1251", "cp1251", "Стоимость 25"),
    ],
)
def test_a_page_is_read_in_the_charset_that_it_declares(text, declared, saved, words):
    assert text("a.html", f'<meta charset="{declared}"><p>{words}'.encode(saved)) == words


@pytest.mark.parametrize(
    ("markdown", "seen"),
    [
        ("---\nNote: fees rose.\n\nThe fee is 5.\n\n---\nEnd.", "The fee is 5."),
        ("---\nImportant: the fee is 5.\n\n---\nEnd.", "the fee is 5."),
        ("---\nfee: 5\n\n---\nEnd.", "fee: 5"),
        ("---\n\nfee: 5\n\n---\nEnd.", "fee: 5"),
        ("<table><tr><td>A</td><td>B</td></tr>\n\n<tr><td>5</td><td>9</td></tr></table>", "5 | 9"),
        ("| A | B |\n|--|--|\n|  | 9 |", "A | B\n|---|\n- | 9"),
    ],
)
def test_markdown_loses_nothing_to_a_rule_or_an_empty_line(text, markdown, seen):
    assert seen in text("a.md", markdown)


@pytest.mark.parametrize("name", ["a.md", "a.html"])
def test_a_long_struck_out_text_is_struck_out_in_each_passage(passages, name):
    old = " ".join(["The old fee is 5."] * 150)
    found = passages(name, f"~~{old}~~" if name == "a.md" else f"<del>{old}</del>")
    assert len(found) > 2
    assert all(text.startswith("~~T") and text.endswith(".~~") for _, text in found)


@pytest.mark.parametrize(
    ("content", "seen"),
    [
        ("Zone,Size,Price\r\nNorth,S,5\r\n\r\nNorth,L,9\r\n,,\r\n", ZONES),
        ("sep=;\nZone;Size;Price\nNorth;S;5\nNorth;L;9", ZONES),
        ("Zone\tSize\tPrice\nNorth\tS\t5\nNorth\tL\t9".encode("utf-16"), ZONES),
        ("Rates, 2027\n\nZone;Size;Price\nNorth;S;5\nNorth;L;9", f"Rates, 2027\n{ZONES}"),
        ("España;1,5\nPerú;2,5".encode("cp1252"), "España | 1,5\nPerú | 2,5"),
        ('A,B\n"x, ""y""\nz", "1,200"', 'A | B\n|---|\nx, "y" z | 1,200'),
        ("From,2027\nZone,Size,Price\nNorth,S,5\nNorth,L,9", f"From | 2027\n{ZONES}"),
        ("Price\n1,5\n2,25\n", "Price\n1,5\n2,25"),
        ("A,B\nx,1\n\nC,D\ny,2", "A | B\n|---|\nx | 1\nC | D\n|---|\ny | 2"),
    ],
)
def test_a_csv_file_reads_the_same_however_it_was_saved(text, content, seen):
    assert text("a.csv", content) == seen


def test_a_quote_that_would_swallow_rows_is_an_error(text):
    with pytest.raises(Unreadable, match="Check the quotes"):
        text("a.csv", 'A,B\n"x,1\ny,2\n')


def test_in_every_passage_of_any_table_each_cell_is_under_its_own_column(passages):
    chance = random.Random(5)
    for _ in range(40):
        names = [f"col{n}" for n in range(chance.choice([2, 5, 30, 90]))]
        rows = [
            [chance.choice(["", "x" * 20, "y"]) and f"{name}-{row}" for name in names]
            for row in range(chance.randrange(1, 60))
        ]
        found = []
        for _, text in passages("a.csv", "\n".join(map(",".join, [names, *rows]))):
            assert len(text) < 2 * PASSAGE_SIZE
            header = None
            for line in text.split("\n"):
                cells = [each.strip() for each in line.split("|")]
                if cells == names:
                    header = cells
                elif ": " in line:
                    found += [tuple(each.split(": ")) for each in line.split("; ")]
                elif line != "|---|":
                    found += zip(header, cells, strict=True)
        wanted = {each for row in rows for each in zip(names, row, strict=True) if each[1]}
        assert {each for each in found if each[1] not in ("", "-")} == wanted


@pytest.mark.parametrize(
    ("after", "seen"),
    [
        (run("95", UP), "14^95^"),
        (run("9", '<w:rStyle w:val="Cents"/>') + run("5", '<w:position w:val="8"/>'), "14^95^"),
        (run("30", "<w:dstrike/>") + run("45"), "14 ~~30~~ 45"),
        (run("9", "<w:vanish/>") + run("0", '<w:vanish w:val="0"/>'), "140"),
        (
            f"<w:del><w:r><w:delText>3</w:delText></w:r></w:del><w:ins>{run('5', UP)}</w:ins>",
            "14^5^",
        ),
        (f"<w:r><w:noBreakHyphen/></w:r>{run('20')}", "14-20"),
        (f'<w:r><w:sym w:font="Symbol" w:char="F0B1"/></w:r>{run("2")}', "14±2"),
        ('<w:r><w:footnoteReference w:id="7"/></w:r>', "14^1^\n^1^ With tax."),
    ],
)
def test_a_word_file_keeps_what_changes_a_figure(passages, after, seen):
    heading = f'<w:p><w:pPr><w:pStyle w:val="H"/></w:pPr>{run("Fees")}</w:p>'
    assert passages("a.docx", word(f"{heading}<w:p>{run('14')}{after}</w:p>")) == [("Fees", seen)]


def test_a_merged_cell_of_a_word_table_is_in_each_of_its_rows(text):
    def row(*cells, merge=""):
        first, *rest = (f"<w:p>{run(each)}</w:p></w:tc>" for each in cells)
        return f"<w:tr><w:tc><w:tcPr>{merge}</w:tcPr>{first}<w:tc>{'<w:tc>'.join(rest)}</w:tr>"

    rows = (
        row("Zone", "Size", "Price")
        + row("North", "S", "5", merge='<w:vMerge w:val="restart"/>')
        + row("", "L", "9", merge="<w:vMerge/>")
    )
    assert text("a.docx", word(f"<w:tbl>{rows}</w:tbl>")) == ZONES


@pytest.mark.parametrize(
    ("cell", "seen"),
    [
        (('s="1"', "<v>0.15</v>"), "15%"),
        (('s="2"', "<v>46447</v>"), "2027-03-01"),
        (('s="3"', "<f>11/2</f><v>5.5</v>"), "5.50 €"),
        (('s="4"', "<v>-5</v>"), "-5"),
        (('s="5"', "<v>80</v>"), "~~80.00 €~~"),
        (("", "<f>2*3</f><v/>"), "(not calculated: =2*3)"),
        (
            (
                't="inlineStr"',
                f"<is><r><t>14</t></r><r><rPr>{UP.replace('w:', '')}</rPr><t>95</t></r></is>",
            ),
            "14^95^",
        ),
    ],
)
def test_a_cell_of_a_workbook_reads_as_excel_shows_it(text, cell, seen):
    assert text("a.xlsx", excel([["A", "B"], ["x", cell]])) == f"A | B\n|---|\nx | {seen}"


def test_a_sheet_keeps_its_name_and_merged_cells_and_nothing_that_is_hidden(passages):
    rows = [["2027"], ["Zone", "Size", "Price"], ["North", "S", "5"], ["", "L", "9"], ["Hidden"]]
    merged = '<mergeCells><mergeCell ref="A1:C1"/><mergeCell ref="A3:A4"/></mergeCells>'
    assert passages("a.xlsx", excel(rows, merged)) == [("Rates", f"2027\n{ZONES}")]


def test_a_small_file_that_unpacks_to_too_much_is_refused(text, monkeypatch):
    monkeypatch.setattr(ooxml, "MAX_BYTES", 100_000)
    with pytest.raises(Unreadable, match="unpacked"):
        text("a.docx", word("<w:p/>" * 20_000))
    with pytest.raises(Unreadable, match="unpacked"):
        text("a.html", "<table><tr><th colspan=1000 rowspan=0>" + "x" * 1000 + "<tr>" * 100)


@pytest.mark.parametrize(
    ("content", "seen"),
    [
        (at(50, 700, "($14) Tj /F 7 Tf 3 Ts (95) Tj /F 10 Tf 0 Ts ( each) Tj"), "$14^95^ each"),
        (at(50, 700, "(Fee 25) Tj /F 6 Tf 30 4 Td (1) Tj"), "Fee 25^1^"),
        (f"0 1 -1 0 600 0 cm {at(50, 300, '($14) Tj /F 7 Tf 3 Ts (95) Tj')}", "$14^95^"),
        (at(50, 700, "[(cr) -110 (´) 445 (edito, a) -110 (˜) 445 (no)] TJ"), "crédito, año"),
        (at(50, 700, "cr´edito, it´s"), "crédito, it´s"),
        (at(50, 700, "80 60") + "50 703 m 61 703 l S 64 699 m 75 699 l S", "~~80~~ 60"),
        (at(50, 700, "A long devo-") + at(50, 688, "lution"), "A long devolution"),
        (
            grid(["Zone", "S", "L"], ["North", "", "9"], ["", "7", ""], ["South", "5", "8"]),
            "Zone | S | L\n|---|\nNorth | | 9\n- | 7 |\nSouth | 5 | 8",
        ),
        (
            at(50, 700, "Left one") + at(50, 688, "ends.") + at(300, 700, "Right one."),
            "Left one ends. Right one.",
        ),
    ],
)
def test_a_pdf_keeps_what_changes_a_figure(text, content, seen):
    assert text("a.pdf", pdf(content)) == seen


def test_borders_part_cells_that_almost_touch_and_tell_a_merged_one(text):
    cells = [(52, 700, "Zone"), (102, 700, "S"), (152, 700, "L"), (52, 680, "North")]
    cells += [(143, 680, "5"), (152, 680, "9"), (52, 660, "South"), (140, 660, "Free")]
    borders = [(50, 655), (100, 655), (150, 675), (200, 655)]
    drawn = "".join(f"0.5 w {x} {bottom} m {x} 715 l S " for x, bottom in borders)
    seen = text("a.pdf", pdf(drawn + "".join(at(*each) for each in cells)))
    assert seen == "Zone | S | L\n|---|\nNorth | 5 | 9\nSouth | Free | Free"


def test_a_filled_form_has_each_value_beside_its_words(text):
    ticks = "/AP << /N << /Yes << >> /Off << >> >> >>"
    filled = pdf(
        at(50, 700, "I pay ________ a month.")
        + at(70, 600, "Insured")
        + at(50, 500, "Plan:")
        + at(50, 400, "30 days"),
        "/FT /Tx /T (f1) /V (350) /Rect [75 697 119 711]",
        f"/FT /Btn /T (f2) /V /Yes /AS /Yes {ticks} /Rect [50 597 62 609]",
        "/FT /Ch /Ff 131072 /T (f3) /V (g) /Opt [[(b) (Base)] [(g) (Gold)]] /Rect [90 497 150 511]",
        "/FT /Tx /T (f4) /TU (Remarks) /V (None) /Rect [50 300 150 320]",
        "/FT /Tx /T (f5) /F 2 /V (Hidden) /Rect [50 200 150 220]",
        notes=[
            "<< /Subtype /StrikeOut /Rect [50 398 61 409] "
            "/QuadPoints [50 409 61 409 50 398 61 398] >>",
            FreeText(text="45", rect=(100, 396, 130, 412)),
        ],
    )
    assert text("a.pdf", filled).split("\n") == [
        "I pay 350 a month.",
        "☒ Insured",
        "Plan: Gold",
        "~~30~~ days 45",
        "Remarks: None",
    ]
