import pytest

from tests.consistency.cases import alarms, exhibit, judge, payslip


def invoice(number, total, **facts):
    return exhibit("invoice", number=number, total=total, date="2026-09-20", **facts)


@pytest.mark.parametrize(
    ("taken", "expected"),
    [
        ("2026-08-02T10:00:00", ["photo-date"]),
        ("2024-05-02T10:00:00", ["photo-date"]),
        ("2026-09-13T22:00:00-08:00", []),
        ("2026-09-30T10:00:00", []),
        ("2000-03-04T00:10:00", []),
        ("2023-01-02T00:10:00", []),
        (None, []),
    ],
)
def test_a_photo_is_not_from_well_before_the_declared_date(taken, expected):
    assert alarms(judge(exhibit("photo", taken_at=taken), date="2026-09-14")) == expected


@pytest.mark.parametrize(
    ("north", "east", "expected"), [(51.5, -0.12, ["photo-place"]), (53.4, -2.3, []), (0, 0, []), (53.48, 2.24, [])]
)
def test_a_photo_is_not_from_far_away(north, east, expected):
    photo = exhibit("photo", place={"latitude": north, "longitude": east})
    assert alarms(judge(photo, place="53.48,-2.24")) == expected


def test_no_more_is_claimed_than_the_invoices_total():
    invoices = invoice("1001", "800.40"), invoice("1002", "450.00")
    (finding,) = judge(*invoices, total="1900").findings
    assert (finding.summary, finding.note) == ("1,900.00 is claimed, but the 2 invoices come to 1,250.40.", False)
    assert not any(judge(*invoices, total=total).findings for total in ("1251", "900"))


def test_an_invoice_and_its_paid_reissue_count_once():
    assert alarms(judge(invoice("1001", "800.40"), invoice("1001", "800.40"), total="1600.80")) == ["claimed-total"]


@pytest.mark.parametrize(
    "other",
    [
        invoice("1002", None),
        invoice("1002", "30.00", currency="USD"),
        invoice("1002", "10.00", printed="Total  1,099.60"),
        exhibit("other", printed="Estimate  1,200.00"),
        payslip(9),
    ],
    ids=["total not read", "another currency", "total misread", "unknown paper", "a loan"],
)
def test_a_total_accuses_only_if_all_the_invoices_are_known(other):
    assert not alarms(judge(invoice("1001", "800.40", currency="GBP"), other, total="1900"))
