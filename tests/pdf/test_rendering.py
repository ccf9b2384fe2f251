"""What is drawn is what is read."""

from pathlib import Path

import pytest
from fontTools.pens.basePen import BasePen
from fontTools.ttLib import TTFont
from pikepdf import Array, Dictionary, Name
from PIL import Image, ImageDraw, ImageFont
from reportlab import rl_config

from tamperlens.toolkit.pdf import PDF_OBJECTS, rendering
from tamperlens.toolkit.words import WORDS
from tests.pdf.statements import PATCH, RIGHT, ROWS, SALARY_Y, STEP, TOP, amount, drawing, pdf_of, text
from training.pdf import writer

CHANGED = {"was": "1,250.00", "now": "4,250.00"}
RETYPED = PATCH + amount("4,250.00")
VERA = TTFont(next(path for folder in rl_config.TTFSearchPath for path in Path(folder).glob("Vera.ttf")))


class Outline(BasePen):
    """A letter of Bitstream Vera as PDF operators, 2,048 units to the font's size."""

    def __init__(self, letter):
        super().__init__(VERA.getGlyphSet())
        self.operators, glyph = "", self.glyphSet[VERA.getBestCmap()[ord(letter)]]
        glyph.draw(self)
        self.width = glyph.width

    def _moveTo(self, point):
        self.operators += "{:.0f} {:.0f} m ".format(*point)

    def _lineTo(self, point):
        self.operators += "{:.0f} {:.0f} l ".format(*point)

    def _curveToOne(self, *points):
        self.operators += "".join("{:.0f} {:.0f} ".format(*point) for point in points) + "c "


def outlined(words, x, y, size=8.6):
    content = ""
    for letter in map(Outline, words):
        content += f"q 0 g {size / 2048:f} 0 0 {size / 2048:f} {x:.2f} {y} cm {letter.operators} f Q "
        x += letter.width * size / 2048
    return content


def table(write):
    return "".join(
        write(name, 40, TOP - STEP * at) + write(value, 461, TOP - STEP * at) for at, (name, value) in enumerate(ROWS)
    )


def annotation(subtype="FreeText", flags=4):
    def add(pdf, page):
        box = [RIGHT - 45, SALARY_Y - 4, RIGHT + 5, SALARY_Y + 12]
        appearance = pdf.make_stream(RETYPED.encode(), Subtype=Name.Form, BBox=box, Resources=page.Resources)
        entry = Dictionary(Subtype=Name(f"/{subtype}"), Rect=box, F=flags, AP=Dictionary(N=appearance))
        page.Annots = Array([pdf.make_indirect(entry)])

    return add


def layer_of(pdf, page, state):
    group = pdf.make_indirect(Dictionary(Type=Name.OCG, Name="Other currency"))
    pdf.Root.OCProperties = Dictionary(OCGs=[group], D=Dictionary({f"/{state}": [group]}))
    page.add_resource(group, Name.Properties, Name.Layer)
    return group


def words_of(page):
    return [word.text for word in page.extract(WORDS)]


@pytest.mark.parametrize("stated", ["1,250.00", "250.00", "as agreed", " "])
def test_actual_text_does_not_hide_a_retyped_amount(screen, stated):
    content = drawing() + PATCH + f"/Span <</ActualText ({stated})>> BDC {amount('4,250.00')} EMC"
    assert screen(pdf_of(content)).findings[0].values == CHANGED


@pytest.mark.parametrize("rotate", [0, 90])
@pytest.mark.parametrize(("drawn", "stated"), ["41", "83", "65", "90"])
def test_a_digit_that_its_font_gives_as_another_is_read_as_drawn(first_page, screen, drawn, stated, rotate):
    def lie(pdf, page):
        pairs = f"1 begincodespacerange <00> <FF> endcodespacerange 1 beginbfchar <3{drawn}> <003{stated}> endbfchar"
        page.Resources.Font.Copy.ToUnicode = pdf.make_stream(pairs.encode())

    content = pdf_of(drawing(amount(f"7,{drawn}72.77", font="Copy")), rotate=rotate, then=lie)
    assert f"7,{drawn}72.77" in words_of(first_page(content))
    assert screen(content).findings[0].values == {"was": f"7,{stated}72.77", "now": f"7,{drawn}72.77"}


