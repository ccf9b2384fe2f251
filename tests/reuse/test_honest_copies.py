"""What honest people have in common, and the frauds that look like it."""

import cv2
import pytest

import tamperlens
from tamperlens import Candidate
from tamperlens_reuse.analyzer import Reuse
from tests.reuse.pictures import photo
from training import applications
from training.pdf.writer import Pdf, text

PRICES = ["Tollgate Glazing price list", "Window pane 145.00", "Fitting, each hour 61.25", "Disposal 15.00"]
RATES = ["Our rates from 01/11/2026", "Overdraft fee 12.50", "Unpaid item 8.00", "Replacement card 5.75"]


def invoice(paid="0.00", due="488.75", pane="290.00"):
    head = ["Tollgate Glazing", "Invoice number 0231", "Invoice date 24/03/2026", "Bill to: Odile Marwick"]
    items = [("Window pane", pane), ("Fitting", "183.75"), ("Disposal", "15.00"), ("Total", "488.75")]
    return [*head, *items, ("Paid to date", paid), ("Balance due", due)]


def statement(holder, account=44710093):
    head = ["Northgate Bank", "Bank statement", f"Account holder: {holder}", f"Account number {account}"]
    entries = [("14/11/2026 Hill Lettings", "-650.00"), ("25/11/2026 Orchard Ltd", "1,890.00")]
    period = "Statement period 01/11/2026 to 30/11/2026"
    return [*head, period, ("Opening balance", "1,204.10"), *entries, ("Closing balance", "2,444.10")]


@pytest.fixture
def pdf(tmp_path):
    def write(*pages, advert=False):
        document, path = Pdf(), tmp_path / f"{len(list(tmp_path.iterdir()))}.pdf"
        for lines in pages:
            cells = [
                (row, *cell) for row, line in enumerate(lines) for cell in zip((20, 220), columns(line), strict=False)
            ]
            content = "".join(text(words, x=x, y=380 - 18 * row) for row, x, words in cells)
            pictures = {"Advert": document.image(cv2.resize(photo("coffee"), (420, 280)))} if advert else {}
            document.page(content + "q 210 0 0 140 40 10 cm /Advert Do Q" * advert, **pictures)
        path.write_bytes(document.save())
        return path

    def columns(line):
        return [line] if isinstance(line, str) else line

    return write


def cues(later, earlier, parties=1, same_party=False):
    reuse, found = Reuse().using(), []
    for page, other in zip(tamperlens.read(later), tamperlens.read(earlier), strict=True):
        facts = reuse.fingerprint(other), later == earlier, False, same_party, lambda other=other: other
        result = reuse.compare(page.summary(), reuse.fingerprint(page), [Candidate(*facts) for _ in range(parties)])
        found += {finding.cue for finding in result.findings}
    return found


@pytest.mark.parametrize(("lines", "expected"), [(invoice(), ["other-party"]), (PRICES, [])])
def test_an_invoice_is_suspicious_from_any_number_of_parties_and_a_price_list_is_not(pdf, lines, expected):
    sent = pdf(lines)
    assert cues(sent, sent, parties=8) == expected


def test_two_customers_get_their_banks_page_of_rates_and_its_advert(pdf):
    one, other = (pdf(statement(*who), RATES, advert=True) for who in [("Ann Lee",), ("Bo Quist", 58209914)])
    assert cues(one, other) == []
    assert cues(one, one) == ["other-party"]


def test_an_invoice_that_two_parties_put_behind_their_own_is_no_insert(pdf):
    def own(number, person):
        head = ["Orchard Roofing", f"Invoice number {number}", "Invoice date 21/02/2026", f"Bill to: {person}"]
        return [*head, ("Total", f"{number}.50")]

    assert cues(pdf(own(4471, "Ann Lee"), invoice()), pdf(own(5820, "Bo Quist"), invoice())) == ["other-party"]


def test_two_customers_last_pages_are_no_alteration_of_each_other(pdf):
    def ending(holder, account, balance):
        last = ["Northgate Bank", "Statement period 01/11/2026 to 30/11/2026", "Thank you for banking with us"]
        return pdf(statement(holder, account)[:-1], [*last, ("Closing balance", balance)])

    assert cues(ending("Ann Lee", 44710093, "2,444.10"), ending("Bo Quist", 58209914, "8,902.37")) == []


def test_either_holder_may_send_a_joint_accounts_statement(pdf):
    sent = pdf(statement("Ann Lee and Bo Quist"))
    assert cues(sent, sent) == ["seen"]


@pytest.mark.parametrize(("more", "cue"), [([], "other-party"), (["Billing period 01/02/2026 to 28/02/2026"], "seen")])
def test_a_couple_may_each_send_their_monthly_bill_but_not_their_repair_bill(pdf, more, cue):
    sent = pdf([*invoice()[:3], *more, "Bill to: Ann Lee and Bo Quist", *invoice()[4:]])
    assert cues(sent, sent) == [cue]


@pytest.mark.parametrize(
    ("changes", "same_party", "cue"),
    [
        ({"paid": "488.75", "due": "0.00"}, True, "seen"),
        ({"paid": "200.00", "due": "288.75"}, True, "seen"),
        ({"due": "0.00"}, True, "seen"),
        ({"paid": "488.75", "due": "0.00"}, False, "other-party"),
        ({"due": "988.75"}, True, "altered"),
        ({"pane": "790.00", "due": "988.75"}, True, "altered"),
    ],
)
def test_a_paid_reissue_is_no_alteration(pdf, changes, same_party, cue):
    assert cues(pdf(invoice(**changes)), pdf(invoice()), same_party=same_party) == [cue]


@pytest.mark.parametrize("seeds", [(5022, 5130), (5068, 5132)])
def test_two_strangers_cards_on_dark_desks_are_not_one_picture(seeds, tmp_path):
    for seed in seeds:
        case = applications.invent(seed, None, held_out=True)
        applications.write(case, tmp_path / case.party)
        (record,) = tamperlens.scan(tmp_path / case.party / "id.jpg", party=case.party, analyzer="reuse", jobs=1)
    assert (record.failures, record.related) == ([], [])
