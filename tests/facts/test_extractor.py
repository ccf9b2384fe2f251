from random import Random

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base
from pydantic import TypeAdapter
from pypdf import PdfWriter

from tamperlens import formats
from tamperlens.api.facts import Facts
from tamperlens.toolkit import boxes, words
from tamperlens.toolkit.facts import FACTS, papers_in
from tamperlens.toolkit.words import WORDS
from tests.facts.typed import read
from training.applications import invent, write

EXACT = ("type", "period_start", "period_end", "opening_balance", "closing_balance", "gross_pay", "net_pay")
EXACT += ("year_to_date", "total", "created_at")


def facts_of(path):
    return next(formats.read(path)).extract(FACTS)


def assert_true(facts, truth):
    assert {name: facts.text(name) for name in EXACT if name in truth} == {
        name: truth[name][0] for name in EXACT if name in truth
    }
    entries = [(it.value["date"], it.value["amount"]) for it in facts.all("transaction")]
    assert sorted(entries) == sorted((it["date"], it["amount"]) for it in truth.get("transaction", []))


def one_of_each(case):
    case.papers = list({type(it): it for it in case.papers if not it.file.startswith(("id", "photo"))}.values())
    return case


@pytest.mark.parametrize("seed", range(9))
def test_an_applications_pdfs_say_what_was_put_into_them(seed, tmp_path):
    for name, truth in write(one_of_each(invent(seed, None)), tmp_path)["files"].items():
        assert_true(facts_of(tmp_path / name), truth)


def test_a_screenshot_says_the_same(tmp_path):
    case = invent(18, None, oddities=())
    case.papers = [next(it for it in case.papers if it.file.startswith("payslip"))]
    [(name, truth)] = write(case, tmp_path, screenshots=True)["files"].items()
    assert_true(facts_of(tmp_path / name), truth)


def test_each_box_holds_the_words_of_its_fact_and_all_can_be_stored(tmp_path):
    name = next(iter(write(one_of_each(invent(18, None, oddities=())), tmp_path)["files"]))
    on_page = {page.number: page.extract(WORDS) for page in formats.read(tmp_path / name)}
    facts = facts_of(tmp_path / name)
    placed = [it for it in facts if it.box]
    assert {"person", "closing_balance", "transaction"} <= {it.name for it in placed}
    for fact in placed:
        within = "".join(it.text for it in on_page[fact.page] if boxes.overlap(it.box, fact.box) > 0.8)
        assert all(word in within for word in fact.printed.split())
        assert all(boxes.overlap(it, fact.box) > 0.8 for key, it in fact.boxes.items() if key != "date")
    adapter = TypeAdapter(Facts)
    assert adapter.validate_json(adapter.dump_json(facts)) == facts


@pytest.mark.parametrize(
    ("offset", "taken"), [("+02:00", "2026-05-03T14:05:09+02:00"), ("  :  ", "2026-05-03T14:05:09")]
)
def test_a_photo_gives_its_capture_facts_and_costs_no_ocr(offset, taken, tmp_path, monkeypatch):
    exif = Image.Exif()
    exif.update({Base.Make: "Acme", Base.Model: "Snap 3"})
    exif.get_ifd(IFD.Exif).update({Base.DateTimeOriginal: "2026:05:03 14:05:09", Base.OffsetTimeOriginal: offset})
    exif.get_ifd(IFD.GPSInfo).update(
        {GPS.GPSLatitude: (53, 30, 0), GPS.GPSLatitudeRef: "N", GPS.GPSLongitude: (2, 15, 0), GPS.GPSLongitudeRef: "W"}
    )
    Image.fromarray(np.zeros((48, 64, 3), np.uint8)).save(tmp_path / "photo.jpg", exif=exif)
    monkeypatch.setattr(words, "read_words", None)
    page = next(formats.read(tmp_path / "photo.jpg"))
    page.kind = "photo"
    facts = FACTS.function(page.exhibit, [page.summary(FACTS.requires)])
    assert {it.name: it.value for it in facts if it.name != "origin"} == {
        "type": "photo",
        "taken_at": taken,
        "place": {"latitude": 53.5, "longitude": -2.25},
        "device": "Acme Snap 3",
    }


@pytest.mark.parametrize(
    ("written", "created"),
    [
        ("D:20260503140509+05'30'", "2026-05-03T14:05:09+05:30"),
        ("D:20260503140509Z00'00'", "2026-05-03T14:05:09+00:00"),
        ("D:20260503", "2026-05-03T00:00:00"),
        ("2026-05-03T14:05:09", "2026-05-03T14:05:09"),
        ("D:20261399000000", None),
        ("yesterday", None),
    ],
)
def test_a_pdfs_dates_are_given_if_they_are_dates(written, created, tmp_path):
    writer = PdfWriter()
    writer.add_blank_page(100, 100)
    writer.add_metadata({"/CreationDate": written, "/Producer": "Quill 2"})
    writer.write(tmp_path / "blank.pdf")
    facts = facts_of(tmp_path / "blank.pdf")
    assert (facts.text("type"), facts.text("created_at"), facts.text("producer")) == ("other", created, "Quill 2")


PIECES = [
    *("Statement", "Payslip", "Invoice", "PASSPORT", "Date", "Description", "Amount", "Balance", "Paid in", "Debit"),
    *("Opening balance", "Net pay", "Gross", "YTD", "Total", "Name:", "Surname", "Account no.", "Period", "to", "and"),
    *("Mr", "Ann Lee", "3 Dock Road", "Hull HU1 2AB", "Ltd", "Pending", "03/09/2026", "31 Feb 2026", "3 Sep", "03.09"),
    *("12.50", "-1,000.00", "0.00", "£", "CR", "09/2026", ":", "/", "&", "-", ",", "(", "1.", "2.", "é", "字", "<<"),
]


@pytest.mark.parametrize("seed", range(40))
def test_any_jumble_of_words_gives_one_type_and_no_empty_value(seed):
    rng = Random(seed)
    gaps = [" ", " ", "   ", "        ", "", "\n", "\n"]
    found = read("".join(rng.choice(PIECES) + rng.choice(gaps) for _ in range(rng.choice([9, 150]))))
    assert len(found["type"]) == 1
    assert all(value for values in found.values() for value in values)


def test_papers_that_were_merged_into_one_pdf_are_read_one_by_one(tmp_path):
    case = invent(18, None, oddities=())
    case.papers = [it for it in case.papers if it.file.startswith(("statement", "payslip"))]
    truths, writer = write(case, tmp_path)["files"], PdfWriter()
    for name in truths:
        writer.append(tmp_path / name)
    writer.write(tmp_path / "merged.pdf")
    papers = papers_in(facts_of(tmp_path / "merged.pdf"))
    for paper, truth in zip(papers, truths.values(), strict=True):
        assert_true(paper, {name: values for name, values in truth.items() if name != "created_at"})
        assert paper.first("person").page == paper.first("type").page
        assert paper.text("producer")
