import random

import pytest

from tests.content.documents import alarms, alarms_in, results_of
from training.content.edits import forge
from training.content.specimens import KINDS, specimen, statement

INVOICE = """
Item              Qty      Price      Amount
Office chair        3     129.45      388.35
Desk                2     412.18      824.36
Lamp                4      23.67       94.68
Cable              12       3.21       38.52
Subtotal                            1,345.91
Tax 20%                               269.18
Total                               1,615.09
"""
PAYSLIP = """
Basic        2.840,00      Steuer       512,33
Stunden        216,45      Rente        284,25
Bonus          137,12      Kasse        251,07
Brutto       3.193,57      Abzüge     1.047,65
Auszahlung                            2.145,92
"""
FIRST_PAGE = """
Opening balance                      812.40
Grocer            68.18              744.22
Water             48.34              695.88
Salary                   1,250.00  1,945.88
Fuel              77.55            1,868.33
"""
SECOND_PAGE = """
Rent             675.00            1,193.33
Books             14.62            1,178.71
Closing balance                    1,178.71
"""
RECEIPT = """
Bread              2.47
Cheese            11.38
Wine              23.64
Total             37.49
"""


@pytest.mark.parametrize(
    ("page", "was", "now", "cue"),
    [
        (INVOICE, "824.36", "924.36", "product"),
        (INVOICE, "412.18", "612.18", "product"),
        (INVOICE, "1,345.91", "2,780.14", "sums"),
        (INVOICE, "269.18", "469.18", "sums"),
        (INVOICE, "1,615.09", "4,615.09", "sums"),
        ("Please pay   1,615.09" + INVOICE, "pay   1,615.09", "pay   7,615.09", "repeated-amount"),
        (PAYSLIP, "3.193,57", "5.193,57", "sums"),
        (PAYSLIP, "2.145,92", "4.145,92", "sums"),
        (FIRST_PAGE + SECOND_PAGE, "1,250.00", "3,975.10", "balance"),
        (FIRST_PAGE + SECOND_PAGE, "1,945.88", "7,000.12", "balance"),
    ],
)
def test_a_changed_amount_is_named_with_its_true_value(page, was, now, cue):
    assert alarms(page) == []
    [finding] = alarms_in(results_of([page.replace(was, now)]))
    assert finding.values == {"printed": now.split()[-1], "expected": was.split()[-1]}
    assert finding.cue == cue


def test_a_changed_quantity_is_named():
    assert alarms(INVOICE.replace("Desk                2", "Desk                7")) == [("7", "2")]


def test_where_any_line_could_be_the_changed_one_the_total_is_named():
    page = "Rent   1,240.17\nFee      312.45\nPower    187.31\nTotal  1,739.93".replace("312.45", "612.45")
    [finding] = alarms_in(results_of([page]))
    assert finding.values == {"printed": "1,739.93", "expected": "2,039.93"}


def test_a_balance_is_followed_onto_the_next_page():
    first, second = results_of([FIRST_PAGE, SECOND_PAGE.replace("675.00", "175.00")])
    assert (first.verdict, second.verdict) == ("no_traces", "suspicious")
    assert first.map is None
    assert second.map.max() >= 0.5


def test_a_page_or_line_that_is_missing_from_a_statement_is_no_fraud():
    assert alarms(FIRST_PAGE, "Tea  3.15   512.74\nBus  2.80   509.94".replace("  ", " " * 15)) == []
    assert alarms((FIRST_PAGE + SECOND_PAGE).replace("77.55            1,868.33", "")) == []


@pytest.mark.parametrize(
    "page",
    [
        RECEIPT.replace("37.49", "37.50"),
        RECEIPT + "Cash              40.00",
        RECEIPT + "Card              42.49\nTip                5.00",
        RECEIPT.replace("37.49", "27.49") + "\n\nVoucher redeemed: 10.00",
        RECEIPT.replace("11.38", ""),
        "A  1000.00\nB   300.00\nC    50.00\nD   350.00\nE   150.00\nOff 100.00\nTax 126.88\nTotal 1876.88",
        INVOICE.replace("1,615.09", "1,627.84").replace("Total", "Shipping\nTotal"),
        INVOICE + "2% off if paid in ten days, which makes 1,582.79 in all",
    ],
    ids=["rounding", "cash", "tip", "voucher", "unread line", "unsigned discount", "unread fee", "early payment"],
)
def test_honest_differences_raise_no_alarm(page):
    [result] = results_of([page])
    assert result.verdict != "suspicious"
    assert result.map is None