def scrambled(content, bounds="d0"):
    """In a Type 3 font whose codes are given out in the order of their use."""
    letters = list(dict.fromkeys("".join(name + value for name, value in ROWS) + "4"))

    def write(words, x, y):
        return f"BT 0 g /T 8.6 Tf {x} {y} Td <{bytes(65 + letters.index(it) for it in words).hex()}> Tj ET "

    def add_font(pdf, page):
        glyphs = {f"/g{at}": Outline(letter) for at, letter in enumerate(letters)}
        font = Dictionary(Type=Name.Font, Subtype=Name.Type3, FontMatrix=[1 / 2048, 0, 0, 1 / 2048, 0, 0])
        font.FontBBox, font.FirstChar, font.LastChar = [0, -500, 2048, 2048], 65, 64 + len(letters)
        font.Widths, font.Encoding = (
            [it.width for it in glyphs.values()],
            Dictionary(Differences=[65, *map(Name, glyphs)]),
        )
        font.CharProcs = {
            name: pdf.make_stream(f"{it.width} 0 {bounds} {it.operators} f".encode()) for name, it in glyphs.items()
        }
        page.add_resource(font, Name.Font, Name.T)

    return pdf_of(content(write), then=add_font)


@pytest.mark.parametrize("bounds", ["d0", "0 -500 2048 2048 d1"], ids=["true bounds", "loose bounds"])
def test_a_font_with_scrambled_codes_is_read_by_ocr_and_is_no_alarm(first_page, screen, bounds):
    assert {value for _, value in ROWS} <= set(words_of(first_page(scrambled(table, bounds))))
    assert screen(scrambled(table, bounds)).verdict == "no_traces"


def test_scrambled_codes_do_not_hide_a_covered_amount(screen):
    content = scrambled(lambda write: table(write) + PATCH + write("4,250.00", 461, SALARY_Y))
    assert screen(content).findings[0].values == CHANGED


@pytest.mark.parametrize("add", [annotation(flags=5), annotation("Link")], ids=["invisible flag", "link"])
def test_an_annotation_that_shows_is_read(screen, add):
    assert screen(pdf_of(drawing(), then=add)).findings[0].values == CHANGED


@pytest.mark.parametrize("add", [annotation(flags=32), annotation(flags=2)], ids=["no view", "hidden"])
def test_an_annotation_that_no_viewer_shows_is_no_alarm(first_page, screen, add):
    content = pdf_of(drawing(), then=add)
    assert (screen(content).findings, "4,250.00" in words_of(first_page(content))) == ([], False)


def test_a_sticky_note_does_not_hide_a_page_with_inherited_resources(screen):
    pdf = writer.Pdf()
    covered = writer.text("1,250.00") + "1 g 28 346 70 16 re f " + writer.text("4,250.00")
    form = pdf.stream(covered.encode(), "/Subtype/Form/BBox[0 0 300 400]")
    page = pdf.page("/Bill Do", annotations=[pdf.add("<</Subtype/Text/Rect[9 9 29 29]>>")], Bill=form)
    own, _, resources = pdf.objects[page].partition(b"/Resources")
    pdf.add(own + b">>", page)
    content = pdf.save().replace(b"/Type/Pages", b"/Resources" + resources[:-2] + b"/Type/Pages")
    assert screen(content).findings[0].values == CHANGED


@pytest.mark.parametrize("as_form", [False, True])
@pytest.mark.parametrize(("state", "verdict"), [("OFF", "no_traces"), ("ON", "suspicious")])
def test_an_amount_in_a_layer_counts_only_if_the_layer_is_on(screen, state, verdict, as_form):
    def add(pdf, page):
        form = pdf.make_stream(amount("1,250.00").encode(), Subtype=Name.Form, BBox=page.MediaBox)
        form.OC = layer_of(pdf, page, state)
        page.add_resource(form, Name.XObject, Name.Other)

    old = "/Other Do " if as_form else f"/OC /Layer BDC {amount('1,250.00')} EMC "
    assert screen(pdf_of(drawing(old + RETYPED), then=add)).verdict == verdict


