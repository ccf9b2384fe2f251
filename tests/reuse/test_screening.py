"""`reuse` as its users meet it: files, cases and parties."""

import cv2
import pytest
from PIL import Image

import tamperlens
from harness.pictures import outcomes
from tamperlens.config import settings
from tamperlens.store.db.database import Store
from tests.reuse.pictures import photo
from tests.reuse.test_honest_copies import RATES
from training.pdf.writer import Pdf, text


@pytest.fixture
def screen(tmp_path):
    def scan(name, content, party):
        path = tmp_path / name
        path.write_bytes(content) if isinstance(content, bytes) else Image.fromarray(content).save(path)
        [record] = tamperlens.scan(path, case=path.stem, party=party, analyzer="reuse", jobs=1)
        return record

    return scan


def statement(month, balance):
    lines = [
        "Northgate Savings Bank",
        f"Statement of 28/{month}/2025",
        "Account 4471 0093 2218",
        "Opening balance 1,204.10",
    ]
    lines += ["Rent to Hill Lettings 650.00", "Salary from Orchard Ltd 1,890.00", f"Closing balance {balance}"]
    pdf = Pdf()
    pdf.page("".join(text(line, y=360 - 40 * row) for row, line in enumerate(lines)))
    return pdf.save()


def test_a_photograph_is_found_in_another_partys_pdf(screen):
    pdf = Pdf()
    picture = pdf.image(cv2.resize(photo("coffee"), (420, 280), interpolation=cv2.INTER_AREA))
    pdf.page(text("Report on the damage") + "q 210 0 0 140 40 150 cm /Photo Do Q", Photo=picture)

    first, later = screen("first.jpg", photo("coffee"), "ann"), screen("later.pdf", pdf.save(), "bo")

    assert (first.related, later.verdict) == ([], "suspicious")
    assert [(other.case, other.relation) for other in later.related] == [("first", "copy")]
    with Store(settings.load()) as store:
        assert {record.case: len(record.related) for record in outcomes(store)} == {"first": 1, "later": 1}


def test_a_banks_page_of_rates_links_no_two_customers(screen):
    def with_rates(person, account):
        pdf = Pdf()
        own = ["Northgate Bank", "Bank statement", f"Account holder: {person}", f"Account number {account}"]
        for lines in ([*own, "Opening balance 1,204.10", "Closing balance 1,204.10"], RATES):
            pdf.page("".join(text(line, y=360 - 40 * row) for row, line in enumerate(lines)))
        return pdf.save()

    screen("ann.pdf", with_rates("Ann Lee", 44710093), "ann")
    later = screen("bo.pdf", with_rates("Bo Quist", 58209914), "bo")
    assert (later.related, later.failures) == ([], [])


def test_next_months_statement_is_no_match_and_the_same_statement_is(screen):
    screen("march.pdf", statement("03", "2,444.10"), "ann")
    assert screen("april.pdf", statement("04", "2,444.10"), "bo").related == []
    again = screen("again.pdf", statement("03", "2,444.10"), "ann")
    assert [(other.case, other.relation) for other in again.related] == [("march", "identical")]
    assert again.verdict != "suspicious"
