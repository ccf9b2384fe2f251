import pytest

from tests.consistency.cases import alarms, asked, judge, payslip, statement

SALARY = "BGC SALARY HARLOW FREIGHT LTD"


def test_a_payslip_that_pays_more_than_was_credited_is_shown_beside_the_credit():
    slip, bank = payslip(9, "3552.89", "4800.00", day=25), statement(9, (25, SALARY, "1609.35"))
    (finding,) = judge(slip, bank).findings
    assert finding.summary == (
        "The payslip of 25 September pays 3,552.89, but the statement shows 1,609.35 from this employer that day."
    )
    assert not finding.note
    assert [place.exhibit for place in finding.places] == [slip, bank]


def test_files_of_nobody_in_particular_are_not_held_against_each_other():
    assert not judge(payslip(9), statement(9, (20, SALARY, "1609.35")), party=False).findings


@pytest.mark.parametrize(
    "entries",
    [
        [(26, SALARY, "2428.84")],
        [(20, "PAYMASTER BUREAU", "2428.84")],
        [(20, SALARY, "2429.00")],
        [(9, SALARY, "700.00"), (20, SALARY, "1728.84")],
        [(20, SALARY, "2428.84"), (20, "HARLOW FREIGHT EXPENSES", "612.10"), (21, "QUILLON DENTAL", "900.15")],
    ],
    ids=["late", "through a bureau", "rounded", "after an advance", "beside expenses and a second job"],
)
def test_pay_agrees_however_it_was_credited(entries):
    result = judge(payslip(9), statement(9, *entries))
    assert not result.findings
    assert "pay" in [agreement.cue for agreement in result.agreements]


def test_split_pay_passes_if_the_payslip_or_a_second_statement_shows_it():
    bank, savings = statement(9, (20, SALARY, "2000.34")), statement(9, (20, SALARY, "428.50"), account="77001234")
    assert alarms(judge(payslip(9), bank)) == ["pay"]
    assert not judge(payslip(9, printed="To savings  428.50"), bank).findings
    assert not judge(payslip(9), bank, savings).findings
    assert not alarms(judge(payslip(9, printed="75% to this account"), statement(9, (20, SALARY, "1821.63"))))
    assert not alarms(judge(payslip(9, account=["****8827", "****1234"]), bank))


def test_credits_that_come_close_to_the_pay_by_chance_do_not_explain_it():
    assert alarms(judge(payslip(9), statement(9, (13, SALARY, "1200.11"), (20, SALARY, "1229.37")))) == ["pay"]
    assert not judge(payslip(9), statement(9, (13, SALARY, "1200.00"), (20, SALARY, "1229.00"))).findings


def test_one_statement_sent_twice_does_not_credit_the_pay_twice():
    copies = [statement(9, (20, SALARY, "1214.42")) for _ in range(2)]
    assert alarms(judge(payslip(9), *copies)) == ["pay"]


def test_pay_that_is_on_no_statement_accuses_only_if_it_should_be_on_these():
    banks = statement(9, (3, "Grocer", "-20.15")), statement(10, (3, "Grocer", "-31.20"), opening="980.22")
    elsewhere = judge(*banks, *(payslip(month, account="****1234") for month in (9, 10)))
    assert not alarms(elsewhere)
    assert "the statement that shows this pay coming in" in asked(elsewhere)
    assert alarms(judge(*banks, *(payslip(month, account="****8827") for month in (9, 10)))) == ["pay", "pay"]


def test_a_corrected_payslip_another_currency_or_a_slip_of_ocr_accuses_nobody():
    bank = statement(9, (20, SALARY, "2428.84"), currency="GBP")
    assert not alarms(judge(payslip(9), payslip(9, "2611.07"), bank))
    assert not alarms(judge(payslip(9, "2790.12", currency="EUR"), bank))
    assert not alarms(judge(payslip(9, "7428.84", ocr=True), bank))
    assert alarms(judge(payslip(9, "7428.84"), bank)) == ["pay"]


def test_a_payslip_whose_pay_was_not_read_is_named_as_unchecked():
    (sentence,) = judge(payslip(9, net=None), statement(9, (20, SALARY, "2428.84"))).unchecked
    assert sentence.startswith("The net pay or pay day of 1 payslip could not be read")


@pytest.mark.parametrize("total", ["19123.98", "17000.10", "20500.55"], ids=["stands still", "falls", "lags"])
def test_the_years_total_must_grow_by_the_periods_pay(total):
    assert alarms(judge(payslip(9, year_to_date="19123.98"), payslip(10, year_to_date=total))) == ["year-to-date"]


@pytest.mark.parametrize(
    "later",
    [
        payslip(4, year_to_date="41435.29"),
        payslip(4, year_to_date="3187.33"),
        payslip(5, year_to_date="6374.66"),
        payslip(4, year_to_date="43435.29"),
        payslip(4, year_to_date="41275.92", printed="Pension  159.37"),
        payslip(4, year_to_date="9000.00", issuer="Quillon Dental Ltd"),
    ],
    ids=["as it should", "new tax year", "new year and a gap", "bonus paid apart", "taxable pay", "second job"],
)
def test_the_years_total_may_move_for_honest_reasons(later):
    assert not alarms(judge(payslip(3, year_to_date="38247.96"), later))


def test_a_missing_payslip_is_asked_for():
    result = judge(payslip(9, year_to_date="19123.98"), payslip(11, year_to_date="25498.64"))
    assert not alarms(result)
    assert asked(result) == ["any payslip between the payslip of 20 September and the payslip of 20 November"]
