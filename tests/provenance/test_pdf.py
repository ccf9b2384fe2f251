import io
import re

import numpy as np
import pikepdf
import pytest
from pyhanko.keys import load_certs_from_pemder_data, load_private_key_from_pemder_data
from pyhanko.pdf_utils import generic
from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
from pyhanko.sign import fields, signers
from pyhanko_certvalidator.registry import SimpleCertificateStore

from tamperlens import formats
from tamperlens.testing.running import analyze_pages
from tamperlens.toolkit.byte_search import match_ends
from tamperlens_provenance import Provenance
from tamperlens_provenance.pdf import changes, history
from tests.formats.pictures import photo, written
from training.pdf.writer import AMOUNT, FULL_PAGE, Pdf, scan, scanned, text

BILL = text("Invoice 2041") + text("120.00", 100, 245)
FORGED = BILL.replace("120.00", "920.00")
PATCH = "0.96 g 98 243 54 18 re f "
FIELD = (100, 130, 150, 20)


@pytest.fixture
def sign(signer):
    [certificate] = load_certs_from_pemder_data(signer.certificate)
    key = signers.SimpleSigner(
        certificate, load_private_key_from_pemder_data(signer.key, None), SimpleCertificateStore()
    )

    def signed(content, name="first", box=None, password=None, **options):
        field = fields.SigFieldSpec(name, box=box)
        writer, about = IncrementalPdfFileWriter(io.BytesIO(content)), signers.PdfSignatureMetadata(name, **options)
        if password:
            writer.encrypt(password)
        return signers.sign_pdf(writer, about, key, new_field_spec=field).getvalue()

    return signed


def bill(pages=1):
    pdf = Pdf()
    for number in range(pages):
        pdf.page(BILL + text(number, 150, 60))
    pdf.save()
    return pdf


def updated(pdf, content):
    """Appends the objects that `pdf` has gained or changed to `content`, which another writer has extended."""
    pdf.data, pdf.previous = content, f"/Prev {int(content.split()[-2])}"
    return pdf.save()


def redrawn(content, drawing, password=None):
    writer = IncrementalPdfFileWriter(io.BytesIO(content))
    if password:
        writer.encrypt(password)
    page, _ = writer.find_page_for_modification(0)
    page.get_object()["/Contents"] = writer.add_object(generic.StreamObject(stream_data=drawing.encode()))
    writer.mark_update(page)
    writer.write(result := io.BytesIO())
    return result.getvalue()


def centre(box):
    return box[0] + box[2] / 2, box[1] + box[3] / 2


@pytest.mark.parametrize("content", [bill().data, scanned(), scanned(FULL_PAGE + text("Total", mode=3))])
def test_an_ordinary_pdf_has_nothing_to_report(screen, content):
    found = screen(content)
    assert found.evidence == found.notes == []


@pytest.mark.parametrize(("rotation", "place"), [(0, (121, 150)), (90, (250, 121)), (180, (179, 250))])
def test_an_update_is_shown_on_its_page_and_in_its_place(screen, rotation, place):
    pdf = bill(6)
    pdf.page(FORGED + text(4, 150, 60), f"/Rotate {rotation}", replacing=pdf.kids[4])
    [finding] = screen(pdf.save()).evidence
    assert finding.page == 5
    assert finding.summary.startswith("The page's content was changed here")
    assert np.allclose(np.divide(centre(finding.box), 200 / 72), place, atol=3)


def test_a_scan_replaced_by_an_update_is_compared_with_the_first(screen):
    pdf, edited = Pdf(), scan().copy()
    page = pdf.page(FULL_PAGE, Scan=pdf.image(scan()))
    pdf.save()
    edited[280:312, 200:216] = edited[0, 0]
    pdf.page(FULL_PAGE, replacing=page, Scan=pdf.image(edited))
    [finding] = screen(pdf.save()).evidence
    assert np.allclose(centre(finding.box), (208, 297), atol=5)


