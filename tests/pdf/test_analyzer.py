import random

import pytest
from reportlab.pdfbase.pdfmetrics import stringWidth

from tamperlens import Model
from tamperlens.testing import check_analyzer
from tamperlens_pdf import Pdf
from tests.formats.pictures import encoded, pages_of, photo
from tests.pdf.statements import FONTS, PATCH, RIGHT, ROWS, SALARY_Y, amount, drawing, pdf_of, text
from training.pdf import forgeries, handling, invoices
from training.pdf.drawing import with_appearance
from training.pdf.writer import scanned

NEEDS_A_PROGRAM = {"covered_then_compressed", "retyped_then_printed", "compressed_by_ghostscript", "printed_by_cairo"}
SALARY_BOX = (RIGHT - 40, SALARY_Y - 2, RIGHT + 1, SALARY_Y + 9)


def without_programs(ways):
    return [pytest.param(way, id=way.__name__) for way in ways if way.__name__ not in NEEDS_A_PROGRAM]


def test_it_keeps_the_contract():
    check_analyzer("pdf")


@pytest.mark.parametrize("producer", [invoices.by_reportlab, invoices.by_fpdf, invoices.by_typst])
def test_an_honest_invoice_is_cleared(screen, tmp_path, producer):
    producer([invoices.Invoice.invented(seed) for seed in range(3)], tmp_path)
    results = [screen(path.read_bytes()) for path in sorted(tmp_path.glob("*-?.pdf"))]
    assert [(result.verdict, result.findings) for result in results] == [("no_traces", [])] * 3


@pytest.mark.parametrize("forge", without_programs([*forgeries.USUAL, forgeries.retyped_in_own_font]))
def test_a_changed_amount_is_marked(screen, forge):
    target = forgeries.target_in(pdf_of(drawing()), random.Random(1))
    result = screen(forge(target))
    x, y, width, height = result.findings[0].box
    assert result.verdict == "suspicious"
    assert x < (target.left + target.right) / 2 * 200 / 72 < x + width
    assert y < (842 - target.baseline - 3) * 200 / 72 < y + height
    assert result.map.max() >= 0.5


@pytest.mark.parametrize("handle", without_programs(handling.ALL))
def test_honest_handling_is_a_note_at_most(screen, handle):
    result = screen(handle(pdf_of(drawing()), SALARY_BOX))
    assert (result.verdict, result.map) == ("no_traces", None)


@pytest.mark.parametrize(
    ("added", "was", "now"),
    [
        (PATCH + amount("4,250.00"), "1,250.00", "4,250.00"),
        (f"1 g 460.5 678 6 11 re f {text('4', 461.08, SALARY_Y)}", "1,250.00", "4,250.00"),
        ("1 g 460.5 677 8.9 12 re f ", "1,250.00", "250.00"),
        (PATCH, "1,250.00", ""),
        (f"1 g 39 748 60 11 re f {text('Robin Other', 40, 750)}", "Alex Sample", "Robin Other"),
    ],
    ids=["amount", "one digit", "digit erased", "amount erased", "name"],
)
def test_covered_text_is_given_as_it_was_and_is(screen, added, was, now):
    [finding] = screen(pdf_of(drawing() + added)).findings
    assert (finding.note, finding.values) == (False, {"was": was, "now": now})


@pytest.mark.parametrize(
    ("salary", "reason"),
    [
        (amount("4,250.00", font="Other"), "its font is used for nothing else"),
        (amount("4,250.00", font="Copy"), "second copy of the page's font"),
        (text("4", 461.08, SALARY_Y, "Other") + amount(",250.00"), "digits were added apart"),
        (amount("4,250.00", size=10.4), "size is slightly off"),
        (amount("4,250.00", colour="0.12 g"), "colour is slightly off"),
        (amount("4,250.00", y=SALARY_Y + 0.7), "slightly off its line"),
        (text("9640.00", RIGHT - 30.58, SALARY_Y), "by just one digit"),
    ],
    ids=["font", "subset", "one digit's font", "size", "colour", "baseline", "lengthened"],
)
def test_an_amount_retyped_in_its_place_is_found_by_its_style(screen, salary, reason):
    [finding] = screen(pdf_of(drawing(salary))).findings
    assert (finding.note, reason in finding.summary) == (False, True)


def test_a_word_retyped_inside_a_line_is_found(screen):
    line = text("Payment is", 40, 400) + text("by the customer", 112, 400)
    [finding] = screen(pdf_of(line + drawing() + text("due", 92, 400, "Other"))).findings
    assert (finding.note, finding.values) == (False, {"now": "due"})