@pytest.mark.parametrize(
    "added",
    [RETYPED, PATCH + outlined("4,250.00", 461, SALARY_Y), "1 g 460 678 6.5 11 re f " + outlined("4", 461, SALARY_Y)],
    ids=["text", "outlines", "one digit"],
)
def test_a_patch_on_an_outlined_page_is_found(screen, added):
    assert screen(pdf_of(table(outlined) + added)).findings[0].values == CHANGED


@pytest.mark.parametrize(
    "added", ["", text("Page 1", 40, 40), PATCH.replace("1 g", "0 g")], ids=["plain", "numbered", "blacked out"]
)
def test_an_outlined_page_is_read_by_ocr_and_not_cleared_by_its_objects(first_page, screen, added):
    content = pdf_of(table(outlined) + added)
    assert (screen(content).score, "849.45" in words_of(first_page(content))) == (None, True)


@pytest.mark.parametrize(("left", "drawn"), [("", "4,250.00"), (amount(",250.00"), "4")], ids=["whole", "one digit"])
def test_an_amount_in_outlines_on_a_page_of_text_is_read_and_doubted(first_page, screen, left, drawn):
    content = pdf_of(drawing(left) + outlined(drawn, 460.5, SALARY_Y))
    assert "4,250.00" in words_of(first_page(content))
    assert screen(content).verdict == "suspicious"


@pytest.mark.parametrize("sign", "£¥$")
def test_a_currency_sign_in_outlines_is_not_taken_for_a_digit(screen, sign):
    assert screen(pdf_of(drawing() + outlined(sign, 455, SALARY_Y))).findings == []


def test_a_table_in_a_picture_is_read_beside_the_pages_text(first_page):
    picture = Image.new("L", (900, 400), 255)
    for at, (name, value) in enumerate(ROWS):
        for x, words in ((20, name), (700, value)):
            ImageDraw.Draw(picture).text((x, 20 + 60 * at), words, 0, ImageFont.load_default(30))

    def add(pdf, page):
        entries = {"Width": 900, "Height": 400, "BitsPerComponent": 8, "ColorSpace": Name.DeviceGray}
        page.add_resource(pdf.make_stream(picture.tobytes(), Subtype=Name.Image, **entries), Name.XObject, Name.Table)

    letter = "".join(text("We enclose the figures for which you asked", 40, y) for y in (760, 740, 720))
    page = first_page(pdf_of(letter + "q 300 0 0 133 40 500 cm /Table Do Q", then=add))
    [(x, y, _, _)] = [word.box for word in page.extract(WORDS) if word.text == "849.45"]
    assert (words_of(page).count("enclose"), x, y) == (3, pytest.approx(760, abs=12), pytest.approx(880, abs=12))


@pytest.mark.parametrize("font", ["Helvetica", "Times-BoldItalic", "Courier-Bold"])
@pytest.mark.parametrize("size", [6, 10, 24])
def test_honest_text_needs_no_ocr(first_page, monkeypatch, font, size):
    monkeypatch.setattr(rendering, "read_strip", None)
    lines = ["0123456789 1,250.00", "The quick brown fox jumps", "OVER THE LAZY DOG"]
    content = "".join(text(line, 40, 700 - 30 * at, size=size) for at, line in enumerate(lines))
    objects = first_page(pdf_of(content, fonts={"F": font})).extract(PDF_OBJECTS)
    assert [word.text for word in objects.words] == " ".join(lines).split()


@pytest.mark.parametrize(("drawn", "stated"), [("MOCKBA", "МОСКВА"), ("OOO", "ООО"), ("771", "٦٦١")])
def test_another_script_is_not_corrected_to_what_it_resembles(first_page, drawn, stated):
    def translate(pdf, page):
        pairs = {f"<{ord(code):02x}> <{ord(letter):04x}>" for code, letter in zip(drawn, stated, strict=True)}
        codes = (
            f"1 begincodespacerange <00> <FF> endcodespacerange {len(pairs)} beginbfchar {' '.join(pairs)} endbfchar"
        )
        page.Resources.Font.Copy.ToUnicode = pdf.make_stream(codes.encode())

    assert stated in words_of(first_page(pdf_of(drawing() + text(drawn, 40, 500, "Copy"), then=translate)))