@pytest.mark.parametrize(
    ("drawing", "entries", "words"),
    [
        ("", "", "no visible change"),
        ("", "/Rotate 90", "no visible change"),
        (text("OCR", mode=3), "", "no visible change"),
        ("", "/CropBox[0 0 280 400]", "cropped"),
        (text("Filed 2041", 30, 8), "", "margin"),
    ],
)
def test_an_update_that_changes_no_content_is_a_note(screen, drawing, entries, words):
    pdf = bill()
    pdf.page(BILL + text(0, 150, 60) + drawing, entries, replacing=pdf.kids[0])
    found = screen(pdf.save())
    assert not found.evidence
    assert words in found.noted


def test_a_page_put_in_is_a_note_and_a_page_taken_out_is_suspicious(screen):
    pdf = bill(3)
    pdf.page(text("Cover"))
    pdf.kids.insert(0, pdf.kids.pop())
    found = screen(pdf.save())
    assert (found.evidence, [note.page for note in found.notes]) == ([], [1])
    del pdf.kids[2]
    [finding] = screen(pdf.save()).evidence
    assert (finding.page, finding.summary) == (3, "A page was removed by an incremental update.")


@pytest.mark.parametrize(("box", "alarms"), [((98, 240, 60, 20), True), ((180, 240, 60, 20), False)])
def test_an_annotation_is_suspicious_only_if_it_hides_writing(screen, box, alarms):
    pdf = bill()
    note = pdf.annotation("/Subtype/FreeText", box, "1 g 0 0 60 20 re f " + text("970.55", 2, 5))
    pdf.page(BILL + text(0, 150, 60), annotations=[note], replacing=pdf.kids[0])
    found = screen(pdf.save())
    assert (bool(found.evidence), bool(found.notes)) == (alarms, not alarms)


def test_an_attached_pdf_is_no_revision(screen):
    pdf = Pdf()
    pdf.stream(bill().data, "/Type/EmbeddedFile")
    pdf.page(FORGED)
    found = screen(pdf.save())
    assert found.evidence == found.notes == []


def test_signatures_are_notes_and_ask_nothing_of_the_network(screen, sign, listener):
    calls = listener.calls
    found = screen(sign(sign(bill().data), "second", box=(90, 200, 290, 270)))
    assert not found.evidence
    assert found.noted.count("“Test signer” matches") == 2
    assert "A signature was added" in found.noted
    assert listener.calls == calls


def test_an_update_after_signing_is_suspicious(screen, sign):
    [finding] = screen(redrawn(sign(bill().data), FORGED + text(0, 150, 60))).evidence
    assert finding.summary == (
        "The page's content was changed here, from “120.00” to “920.00”, after the PDF was signed."
    )
    assert finding.values == {"was": "120.00", "now": "920.00"}
    assert np.allclose(np.divide(centre(finding.box), 200 / 72), (121, 150), atol=3)


def test_an_update_after_signing_cannot_hide_behind_an_odd_ending(screen, sign):
    update, _, ending = redrawn(sign(bill().data), FORGED + text(0, 150, 60)).rpartition(b"startxref")
    [finding] = screen(update + b"startxref" + b" " * 20 + ending).evidence
    assert "after the PDF was signed" in finding.summary


def test_signed_bytes_that_were_overwritten_are_suspicious(screen, sign):
    [finding] = screen(sign(bill().data).replace(b"120.00", b"920.00")).evidence
    assert "is broken" in finding.summary


def test_a_seal_printed_before_signing_is_a_note(screen, sign):
    found = screen(sign(redrawn(bill().data, BILL + text(0, 150, 60) + text("Sealed", 100, 150))))
    assert not found.evidence
    assert "before it was signed" in found.noted


@pytest.mark.parametrize(
    ("before", "signed", "alarms"), [("", False, 0), ("", True, 0), ("120", False, 0), ("120", True, 1)]
)
def test_filling_a_form_is_a_note_unless_it_replaces_what_was_signed(screen, sign, before, signed, alarms):
    pdf = Pdf()
    field = pdf.field(before, FIELD)
    pdf.page(BILL, annotations=[field])
    content = sign(pdf.save()) if signed else pdf.save()
    pdf.add("null", 99)  # so that new objects are numbered after the signature's
    pdf.field("970", FIELD, replacing=field)
    found = screen(updated(pdf, content))
    assert len(found.evidence) == alarms
    assert alarms or "form field was" in found.noted


