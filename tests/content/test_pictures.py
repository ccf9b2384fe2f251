import io
import random
from dataclasses import replace

import numpy as np
import pikepdf
from PIL import Image

import tamperlens
from docs.samples import statement
from tamperlens import Page
from tamperlens.testing import analyze_file, check_analyzer
from tamperlens.toolkit.ocr import read_words
from tamperlens.toolkit.words import WORDS
from tamperlens_content import Content
from tests.content.documents import alarms_in, drawn, picture_alarms, results_of
from tests.content.test_arithmetic import FIRST_PAGE, INVOICE, SECOND_PAGE
from tests.content.test_check_digits import CARD
from training.content.edits import forge
from training.content.sheets import TOP, Sheets
from training.content.specimens import specimen


def test_it_keeps_the_contract_of_an_analyzer():
    check_analyzer(Content())


def test_a_screenshot_with_a_changed_total_is_marked_at_the_total():
    assert picture_alarms(drawn(INVOICE)) == []
    picture = drawn(INVOICE.replace("1,615.09", "4,615.09"))
    [finding] = picture_alarms(picture)
    assert finding.summary == "The total reads 4,615.09, but 1,345.91 + 269.18 is 1,615.09."
    x, y, width, height = finding.box
    assert [word.text for word in read_words(np.asarray(picture)[y - 8 : y + height + 8, x - 8 : x + width + 8])] == [
        "4,615.09"
    ]


def test_erased_digits_are_found():
    page = "10%   $ 113,45    $ 11,34    $ 124,79\nAll   $ 113,45    $ 11,34    $ 124"
    assert [it.values for it in picture_alarms(drawn(page))] == [{"printed": "124", "expected": "124,79"}]


def test_a_tilted_shot_of_a_statement_is_checked():
    picture = drawn((FIRST_PAGE + SECOND_PAGE).replace("1,250.00", "4,250.00"))
    tilted = picture.rotate(96, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    assert [it.values["expected"] for it in picture_alarms(tilted)] == ["1,250.00"]


def test_a_card_whose_date_contradicts_its_zone_is_reported():
    assert picture_alarms(drawn(CARD, 28)) == []
    [finding] = picture_alarms(drawn(CARD.replace("12.08.1974", "12.08.1954"), 28))
    assert finding.values == {"printed": "12.08.1954", "expected": "12.08.1974"}


def test_a_misread_number_is_read_again_and_accuses_nobody():
    page = Page(np.asarray(drawn(INVOICE)))
    misread = [replace(it, text="4,615.09") if it.text == "1,615.09" else it for it in page.extract(WORDS)]
    assert alarms_in(results_of([[replace(it, confidence=None) for it in misread]]))
    assert not alarms_in(results_of([misread], load=lambda: page))


def test_a_pdfs_own_text_is_used_and_the_demos_statement_is_caught(tmp_path):
    path = tmp_path / "statement.pdf"
    path.write_bytes(statement())
    assert {word.confidence for word in next(iter(tamperlens.read(path))).extract(WORDS)} == {None}
    assert [result.verdict for result in analyze_file(Content(), path)] == ["no_traces"]
    path.write_bytes(statement("4,250.00"))
    [finding] = alarms_in(analyze_file(Content(), path))
    assert finding.values == {"printed": "4,250.00", "expected": "1,250.00"}


def test_a_scans_invisible_text_layer_is_not_believed(tmp_path):
    sheets, path = specimen("payslip", 1), tmp_path / "scan.pdf"
    path.write_bytes(sheets.pdf())
    cell, _ = forge(sheets, "first digit", random.Random(0), ["total"])
    sheets.picture().save(tmp_path / "pixels.pdf", resolution=110, quality=90)
    with pikepdf.open(path, allow_overwriting_input=True) as scan, pikepdf.open(tmp_path / "pixels.pdf") as pixels:
        scan.pages[0].contents_add(b"3 Tr ", prepend=True)
        scan.pages[0].add_underlay(pixels.pages[0])
        scan.save()
    [finding] = alarms_in(analyze_file(Content(), path))
    assert finding.values["printed"] in cell.text


def test_an_entry_under_a_browsers_fixed_header_is_no_edit(tmp_path):
    sheets, balance, path = Sheets(), 512_345, tmp_path / "statement.pdf"
    for page in ([1234, 4567, 891, 2345, 678], [50_000, 3456, 789, 1290]):
        for cents in page:
            balance -= cents
            sheets.row((50, "Card payment"), (-400, f"{cents / 100:,.2f}"), (-545, f"{balance / 100:,.2f}"))
        sheets.page, sheets.y = 1, TOP
    with pikepdf.open(io.BytesIO(sheets.pdf())) as pdf:
        pdf.pages[1].contents_add(b"0.2 g 0 758 595 84 re f")
        pdf.save(path)
    results = analyze_file(Content(), path)
    assert alarms_in(results) == []
    assert any("is hidden" in it.summary for it in results[1].findings)
