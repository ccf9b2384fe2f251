import pytest

from tests.consistency.cases import alarms, asked, judge, statement

SPENDING = [(day, "Grocer", f"-{day * 3}.{day + 11}") for day in range(2, 29, 3)]


def test_a_statement_must_open_as_the_one_before_it_closes():
    (finding,) = judge(statement(9), statement(10, opening="4000.37")).findings
    assert finding.summary == (
        "The statement for September 2026 closes with 1,000.37, but the next one opens with 4,000.37."
    )
    assert not finding.note
    assert not judge(statement(9), statement(10)).findings


def test_a_list_without_a_summary_closes_with_its_last_running_balance():
    rows = [{"date": f"2026-09-0{day}", "amount": "-10.00", "balance": f"{90 - 10 * day}.00"} for day in (1, 2, 3)]
    listing = statement(9, transaction=rows, opening_balance=None, closing_balance=None)
    assert not judge(listing, statement(10, opening="60.00")).findings
    assert alarms(judge(listing, statement(10, opening="960.00"))) == ["balances"]


def test_a_missing_month_is_asked_for():
    result = judge(statement(9), statement(11, opening="4000.37"))
    assert not alarms(result)
    assert asked(result) == ["the statement for October 2026"]


@pytest.mark.parametrize(
    "other",
    [{"account": "77001234"}, {"currency": "EUR"}, {"account": None}, {"printed": "Brought forward  1,000.37"}],
    ids=["another account", "another currency", "account not read", "balance read from the wrong place"],
)
def test_balances_accuse_only_if_they_are_surely_one_accounts(other):
    assert not alarms(judge(statement(9, currency="GBP"), statement(10, opening="52.10", **other)))


def test_an_account_is_followed_through_its_iban_and_its_masked_number():
    for printed in ("GB29 NWBK 6016 1340 3188 27", "****8827"):
        assert alarms(judge(statement(9), statement(10, opening="52.10", account=printed))) == ["balances"]


def test_strangers_statements_in_one_folder_raise_nothing():
    assert not judge(statement(9), statement(10, opening="52.10", person="Tom Reed"), party=False).findings


def test_overlapping_statements_must_list_the_same_transactions_and_balances():
    whole = statement(9, *SPENDING)
    assert not judge(whole, statement(9, *SPENDING)).findings
    assert not judge(whole, statement(9, *SPENDING[:4], end=14)).findings
    assert not judge(whole, statement(9, *((day + 1, *rest) for day, *rest in SPENDING))).findings
    assert alarms(judge(whole, statement(9, *SPENDING[:3], *SPENDING[4:]))) == ["overlap"]
    assert alarms(judge(whole, statement(9, *SPENDING, opening="9000.37"))) == ["overlap"]


def test_the_pages_of_one_statement_may_come_as_a_file_each():
    first = statement(9, *SPENDING[:4])
    second = statement(9, *SPENDING[4:], opening=first.facts.text("closing_balance"))
    assert not judge(statement(8, end=31), second, first).findings


def test_a_misread_period_or_date_makes_no_overlap():
    august, september = statement(8, (9, "Grocer", "-5.10"), opening="1005.47", end=31), statement(9, *SPENDING)
    assert not alarms(judge(august, statement(9, *SPENDING, period_start="2026-01-09")))
    assert not alarms(judge(september, statement(9, (20, *SPENDING[0][1:]), *SPENDING[1:])))


def test_a_transaction_that_was_not_read_is_no_difference():
    whole = statement(9, *SPENDING)
    result = judge(whole, statement(9, *SPENDING[1:], closing_balance=whole.facts.text("closing_balance"), ocr=True))
    assert not result.findings
    assert result.unchecked


@pytest.mark.parametrize(
    ("created", "expected"),
    [("2026-09-12", ["created-before"]), ("2025-10-01", ["created-before"]), ("2026-09-25", []), ("2019-03-17", [])],
)
def test_a_pdf_lists_nothing_from_after_it_was_made_unless_that_date_is_its_templates(created, expected):
    dates = dict.fromkeys(("created_at", "modified_at"), f"{created}T02:15:00+00:00")
    assert alarms(judge(statement(9, *SPENDING, **dates), party=False)) == expected


def test_a_creation_date_alone_accuses_only_if_the_bank_is_seen_to_date_each_file():
    early = statement(9, *SPENDING, created_at="2026-07-12T06:00:00")
    assert not alarms(judge(early))
    assert alarms(judge(early, statement(6, *SPENDING, created_at="2026-07-01T06:00:00"))) == ["created-before"]


def test_weekdays_must_fit_their_dates():
    def printed(shift):
        return [(*entry, (entry[0] + shift) % 7) for entry in SPENDING]  # 1 September 2026 is a Tuesday

    assert not judge(statement(9, *printed(0))).findings
    assert alarms(judge(statement(9, *printed(-1), ocr=True))) == ["weekdays"]
    one_wrong = *printed(0)[:-1], printed(1)[-1]
    assert alarms(judge(statement(9, *one_wrong))) == ["weekdays"]
    assert not judge(statement(9, *one_wrong, ocr=True)).findings