@pytest.mark.parametrize("drawing", [PATCH, PATCH + text("970.55", 100, 246)])
def test_a_patch_over_a_scans_writing_is_suspicious(screen, drawing):
    [finding] = screen(scanned(FULL_PAGE + drawing)).evidence
    assert np.allclose(centre(finding.box), centre(AMOUNT), atol=10)


def test_a_patch_is_found_on_a_scan_that_fills_little_of_its_page(screen):
    [finding] = screen(scanned("0.5 0 0 0.5 20 30 cm " + FULL_PAGE + PATCH)).evidence
    assert np.allclose(centre(finding.box), np.add(centre(AMOUNT), (80, 680)), atol=12)


@pytest.mark.parametrize(
    "content",
    [
        scanned(FULL_PAGE + text("Someone", 110, 138)),
        scanned(FULL_PAGE + "1 g 100 130 150 20 re f " + text("Someone", 110, 136)),
        scanned(FULL_PAGE + PATCH.replace("0.96", "0")),
        scanned(FULL_PAGE + text("COPY COPY", 90, 246)),
        scanned(FULL_PAGE + PATCH + text("Caption", 100, 246), rgb=photo()),
    ],
    ids=["typed on a blank", "typed over a ruled line", "redacted", "watermarked", "captioned photograph"],
)
def test_other_marks_over_a_picture_are_notes(screen, content):
    found = screen(content)
    assert not found.evidence
    assert "not part of the page's picture" in found.noted


def test_a_form_field_may_cover_the_scan_beneath_it(screen):
    pdf = Pdf()
    pdf.page(FULL_PAGE, annotations=[pdf.field("Someone", (98, 243, 70, 18))], Scan=pdf.image(scan()))
    assert not screen(pdf.save()).evidence


@pytest.mark.parametrize("offset", [-9, -4, 0, 3])
def test_a_marker_is_found_once_wherever_a_chunk_ends(tmp_path, offset):
    start = (1 << 20) + offset
    assert list(match_ends(written(tmp_path, bytes(start) + b"marker" + bytes(500)), b"marker")) == [start + 6]


def saved_again(pdf, times):
    for number in range(times):
        pdf.add(f"(note {number})")
        pdf.save()
    return pdf.data


def test_an_edit_is_found_among_many_saves(screen):
    pdf = bill()
    saved_again(pdf, 5)
    page = pdf.page(BILL)
    pdf.save()
    pdf.page(FORGED, replacing=page)
    [finding] = screen(saved_again(pdf, 9)).evidence
    assert (finding.page, finding.values) == (2, {"was": "120.00", "now": "920.00"})


def test_an_update_is_followed_to_the_page_that_uses_its_object(screen, monkeypatch):
    pdf, drawn, draw = Pdf(), [], changes.drawn
    look = "/Subtype/Form/BBox[0 0 300 400]"
    form = pdf.stream(BILL.encode(), look)
    for number in range(12):
        pdf.page("/Form Do", Form=form) if number == 7 else pdf.page(text(number))
    pdf.save()
    pdf.objects[form] = pdf.objects[form].replace(b"120.00", b"920.00")
    monkeypatch.setattr(changes, "drawn", lambda page, **options: drawn.append(page) or draw(page, **options))
    [finding] = screen(saved_again(pdf, 3)).evidence
    assert (finding.page, len(drawn)) == (8, 2)


def test_a_history_too_long_to_compare_is_reported_as_unchecked(screen, monkeypatch):
    monkeypatch.setattr(history, "MAX_COMPARISONS", 0)
    assert "Not all were compared" in screen(redrawn(bill().data, FORGED)).unchecked[0]


def test_the_empty_second_table_that_word_writes_is_no_save(screen):
    pdf = bill()
    assert screen(pdf.save()).notes == []


def test_a_highlight_is_named(screen):
    pdf = bill()
    highlight = pdf.annotation("/Subtype/Highlight", (200, 100, 50, 14), "1 1 0 rg 0 0 50 14 re f")
    pdf.page(BILL + text(0, 150, 60), annotations=[highlight], replacing=pdf.kids[0])
    assert screen(pdf.save()).noted == "A highlight was added here by an incremental update."


