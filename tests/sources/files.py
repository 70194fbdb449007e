"""The smallest Word, Excel and PDF files that hold what a test gives them."""

import io
import zipfile

from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, NameObject, read_object

SCHEMAS = "http://schemas.openxmlformats.org"
RELATION = f"{SCHEMAS}/officeDocument/2006/relationships"
UP = '<w:vertAlign w:val="superscript"/>'


def package(main, parts):
    def relations(targets):
        listed = "".join(
            f'<Relationship Id="{id}" Type="{RELATION}/{kind}" Target="{target}"/>'
            for id, kind, target in targets
        )
        return (
            f'<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{listed}</Relationships>'
        )

    folder, name = main.split("/")
    others = [each.removeprefix(f"{folder}/") for each in parts if each != main]
    kinds = [(it, "worksheet" if "/" in it else it.removesuffix(".xml"), it) for it in others]
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_rels/.rels", relations([("main", "officeDocument", main)]))
        archive.writestr(f"{folder}/_rels/{name}.rels", relations(kinds))
        for path, content in parts.items():
            archive.writestr(path, content)
    return data.getvalue()


def word(body):
    def part(tag, content):
        return f'<w:{tag} xmlns:w="{SCHEMAS}/wordprocessingml/2006/main">{content}</w:{tag}>'

    styles = (
        '<w:style w:type="paragraph" w:styleId="H"><w:name w:val="heading 1"/></w:style>'
        f'<w:style w:type="character" w:styleId="Up"><w:rPr>{UP}</w:rPr></w:style>'
        '<w:style w:type="character" w:styleId="Cents"><w:basedOn w:val="Up"/></w:style>'
    )
    note = f'<w:footnote w:id="7"><w:p>{run("With tax.")}</w:p></w:footnote>'
    parts = {
        "word/document.xml": part("document", f"<w:body>{body}</w:body>"),
        "word/styles.xml": part("styles", styles),
        "word/footnotes.xml": part("footnotes", note),
    }
    return package("word/document.xml", parts)


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def excel(rows, after=""):
    """A cell is a text, or its attributes and content. The styles are numbered as listed."""

    def part(tag, content):
        names = f'xmlns="{SCHEMAS}/spreadsheetml/2006/main" xmlns:r="{RELATION}"'
        return f"<{tag} {names}>{content}</{tag}>"

    def sheet(rows, after=""):
        cells = [
            [it if isinstance(it, tuple) else ('t="str"', f"<v>{it}</v>") for it in row]
            for row in rows
        ]
        written = "".join(
            f'<row r="{n}" hidden="{int(row[0] == "Hidden")}">'
            + "".join(
                f'<c r="{chr(65 + c)}{n}" {a}>{b}</c>' for c, (a, b) in enumerate(cells[n - 1])
            )
            + "</row>"
            for n, row in enumerate(rows, 1)
        )
        return part("worksheet", f"<sheetData>{written}</sheetData>{after}")

    styles = (
        '<numFmts><numFmt numFmtId="164" formatCode="0.00 &quot;€&quot;"/>'
        '<numFmt numFmtId="165" formatCode="0;[Red]0"/></numFmts>'
        "<fonts><font/><font><strike/></font></fonts><cellXfs>"
        + "".join(f'<xf numFmtId="{each}" fontId="0"/>' for each in (0, 9, 14, 164, 165))
        + '<xf numFmtId="164" fontId="1"/></cellXfs>'
    )
    sheets = (
        '<sheets><sheet name="Rates" sheetId="1" r:id="worksheets/a.xml"/>'
        '<sheet name="Costs" sheetId="2" state="hidden" r:id="worksheets/b.xml"/></sheets>'
    )
    parts = {
        "xl/workbook.xml": part("workbook", sheets),
        "xl/styles.xml": part("styleSheet", styles),
        "xl/worksheets/a.xml": sheet(rows, after),
        "xl/worksheets/b.xml": sheet([["Secret"]]),
    }
    return package("xl/workbook.xml", parts)


def pdf(content, *fields, notes=(), copies=1):
    def parsed(source):
        return read_object(io.BytesIO(source.encode()), writer)

    writer, stream = PdfWriter(), DecodedStreamObject()
    page = writer.add_blank_page(600, 800)
    font = "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>"
    page[NameObject("/Resources")] = parsed(f"<< /Font << /F {font} >> >>")
    stream.set_data(content.encode("cp1252"))
    page.replace_contents(stream)
    widgets = [parsed(f"<< /Type /Annot /Subtype /Widget {each} >>") for each in fields]
    form = writer.root_object[NameObject("/AcroForm")] = parsed("<< /Fields [] >>")
    form["/Fields"].extend(writer.add_annotation(0, it).indirect_reference for it in widgets)
    for note in notes:
        writer.add_annotation(0, parsed(note) if isinstance(note, str) else note)
    for _ in range(copies - 1):
        writer.add_page(page)
    writer.write(data := io.BytesIO())
    return data.getvalue()


def at(x, y, shown):
    return f"BT /F 10 Tf {x} {y} Td {shown if 'T' in shown[-2:] else f'({shown}) Tj'} ET "


def grid(*rows):
    cells = ((x, y, each) for y, row in enumerate(rows) for x, each in enumerate(row) if each)
    return "".join(at(50 + 100 * x, 700 - 16 * y, each) for x, y, each in cells)