@pytest.mark.parametrize(
    "content",
    [
        drawing(amount("1,250.00", font="Bold")),
        drawing(amount("1,250.00", colour="0.8 0 0 rg")),
        drawing() + text("Due", 40, 500) + amount("849.45", 500, "Other", 18),
        drawing() + text("RECEIVED 02.01.2027", 300, 450, "Other"),
        drawing() + PATCH + text("SEEN", RIGHT - 38, SALARY_Y, "Bold", colour="0.8 0 0 rg"),
        drawing() + text("CLM-1001", 300, SALARY_Y + 2, "Other"),
        text("Claimed", 40, 500)
        + "100 498 m 200 498 l S "
        + text("Please return this form to us", 40, 400)
        + text("120.00", 110, 500, "Other"),
        "".join(text(name, 40, 700 - 20 * at) for at, (name, _) in enumerate(ROWS))
        + "".join(amount(value, 700 - 20 * at) for at, (_, value) in enumerate(ROWS)),
        text("Amount due", 40, 500) + amount("849.45", 500, "Other") + text("Please pay within thirty days", 40, 400),
        text("Amount due", 40, 820) + drawing(rows=[]) + text("849.45", 120, 820),
        "".join(
            text(name, 40, 700 - 20 * at) + amount(value, 700.6 - 20 * at - at % 2 * 0.6)
            for at, (name, value) in enumerate(ROWS)
        ),
    ],
    ids=[
        "bold",
        "red",
        "large total",
        "stamp",
        "opaque stamp",
        "claim number",
        "blank filled",
        "drawn by columns",
        "a typeface for numbers",
        "filled in last",
        "cells set loosely",
    ],
)
def test_design_stamps_and_filled_blanks_raise_no_alarm(screen, content):
    assert screen(pdf_of(content)).verdict == "no_traces"


@pytest.mark.parametrize(
    ("text_font", "total_font"), [("FrutigerLTStd-Roman", "FrutigerLTStd-Blk"), ("Lato-Light", "ABCDEF+Lato-Regular")]
)
def test_another_weight_of_the_typeface_is_neither_foreign_nor_a_copy(screen, text_font, total_font):
    fonts = FONTS | {"F": text_font, "Copy": total_font}
    assert screen(pdf_of(drawing(amount("1,250.00", font="Copy")), fonts=fonts)).findings == []


def test_a_black_redaction_is_a_note_that_does_not_give_the_text_away(screen):
    [finding] = screen(pdf_of(drawing() + PATCH.replace("1 g", "0 g"))).findings
    assert (finding.note, "blacked out" in finding.summary, "250" in str(finding)) == (True, True, False)


@pytest.mark.parametrize(("printed", "verdict"), [("0.00", "no_traces"), ("1,250.00", "suspicious")])
def test_a_field_may_cover_a_hint_but_not_an_amount(screen, printed, verdict):
    look = PATCH + amount("4,250.00").replace("/F ", "/Added ")
    assert screen(with_appearance(pdf_of(drawing(amount(printed))), "Widget", SALARY_BOX, look)).verdict == verdict


def test_it_abstains_where_objects_say_nothing_and_clears_a_blank_page(screen):
    outlines = "".join(f"{40 + 9 * at} 700 6 9 re f " for at in range(40))
    assert [screen(content).score for content in (encoded(photo()), scanned(), pdf_of(outlines))] == [None] * 3
    assert screen(pdf_of("")).verdict == "no_traces"


def test_it_abstains_on_a_placeholder_page(tmp_path):
    [page] = pages_of(tmp_path, pdf_of(drawing()))
    page.unchecked = "This is a dynamic form."
    assert Pdf().using().analyze(page).score is None


