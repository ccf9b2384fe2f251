import re
from xml.etree import ElementTree

import numpy as np
import pypdfium2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markupsafe import escape

from harness.pictures import RED_BOX, drain
from tamperlens.config.registry import installed
from tamperlens.services.reports import contents, templating
from tests.reports.reading import fetch, pictures, words

MARKUP = '#panic("x") $ ] *b* <b>&amp; \\u{41} {{ 7 * 7 }}'


@pytest.fixture
def site(sqlite_site):
    return sqlite_site


@pytest.mark.parametrize("format", ["pdf", "html"])
def test_a_report_holds_what_an_examiner_would_ask_for(site, format):
    [model] = site.post({"0.png": site.png()}, site.admin, "/api/v1/families", family="shop").json()["models"]
    files = {"honest.png": site.png(1), "edited.png": site.png(red=True), "empty.png": b"", "m.png": site.png(mood=201)}
    case = site.screened(files, reference="Claim 7", metadata='{"policy": "P-12"}')
    site.decide(case["exhibits"][1], "referred", "Ask for the original.")
    text = words(site, case, format)
    for expected in (
        *(exhibit["sha256"] for exhibit in case["exhibits"]),
        *("Claim 7", "P-12", "File 1: edited.png", "This region is red.", "The file is empty.", "in a mood"),
        *("red 1.0", model[:16], "It has never been wrong about red.", "It sees no other colour."),
        *("Referred to an examiner, by reviewer", "Ask for the original."),
    ):
        assert expected in text
    assert "authentic" not in text.lower()


def test_built_in_analyzers_never_tell_a_reader_that_something_is_authentic():
    assert installed().analyzers
    for name in installed().analyzers:
        assert "authentic" not in str(contents.method(name, [])).lower()


def test_the_marked_picture_differs_from_the_plain_one_only_at_the_finding(site):
    case = site.screened({"a.png": site.png(red=True, size=(200, 150))})
    plain, marked, _ = pictures(site, case)
    (x, y, width, height), (ys, xs) = RED_BOX, np.nonzero(abs(plain - marked).max(axis=2) > 60)
    assert (xs.min(), xs.max(), ys.max()) == pytest.approx((x, x + width, y + height), abs=3)
    page = pypdfium2.PdfDocument(fetch(site, case, "pdf"))[1]
    assert len(list(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))) == 3


def test_the_html_report_needs_nothing_else(site):
    html = fetch(site, site.screened({"a.png": site.png()}), "html").decode()
    assert set(re.findall(r'(?:src|href)="(\w*)', html)) == {"data"}
    assert not re.search(r"<script|<link|url\(|@import", html)


def test_names_in_any_script_print_in_the_systems_noto_fonts(site):
    names = {"Arabic": "إيصال", "Hebrew": "קבלה", "CJK": "收据レシート영수증", "Devanagari": "प्राप्ति", "Thai": "เอกสาร"}
    case = site.screened({f"{name}.png": b"" for name in [*names.values(), "Żółć Απόδειξη Квитанция"]})
    fonts = set(re.findall(rb"/BaseFont\s*/\w+\+NotoSans([A-Z][a-z]+|CJK)", fetch(site, case, "pdf")))
    assert fonts == {script.encode() for script in names}
    text = words(site, case, "pdf")
    assert all(name in text for name in (names["CJK"], names["Thai"], "Żółć Απόδειξη Квитанция"))


def test_a_letter_that_no_font_has_is_spelled_out_and_the_remedy_named(site):
    assert "fonts-noto" not in words(site, site.screened({"Żółć 收据 प्राप्ति می\u200cنا.png": b""}), "pdf")
    text = words(site, site.screened({"a\U0010fffab.png": b""}), "pdf")
    assert "a[U+10FFFA]b.png" in text
    assert "fonts-noto-core" in text


def test_arabic_letters_are_joined(site):
    def width(reference):
        page = pypdfium2.PdfDocument(fetch(site, site.screened({"a": b""}, reference=reference), "pdf"))[0]
        title = np.asarray(page.render().to_pil().convert("L"))[75:110]
        return np.ptp(np.flatnonzero((title < 128).any(axis=0)))

    # A zero-width non-joiner keeps each letter in its wide, isolated form.
    assert width("ب" * 8) < 0.6 * width("ب\u200c" * 8)


@pytest.mark.parametrize("format", ["pdf", "html"])
def test_markup_in_names_and_notes_stays_text(site, format):
    case = site.screened({"a\u202egpj.exe": site.png()}, reference=MARKUP)
    site.decide(case["exhibits"][0], note=f"first\n{MARKUP}\x07")
    text = words(site, case, format)
    assert text.count(MARKUP) == 2
    assert "a\\u202egpj.exe" in text


def test_a_long_name_stays_on_the_page(site):
    case = site.screened({"W" * 300 + ".png": site.png()}, reference="M" * 200)
    for page in pypdfium2.PdfDocument(fetch(site, case, "pdf")):
        assert np.asarray(page.render().to_pil().convert("L"))[:, -45:].min() == 255


@given(st.text(st.characters(exclude_characters="\r")))
def test_any_text_survives_as_xml(text):
    legible = templating.legible(text)
    assert (ElementTree.fromstring(f"<a>{escape(legible)}</a>".encode()).text or "") == legible


@given(st.floats(0, 0.4999999))
def test_a_score_under_the_threshold_never_reads_as_on_it(score):
    assert score - 0.01 <= float(templating.score(score)) < 0.5


def test_an_unfinished_case_and_a_lost_file_are_said_to_be_so(site):
    case = site.case(site.opened({"a.png": site.png()}))
    assert "Screening is not finished" in words(site, case, "pdf")
    drain(site.store)
    site.store.exhibits.remove(case["exhibits"][0]["sha256"])
    assert "Page 1 could not be shown. The file storage does not hold" in words(site, case, "pdf")


def test_a_large_case_shows_its_suspicious_pages_first_and_says_so(site, monkeypatch):
    case = site.screened({"honest.png": site.png(), "edited.png": site.png(red=True)})
    monkeypatch.setattr(contents, "MOST_PAGES_SHOWN", 1)
    assert len(pictures(site, case)) == 3
    assert "0 of 1 page shown here" in words(site, case, "html")
    monkeypatch.setattr(contents, "MOST_FILES", 1)
    assert "this case has 2" in site.clerk.get(f"/api/v1/cases/{case['id']}/report.pdf").json()["detail"]
