from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stdnum import iban

from tamperlens.toolkit.text import mrz
from tamperlens_content.second_look import SecondLook
from tests.content.documents import alarms, alarms_in, results_of, typed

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
FRENCH_CARD = """
BERTHIER    CORINNE    880692310285
06.12.1965
IDFRABERTHIER<<<<<<<<<<<<<<<<<<<<<<<
8806923102858CORINNE<<<<<<<6512068F6
"""


def card(printed, number="D23145890", birth="740812", expiry="120415", names="ERIKSSON<<ANNA"):
    """A card with these printed words, and a zone whose check digits are right."""
    number, birth, expiry = (it + mrz.check_digit(it) for it in (number, birth, expiry))
    last = mrz.check_digit(f"{number:<<25}{birth}{expiry}")
    return f"{printed}\nI<UTO{number:<<25}\n{birth}F{expiry}UTO{'<' * 11}{last}\n{names:<<30}\n"


def scanned(text):
    return [replace(word, confidence=0.99) for word in typed(text)]


NO_EXPIRY = card("Born  12.08.1974\nIssued  03.01.2020", expiry="<<<<<<")
NO_BIRTHDAY = card("Born  00.00.1974\nUntil  15.04.2012", birth="74<<<<")
TWINS = card("ERIKSSON  MARIA  D23145890", names="ERIKSSON<<MARIA") + card(
    "12.08.1974", "D23145891", names="ERIKSSON<<MARIO"
)


@pytest.mark.parametrize(
    "page",
    [
        PASSPORT,
        CARD,
        FRENCH_CARD,
        NO_EXPIRY,
        NO_BIRTHDAY,
        TWINS,
        PASSPORT.replace("Date of expiry  15 APR 2012", ""),
        card("ROMERO  MARÍA\nDaughter of  MARIO", names="ROMERO<<MARIA"),
        card("ANNA  MÜLLER\nBorn as  MOELLER", names="MUELLER<<ANNA"),
    ],
)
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
        (FRENCH_CARD, "12.1965", "12.1975", ("06.12.1975", "06.12.1965")),
        (FRENCH_CARD, "6512068", "7512068", ("8", "5")),
        (NO_EXPIRY, "08.1974", "08.1984", ("12.08.1984", "12.08.1974")),
        (NO_BIRTHDAY, "04.2012", "04.2032", ("15.04.2032", "15.04.2012")),
    ],
)
def test_a_changed_field_contradicts_the_zone(page, was, now, values):
    assert alarms(page.replace(was, now)) == [values]


def test_a_z_that_was_read_as_2_accuses_nobody_unless_the_print_has_the_2_too(monkeypatch):
    monkeypatch.setattr(SecondLook, "confirms", lambda *_, **__: True)
    misread = card("Number  7302Z5841", "7302Z5841").replace("UTO7302Z", "UTO73022")
    assert not alarms_in(results_of([scanned(misread)]))
    assert alarms_in(results_of([scanned(misread.replace("Z", "2"))]))


def test_a_zone_that_fails_and_cannot_be_read_again_is_not_cleared(monkeypatch):
    monkeypatch.setattr(SecondLook, "confirms", lambda *_, **__: False)
    [result] = results_of([scanned(CARD.replace("1204159", "3204159"))])
    assert result.verdict != "suspicious"
    assert "Ask the sender for a sharper picture" in result.unchecked[0]


@settings(derandomize=True, deadline=None)
@given(st.text("0123456789", min_size=6, max_size=9), st.integers(0, 5), st.integers(1, 9))
def test_any_one_changed_digit_changes_the_check_digit(field, at, by):
    changed = f"{field[:at]}{(int(field[at]) + by) % 10}{field[at + 1 :]}"
    assert mrz.check_digit(changed) != mrz.check_digit(field)


@settings(derandomize=True, deadline=None)
@given(st.sampled_from([("DE", 18), ("NO", 11), ("RU", 29), ("MN", 16)]), st.randoms(use_true_random=False))
def test_any_one_changed_digit_makes_an_iban_invalid(country, rng):
    code, length = country
    account = "".join(rng.choice("0123456789") for _ in range(length))
    number = code + iban.calc_check_digits(f"{code}00{account}") + account
    at = rng.randrange(2, len(number))
    changed = f"{number[:at]}{(int(number[at]) + rng.randint(1, 9)) % 10}{number[at + 1 :]}"
    assert "fit" in results_of([f"IBAN: {number}"])[0].findings[0].summary
    assert "cannot exist" in results_of([f"IBAN: {changed}"])[0].findings[0].summary


def test_a_wrong_iban_is_reported():
    assert alarms("IBAN: GB82 WEST 1234 5698 7654 32") == []
    assert alarms("IBAN: DE88 3704 0044 0532 0130 00") == [("88", "89")]


@pytest.mark.parametrize(
    "text",
    [
        "IBAN: DE12 3456 7890 1234 5678 90",
        "IBAN: DE89 XXXX XXXX XXXX XX30 00",
        "Parcel DE88370400440532013000",
        "BTW NL861234571B01 IBAN NL91 ABNA 0417 1643 00",
        "VAT DE811234567 22 3344 55667 IBAN below",
    ],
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


@pytest.mark.parametrize(
    "text",
    [
        "2081/02/30",
        "32/04/2080    01/04/2080",
        "02/02/67    29/02/67",
        "1403/02/31",
        "Addis Ababa    30/02/2016",
        "Born (B.S.)    2045-02-31",
    ],
)
def test_other_calendars_have_days_that_the_gregorian_lacks(text):
    assert alarms(text) == []


def test_further_impossible_dates_do_not_hide_the_first():
    days = [f"{day}.{month:02}.2026" for day in (30, 31) for month in (1, 3, 4, 6, 9, 11)]
    assert len(alarms("\n".join(days))) == 4
