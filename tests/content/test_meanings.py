import random

import pytest

from tests.content.documents import alarms, alarms_in, results_of

PAYSLIP = """
Example Works Ltd                      Payslip
Earnings           Amount    Deductions             Amount
Salary           3,684.23    Income tax             563.14
Overtime           253.79    Pension                401.68
Gross pay        3,938.02    Total deductions       964.82
Net pay                                           2,973.20
"""
TWO_COLUMNS = """
Payslip
Payments              This period          YTD
Salary                   5,000.16
Total gross pay          5,000.16    15,000.48
Income tax                 715.02     2,145.07
National Insurance         310.01       930.03
Pension                    200.01       600.02
Total deductions         1,225.04     3,675.12
Net pay                               3,775.12
"""
STATEMENT = """
Example Bank              Statement of account
Period    1 April 2026 to 30 April 2026
Opening balance    Paid in     Paid out    Closing balance
       4,879.14   2,497.32       978.25           6,398.21
Date          Description                    Amount
02/04/2026    Rent                          -627.00
03/04/2026    Chemist                       -226.32
07/04/2026    Transfer                       +19.99
07/04/2026    Energy                        -118.63
16/04/2026    Grocer                          -6.30
30/04/2026    Salary                      +2,477.33
"""
HOTEL_BILL = """
Example Hotel              Invoice
Room                        112.00
Room                        112.00
Breakfast                    14.90
Total net                   221.87
Total                       238.90
"""


def summaries(page):
    return [it.summary for it in alarms_in(results_of([page]))]


@pytest.mark.parametrize(
    "page",
    [
        PAYSLIP + "Gross pay to date                                15,445.54",
        PAYSLIP + "Gross pay                                        15,752.08",
        PAYSLIP + "Tax to date                                       3,941.96",
        PAYSLIP.replace("2,973.20", "3,011.70") + "Expenses repaid   38.50",
        TWO_COLUMNS,
        STATEMENT,
        STATEMENT + "30/04/2026    Hotel (pending)               -126.32",
        HOTEL_BILL,
        HOTEL_BILL.replace("221.87", "218.90"),
        "Receipt\nTea    1.20\nMilk   1.90\nCake   7.30\nTotal Qty: 4.00\nTotal   10.40\nCard    10.40",
    ],
)
def test_an_amount_takes_part_only_in_sums_that_fit_its_meaning(page):
    assert alarms(page) == []


@pytest.mark.parametrize(
    ("page", "was", "now", "summary"),
    [
        (PAYSLIP, "2,973.20", "3,648.51", "The net pay reads 3,648.51, but 3,938.02 − 964.82 is 2,973.20."),
        (
            TWO_COLUMNS,
            "             3,775.12",
            "4,775.12",
            "The net pay reads 4,775.12, but 5,000.16 − 1,225.04 is 3,775.12.",
        ),
        (
            STATEMENT,
            "6,398.21",
            "9,154.77",
            "The closing balance reads 9,154.77, but 4,879.14 + 2,497.32 − 978.25 is 6,398.21.",
        ),
        (STATEMENT, "2,497.32", "5,183.66", "The total paid in reads 5,183.66, but 19.99 + 2,477.33 is 2,497.32."),
        (
            STATEMENT,
            "2,477.33",
            "4,106.58",
            "This amount reads 4,106.58, but the total paid in, 2,497.32, adds up only if it is 2,477.33.",
        ),
    ],
)
def test_a_finding_quotes_the_sum_that_a_person_would_make(page, was, now, summary):
    assert summaries(page.replace(was, now)) == [summary]


def test_an_overdrawn_balance_is_quoted_with_its_sign():
    page = STATEMENT.replace(" 4,879.14", "-4,879.14").replace(" 6,398.21", "-1,360.07")
    assert summaries(page) == ["The closing balance reads -1,360.07, but − 4,879.14 + 2,497.32 − 978.25 is -3,360.07."]


def test_no_finding_counts_a_subtotal_twice():
    page = "Shirt      41.27\nSocks      12.35\nSubtotal   53.62\nTax         4.42\nTotal      58.04"
    for forged in (page.replace("58.04", "911.66"), page.replace("4.42", "1.96"), page.replace("58.04", "98.04")):
        assert not any("111.66" in it or "109.20" in it for it in summaries(forged))
    assert summaries(page.replace("58.04", "98.04")) == ["The total reads 98.04, but 53.62 + 4.42 is 58.04."]


def test_a_statement_whose_balances_mostly_fail_is_not_cleared():
    rng = random.Random(0)
    rows = [
        f"0{day}/04/2026    Grocer    {rng.uniform(10, 99):12.2f}{rng.uniform(100, 999):12.2f}" for day in range(1, 9)
    ]
    [result] = results_of(["Bank statement\nDate          Details       Paid out     Balance\n" + "\n".join(rows)])
    assert result.unchecked[0].endswith("Ask the sender for the statement as the bank issued it.")