class TestAnEnrolledIssuer:
    @pytest.fixture(scope="class")
    @staticmethod
    def model(tmp_path_factory):
        files = [pdf_of(drawing(customer=name)) for name in ("Ann One", "Bob Two", "Cy Three")]
        pages = [pages_of(tmp_path_factory.mktemp("issuer"), content)[0] for content in files]
        return Model.from_bytes(Pdf().using().enrol(pages).to_bytes())

    def test_its_next_statement_has_no_finding(self, screen, model):
        assert screen(pdf_of(drawing(), "Statement Engine 5"), model).findings == []

    def test_its_model_holds_no_text_of_the_pages(self, model):
        assert b"Salary" not in model.to_bytes()

    def test_another_producer_alone_is_a_note(self, screen, model):
        [finding] = screen(pdf_of(drawing(), "Some compressor"), model).findings
        assert (finding.note, "“Some compressor”" in finding.summary) == (True, True)

    def test_a_copy_rebuilt_in_other_fonts_is_suspicious(self, screen, model):
        content = pdf_of(drawing(), "Some word processor", dict.fromkeys(FONTS, "Times-Roman"))
        assert (screen(content).verdict, screen(content, model).verdict) == ("no_traces", "suspicious")

    def test_a_changed_account_number_is_marked(self, screen, model):
        content = pdf_of(drawing().replace("EX12345678", "EX87654321"), "Some library")
        assert screen(content, model).findings[0].values == {"now": "EX87654321"}

    def test_another_program_fonts_and_wording_are_suspicious_unclaimed(self, screen, model):
        content = pdf_of(text("A letter", 40, 700), "Some word processor", dict.fromkeys(FONTS, "Times-Roman"))
        assert screen(content, model).verdict == "suspicious"

    @pytest.mark.parametrize(("producer", "note"), [("Adobe Photoshop 25", False), ("Sejda", True)])
    def test_an_editor_is_not_excused_as_a_compressor(self, screen, model, producer, note):
        [finding] = screen(pdf_of(drawing(), producer), model).findings
        assert (finding.note, "Compressing" in finding.summary) == (note, False)

    @pytest.mark.parametrize(("claimed", "verdict"), [(True, "suspicious"), (False, "no_traces")])
    def test_another_document_is_suspicious_only_if_it_is_claimed_to_be_theirs(self, screen, model, claimed, verdict):
        assert screen(pdf_of(text("A letter", 40, 700), "Some word processor"), model, claimed).verdict == verdict


def test_a_family_of_scans_enrols_and_changes_nothing(screen, tmp_path):
    model = Pdf().using().enrol(pages_of(tmp_path, scanned()))
    assert screen(pdf_of(drawing()), model, claimed=True).findings == []


def over_template(total):
    return amount("0.00") + PATCH + amount(total)


@pytest.mark.parametrize("printed", [over_template, lambda total: amount(total, font="Other")], ids=["covered", "font"])
def test_enrolment_explains_what_all_the_issuers_files_show_and_no_more(screen, tmp_path_factory, printed):
    def enrolled(*contents):
        pages = [pages_of(tmp_path_factory.mktemp("issuer"), pdf_of(content))[0] for content in contents]
        return Model.from_bytes(Pdf().using().enrol(pages).to_bytes())

    known, new = [drawing("") + printed(total) for total in ("910.00", "1,377.25")], drawing("") + printed("2,044.10")
    model = enrolled(*known)
    assert (screen(pdf_of(new)).verdict, screen(pdf_of(new), model).verdict) == ("suspicious", "no_traces")
    assert screen(pdf_of(new + PATCH + amount("9,044.10")), model).verdict == "suspicious"
    assert screen(pdf_of(new), enrolled(*known, drawing())).verdict == "suspicious"


@pytest.mark.parametrize(
    ("cover", "verdict"),
    [
        (text("Example Online", 40, 803, size=9) + amount("77.00", 803, size=9), "no_traces"),
        (text("Refund", 40, 800) + amount("77.00", 800), "suspicious"),
        ("", "suspicious"),
    ],
    ids=["header", "row retyped", "row erased"],
)
def test_a_fixed_header_may_lie_over_a_row(screen, cover, verdict):
    row = text("Book shop", 40, 800) + amount("74.43", 800)
    assert screen(pdf_of(drawing() + row + "0.95 g 30 796 500 18 re f " + cover)).verdict == verdict


def letter_by_letter(words, x, y):
    return "".join(text(letter, x + stringWidth(words[:at], "Helvetica", 10), y) for at, letter in enumerate(words))


@pytest.mark.parametrize("write", [text, letter_by_letter])
@pytest.mark.parametrize(
    ("was", "now"),
    [
        ("Anika Vellacourt", "Elio Marchbanks"),
        ("14 Larch Row", "58 Quarry Street North"),
        ("Jill Lindqvist-Iriarte", "Tom Li"),
    ],
)
def test_a_covered_name_and_its_replacement_are_quoted_whole(screen, write, was, now):
    patch = f"1 g 39 497 {stringWidth(was, 'Helvetica', 10) + 2} 12 re f "
    [finding] = screen(pdf_of(drawing() + write(was, 40, 500) + patch + write(now, 40, 500))).findings
    assert finding.values == {"was": was, "now": now}