@pytest.mark.parametrize(
    ("added", "alarms"),
    [
        (text("RECEIVED 02.01.2027", 60, 150), False),
        (text("PAID 120.00", 60, 150).replace("0 g", "0.8 0 0 rg"), False),
        ("0 g 98 243 54 18 re f", False),
        (text("Delivery 45.00", 30, 220), True),
        (text("1", 92, 245), True),
    ],
    ids=["stamp", "red stamp", "redaction", "new line", "digit"],
)
def test_an_update_may_stamp_or_redact_but_not_add_to_the_amounts(screen, added, alarms):
    found = screen(redrawn(bill().data, BILL + text(0, 150, 60) + added))
    assert (bool(found.evidence), bool(found.notes)) == (alarms, not alarms)


@pytest.mark.parametrize(
    ("words", "y", "signed_again", "alarms"),
    [
        ("Second Party", 106, True, 0),
        ("Second Party", 106, False, 1),
        ("Not binding", 180, True, 1),
        ("900.00", 106, True, 1),
    ],
)
def test_a_later_signer_may_write_a_name_on_a_blank_line(screen, sign, words, y, signed_again, alarms):
    pdf, contract = Pdf(), BILL + "90 100 m 250 100 l S "
    pdf.page(contract)
    content = redrawn(sign(pdf.save()), contract + text(words, 100, y))
    assert bool(screen(sign(content, "second") if signed_again else content).evidence) == alarms


@pytest.mark.parametrize("change", ["value and look", "value", "indirect value", "look"])
def test_a_field_changed_after_signing_gives_both_values(screen, sign, change):
    pdf = Pdf()
    field = pdf.field("120.00", FIELD)
    pdf.page(BILL, annotations=[field])
    content = sign(pdf.save())
    pdf.add("null", 99)
    if "look" in change:
        pdf.field("420.00", FIELD, replacing=field)
    value = {"look": "(120.00)", "indirect value": f" {pdf.add('(420.00)')} 0 R"}.get(change, "(420.00)")
    pdf.objects[field] = re.sub(rb"/V\(.*?\)", b"/V" + value.encode(), pdf.objects[field])
    [finding] = screen(updated(pdf, content)).evidence
    assert finding.values == {"was": "120.00", "now": "420.00"}


@pytest.mark.parametrize(("allowed", "alarms"), [(fields.MDPPerm.NO_CHANGES, 1), (fields.MDPPerm.FILL_FORMS, 0)])
def test_a_blank_field_may_not_be_filled_in_a_pdf_certified_against_changes(screen, sign, allowed, alarms):
    pdf = Pdf()
    field = pdf.field("", FIELD)
    pdf.page(BILL, annotations=[field])
    content = sign(pdf.save(), certify=True, docmdp_permissions=allowed)
    assert not screen(content).evidence
    pdf.add("null", 99)
    pdf.field("970", FIELD, replacing=field)
    assert ["allowed no changes" in found.summary for found in screen(updated(pdf, content)).evidence] == [
        True
    ] * alarms


def test_a_caption_with_a_white_outline_is_no_patch(screen):
    outlined = "1 G 5 w " + text("As found", 96, 246, mode=1) + text("As found", 96, 246)
    assert not screen(scanned(FULL_PAGE + outlined)).evidence


def test_the_signature_and_revisions_of_a_locked_pdf_are_checked(tmp_path, sign):
    with pikepdf.open(io.BytesIO(bill().data)) as pdf:
        pdf.save(locked := io.BytesIO(), encryption=pikepdf.Encryption(user="1984", owner="bank"))
    (path := tmp_path / "file").write_bytes(
        redrawn(sign(locked.getvalue(), password="1984"), FORGED + text(0, 150, 60), "1984")
    )
    [result] = analyze_pages(Provenance(), formats.read(path, password="1984"))
    assert [(finding.cue, finding.note) for finding in result.findings] == [("revision", False), ("signature", True)]
    assert ("after the PDF was signed" in result.findings[0].summary, result.unchecked) == (True, [])
