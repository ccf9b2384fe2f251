import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tamperlens_content import mrz
from tamperlens_content.cues import iban
from tests.content.documents import alarms, results_of

# The specimens of ICAO 9303
PASSPORT = """
Surname  ERIKSSON     Given names  ANNA MARIA
Passport No.  L898902C3
Date of birth  12 AUG 1974
Date of issue  16 APR 2007
Date of expiry  15 APR 2012
P<UTOERIKSSON<<ANNA<MARIA<<<<<<<<<<<<<<<<<<<
L898902C36UTO7408122F1204159ZE184226B<<<<<10
"""
CARD = """
ERIKSSON    ANNA MARIA    D23145890
12.08.1974    15.04.2012
I<UTOD231458907<<<<<<<<<<<<<<<
7408122F1204159UTO<<<<<<<<<<<6
ERIKSSON<<ANNA<MARIA<<<<<<<<<<
"""


@pytest.mark.parametrize("page", [PASSPORT, CARD, PASSPORT.replace("Date of expiry  15 APR 2012", "")])
def test_an_honest_zone_is_checked_and_passes(page):
    assert results_of([page])[0].verdict == "no_traces"


@pytest.mark.parametrize(
    ("page", "was", "now", "values"),
    [
        (PASSPORT, "7408122", "7908122", ("2", "7")),
        (PASSPORT, "<<10", "<<14", ("4", "0")),
        (PASSPORT, "AUG 1974", "AUG 1964", ("12 AUG 1964", "1974-08-12")),
        (PASSPORT, "APR 2012", "APR 2032", ("15 APR 2032", "2012-04-15")),
        (PASSPORT, "No.  L898902C3", "No.  L898972C3", ("L898972C3", "L898902C3")),
        (PASSPORT, "Surname  ERIKSSON", "Surname  ERIKSSEN", ("ERIKSSEN", "ERIKSSON")),
        (CARD, "12.08.1974", "12.03.1974", ("12.03.1974", "12.08.1974")),
        (CARD, "1204159", "3204159", ("9", "3")),
    ],
)
def test_a_changed_field_contradicts_the_zone(page, was, now, values):
    assert alarms(page.replace(was, now)) == [values]


@settings(derandomize=True, deadline=None)
@given(st.text("0123456789", min_size=6, max_size=9), st.integers(0, 5), st.integers(1, 9))
def test_any_one_changed_digit_changes_the_check_digit(field, at, by):
    changed = f"{field[:at]}{(int(field[at]) + by) % 10}{field[at + 1 :]}"
    assert mrz.check_digit(changed) != mrz.check_digit(field)


@settings(derandomize=True, deadline=None)
@given(st.sampled_from(sorted(iban.LENGTHS)), st.randoms(use_true_random=False), st.integers(1, 9))
def test_any_one_changed_digit_makes_an_iban_invalid(country, rng, by):
    account = "".join(rng.choice("0123456789") for _ in range(iban.LENGTHS[country] - 4))
    number = country + iban.check_digits(country, account) + account
    at = rng.randrange(2, len(number))
    assert results_of([f"IBAN: {number}"])[0].score == 0
    assert not iban.is_valid(f"{number[:at]}{(int(number[at]) + by) % 10}{number[at + 1 :]}")


def test_a_wrong_iban_is_reported():
    assert alarms("IBAN: GB82 WEST 1234 5698 7654 32") == []
    assert alarms("IBAN: DE88 3704 0044 0532 0130 00") == [("88", "89")]


@pytest.mark.parametrize(
    "text",
    ["IBAN: DE12 3456 7890 1234 5678 90", "IBAN: DE89 XXXX XXXX XXXX XX30 00", "Parcel DE88370400440532013000"],
)
def test_a_specimen_a_masked_iban_and_a_like_code_raise_no_alarm(text):
    assert alarms(text) == []


@pytest.mark.parametrize(
    "date", ["31.04.2026", "02/30/2026", "2026-06-31", "29 Feb 2025", "June 31, 2026", "31. Juni 2026"]
)
def test_an_impossible_date_is_reported(date):
    assert [printed for printed, _ in alarms(f"Issued {date}")] == [date]


@pytest.mark.parametrize(
    "text",
    ["29.02.2024", "12/31/2026", "Sort code 31-02-45", "Version 45.13.2020", "00.00.2026", "30.02.2026  Zinsen  0,12"],
)
def test_real_dates_codes_and_a_banks_30_february_raise_no_alarm(text):
    assert alarms(text) == []
