from datetime import date, timedelta

from hypothesis import given
from hypothesis import strategies as st

from tamperlens.services.previews import periods
from tamperlens.store.cases.overview import FileFacts

DAYS = st.dates(date(2026, 1, 1), date(2026, 12, 31))


def file(start, end, **more):
    return FileFacts(
        "0", "a.pdf", {"type": "bank_statement", "period_start": str(start), "period_end": str(end)} | more
    )


@given(st.lists(st.tuples(DAYS, st.integers(0, 40)), min_size=1, max_size=8))
def test_every_period_is_covered_and_no_gap_touches_one(drawn):
    stated = [(start, start + timedelta(days)) for start, days in drawn]
    [series] = periods.series_of(file(*period) for period in stated)
    assert all(any(first <= start and end <= last for first, last in series.covered) for start, end in stated)
    assert all(last < start or end < first for first, last in series.gaps for start, end in stated)


def test_one_account_does_not_fill_anothers_gap():
    months = {1: "1234 5678", 2: "999", 3: "12345678"}
    files = [file(date(2026, month, 1), date(2026, month, 28), account=account) for month, account in months.items()]
    assert [series.gaps for series in periods.series_of(files)] == [[(date(2026, 1, 29), date(2026, 2, 28))], []]