@pytest.mark.parametrize("page", ["", "Dear Sir", "Paid   554.37\nOrder  764.88\nDue    729.61"])
def test_it_abstains_where_there_is_no_arithmetic(page):
    [result] = results_of([page])
    assert result.score is None
    assert "No sums" in result.findings[0].summary


@pytest.mark.parametrize("kind", KINDS)
def test_generated_documents_pass_and_most_edits_of_them_do_not(kind):
    caught = 0
    for seed in range(25):
        sheets = specimen(kind, seed)
        assert alarms(*sheets.words()) == []
        forge(sheets, "first digit", random.Random(seed))
        caught += bool(alarms(*sheets.words()))
    assert caught >= (14 if kind == "receipt" else 19)  # the small amounts of a receipt give less coincidence


def test_a_statement_of_many_pages_is_checked_to_its_end():
    sheets = statement(random.Random(2), lines=600)
    assert alarms(*sheets.words()) == []
    cell = [it for it in sheets.cells if it.role == "line"][-5]
    cell.text = cell.text.replace(cell.text.lstrip("-"), "7" + cell.text.lstrip("-"))
    assert alarms(*sheets.words())


def test_a_closing_balance_is_checked_against_thousands_of_entries():
    rng = random.Random(0)
    entries = [rng.randrange(100, 20_000) for _ in range(1500)]
    lines = [f"{'Shop':<20}{cents / 100:>12,.2f}" for cents in entries]
    total = f"{'Total':<20}{sum(entries) / 100 + 20_000:>12,.2f}"
    pages = ["\n".join([*lines, total][at : at + 40]) for at in range(0, len(lines), 40)]
    assert alarms(*pages) == [(total.split()[1], f"{sum(entries) / 100:,.2f}")]


@pytest.mark.parametrize(("count", "gap"), [(420, " "), (420, "    "), (2000, " ")])
def test_filler_numbers_do_not_hide_a_wrong_total(count, gap):
    rng = random.Random(count)
    fillers = [gap.join(f"{rng.uniform(10, 99):.2f}" for _ in range(20)) for _ in range(count // 20)]
    assert alarms(INVOICE + "\n".join(fillers)) == []
    assert alarms(INVOICE.replace("1,615.09", "4,615.09") + "\n".join(fillers)) == [("4,615.09", "1,615.09")]


def test_a_credit_on_a_card_statement_is_taken_away():
    page = """
    Previous balance    1,800.00
    Tram                   28.44
    Books                 113.87
    Payment             1,239.12 CR
    Chemist               133.18
    Cinema                 54.63
    Refund                 32.39 CR
    Total                 858.61"""
    assert "8 of the page's 8" in results_of([page])[0].findings[0].summary
    assert alarms(page.replace("858.61", "158.61")) == [("158.61", "858.61")]


@pytest.mark.parametrize(
    ("was", "now"),
    [
        ("48.34              695.88", "47.34              695.88\n  Fee: 1.00"),
        ("Water             48.34", "Water, fee 1.00   47.34"),
        ("48.34              695.88", "45.84              695.88\n  Fee: 1.00\n  Foreign currency: 1.50"),
        ("Salary ", "Hotel (pending)   78.55\nSalary "),
    ],
)
def test_a_fee_beside_its_entry_and_a_pending_entry_are_no_edits(was, now):
    page = (FIRST_PAGE + SECOND_PAGE).replace(was, now)
    assert alarms(page) == []
    assert alarms(page.replace("675.00", "175.00")) == [("175.00", "675.00")]


def test_the_only_credit_among_debits_is_added():
    page = "Start             900.00\n" + "\n".join(
        f"Entry  {amount:>8}  {balance:>7}"
        for amount, balance in [("-21.37", "878.63"), ("-45.12", "833.51"), ("-12.48", "821.03"), ("70.25", "591.28")]
    )
    assert alarms(page) == [("591.28", "891.28")]


def test_evidence_below_the_alarm_sets_a_strength_and_shows_no_finding():
    [result] = results_of([INVOICE + "Deposit                              1,611.50"])
    assert 0 < max(result.strengths.values()) < 0.5
    assert [it.cue for it in result.findings] == ["sums"]
