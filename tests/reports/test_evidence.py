import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.pictures import RED_BOX, outcomes
from tamperlens.api.records import ExhibitRecord, FindingRecord, PageRecord, ResultRecord
from tamperlens.services import reports
from tamperlens.services.previews import cutouts, evidence, places
from tamperlens.services.previews.renderer import PreviewRenderer
from tamperlens.store.schema.results import previews
from tests.reports.reading import pictures, words
from tests.server.evidence import (
    CHANGED_BOX,
    SIZE,
    facts_read,
    photograph,
    pixels,
    related_pair,
    scripted_files,
    statements,
)

__all__ = ["facts_read"]

PAGE = PageRecord(1, 400, 300, "photo", None)
BOXES = st.tuples(st.integers(-20, 399), st.integers(-20, 299), st.integers(0, 400), st.integers(0, 300))


@pytest.fixture
def site(evidence_analyzers, sqlite_site):
    return sqlite_site


def record_of(findings):
    result = ResultRecord("a", True, "1.0", None, "suspicious", 0.9, findings)
    return ExhibitRecord("a", "0", "photo", None, "suspicious", 0.9, None, [], [result], [PAGE], "done", "c", "0", 1)


@given(st.lists(st.tuples(st.none() | BOXES, st.none() | BOXES, st.booleans()), max_size=8))
def test_merging_loses_no_finding_and_keeps_evidence_apart_from_notes(drawn):
    findings = [FindingRecord(str(n), 1, box, note=note, other_box=other) for n, (box, other, note) in enumerate(drawn)]
    found = places.places(record_of(findings))
    assert sorted(summary for place in found for summary in place.summaries) == [f.summary for f in findings]
    assert all(item.finding.note != place.evidence for place in found for item in place.items)
    assert [place.number for place in found] == list(range(1, len(found) + 1))


def test_a_word_inside_a_large_region_is_a_place_of_its_own():
    findings = [FindingRecord("region", 1, (0, 0, 200, 200)), FindingRecord("word", 1, (50, 50, 40, 12))]
    assert len(places.places(record_of(findings))) == 2


def test_one_edit_is_one_entry_whichever_end_or_digit_of_it_a_method_names():
    entry, balance, digit, change = (100, 50, 110, 24), (260, 50, 110, 24), (262, 52, 14, 20), {"was": "1", "now": "7"}
    findings = [
        FindingRecord("sum", 1, entry, other_box=balance),
        FindingRecord("covered", 1, digit, values=change),
        FindingRecord("revised", 1, values=change),
    ]
    record = record_of(findings)
    record.results.append(ResultRecord("b", True, "1.0", None, "no_traces", 0.3, [FindingRecord("faint", 1, entry)]))
    [place] = places.places(record)
    assert (place.summaries, place.box, place.other_boxes) == (["sum", "covered", "revised"], entry, [balance])
    assert [remark.finding.summary for remark in place.remarks] == ["faint"]


@given(BOXES)
def test_a_crop_lies_on_its_page_and_holds_all_of_its_box_that_does(box):
    cutout = cutouts.crop(record_of([]), PAGE, box)
    for axis, length in enumerate((PAGE.width, PAGE.height)):
        start, end = cutout.window[axis], cutout.window[axis] + cutout.window[axis + 2]
        assert 0 <= start <= max(0, box[axis]) and min(length, box[axis] + box[axis + 2]) <= end <= length
        assert 1 <= cutout.size[axis] <= cutouts.CROP_SIZE[axis]


@pytest.mark.parametrize("format", ["pdf", "html"])
def test_a_report_gives_values_gaps_and_capture_facts_and_no_coordinates_or_untrained_method(site, format):
    case = site.screened(scripted_files(site) | {"taken.png": photograph(site, 4, "2026:05:04 10:30:00")}, party="P-9")
    text = words(site, case, format)
    for expected in ("120.00", "420.00", "The other place", "fields could not be read", "2026-05-04 10:30", "P-9"):
        assert expected in text
    assert "shade" not in text
    assert f"{RED_BOX[0]}, {RED_BOX[1]}" not in text


@pytest.mark.usefixtures("facts_read")
def test_a_report_carries_the_cases_findings_with_both_places_and_its_decision(site):
    case = site.screened(statements(), declared='{"person": "Ada Quill"}')
    site.reviewer.post(f"/api/v1/cases/{case['id']}/reviews", json={"decision": "referred", "note": "Ring the bank."})
    said = (
        "<b>1800.00</b> became 5000.00.",
        "april.pdf, page 1",
        "1900.00 is carried over.",
        "The bank's own statements",
    )
    for text in (words(site, case, format) for format in ("pdf", "html")):
        for expected in (*said, "Ada Quill", "1 Mar 2026 to 31 Mar 2026", "Ring the bank.", "follow-on 1.0"):
            assert expected in text
    assert [crop.shape[1] > 5 * crop.shape[0] for crop in pictures(site, case)] == [True, True, False, False, False]


def test_a_crop_is_enlarged_and_its_frame_shows_on_a_red_object(site):
    *_, crop = pictures(site, site.screened({"a.png": site.png(red=True, size=SIZE)}))
    untinted = (abs(crop - (255, 0, 0)).max(axis=2) < 12).sum()
    assert untinted > 25 * RED_BOX[2] * RED_BOX[3]
    assert (crop.min(axis=2) > 235).sum() > 1000


def test_a_page_is_drawn_with_its_marks(site):
    site.screened({"a.png": (data := site.png(red=True, size=SIZE))})
    [record] = outcomes(site.store)
    ys, xs = np.nonzero(
        (pixels(evidence.marked_png(PreviewRenderer(site.store), record, record.pages[0])) != pixels(data)).any(axis=2)
    )
    x, y, width, height = RED_BOX
    assert (xs.min(), xs.max(), ys.max()) == pytest.approx((x, x + width, y + height), abs=3)


def test_a_report_shows_both_related_files_aligned_until_one_is_erased(site):
    first, second = related_pair(site)
    *_, own, other = pictures(site, second)
    (x, y, width, height), (ys, xs) = CHANGED_BOX, np.nonzero(abs(own - other).max(axis=2) > 40)
    assert (xs.min(), ys.min(), xs.max() + 1, ys.max() + 1) == (x, y, x + width, y + height)
    assert "first.png in case CLM-1, of Harbour Stores" in words(site, second, "pdf")
    site.admin.delete(f"/api/v1/cases/{first['id']}")
    assert "CLM-1" not in words(site, second, "html")
    with site.store.read() as connection:
        cached = {preview.sha256 for preview in connection.execute(previews.select())}
    assert cached == {second["exhibits"][0]["sha256"]}


@given(st.text())
def test_any_reference_gives_a_plain_file_name(reference):
    name = reports.file_name(reference, "pdf")
    assert name.endswith("screening report.pdf") and len(name.encode()) < 255
    assert not set(name) & set('/\\\0\n":') and name[0] not in ". "
