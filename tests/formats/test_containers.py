import base64
import io
import struct
import zipfile
import zlib
from email.message import EmailMessage
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

from tamperlens import Limits, Unreadable
from tamperlens.formats import NoPages, unpack
from tests.formats import outlook
from tests.formats.pictures import encoded, pages_of, photo, written
from training.pdf.writer import Pdf, scanned, text

PHOTO, SCAN = encoded(photo()), scanned()


def unpacked(folder, content, limits=None):
    return {file.name: file.error or file.data for file in unpack(written(folder, content), limits)}


def lettering(size, lines, height, format="png"):
    image = Image.new("RGB", size, "white")
    pen = ImageDraw.Draw(image)
    pen.ellipse((8, 8, 68, 68), (200, 30, 30))
    pen.multiline_text((80, 8), "\n".join(lines), (10, 40, 120), ImageFont.load_default(height))
    return encoded(image, format)


def mail(files=(), pasted=(), html="<p>Attached.</p>"):
    message = EmailMessage()
    message["From"], message["Subject"] = "a@example.org", "Claim"
    message.set_content(html, subtype="html")
    for name, content in dict(pasted).items():
        message.add_related(content, "image", "png", cid=f"<{name}>", filename=name, disposition="inline")
    for name, content in dict(files).items():
        types = ("application", "octet-stream") if isinstance(content, bytes) else ()
        message.add_attachment(content, *types, filename=name)
    return message


def eml(files=(), pasted=()):
    return mail(files, pasted).as_bytes()


def msg(files=(), pasted=()):
    folders = [outlook.attachment(*file) for file in dict(files).items()]
    folders += [outlook.attachment(name, content, content_id=name) for name, content in dict(pasted).items()]
    return outlook.compound_file(outlook.message(*folders))


def winmail(files):
    attributes = []
    for name, content in files.items():
        attributes += [(0x69002, bytes(14)), (0x18010, name.encode("cp1252") + b"\0"), (0x6800F, content)]
    packed = (
        struct.pack("<BII", 2, id, len(data)) + data + struct.pack("<H", sum(data) % 65536) for id, data in attributes
    )
    return b"\x78\x9f\x3e\x22\1\0" + b"".join(packed)


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def portfolio(files, collection="/Collection<</View/D>>"):
    pdf, names = Pdf(), ""
    pdf.page(text("Open this in a viewer that shows portfolios."))
    for name, content in sorted(files.items()):
        stream = pdf.stream(zlib.compress(content), "/Type/EmbeddedFile/Filter/FlateDecode") if content else 999
        names += f"(<0>{name})<</Type/Filespec/F({name})/EF<</F {stream} 0 R>>>>"
    pdf.add(f"<</Type/Catalog/Pages 2 0 R{collection}/Names<</EmbeddedFiles<</Names[{names}]>>>>>>", 1)
    return pdf.save()


@pytest.mark.parametrize("container", [eml, msg, portfolio, zipped])
def test_each_file_comes_out_as_it_went_in(tmp_path, container):
    files = {"damage.jpg": PHOTO, "invoice.pdf": SCAN, "letter.docx": b"PK\3\4 word/"}
    assert unpacked(tmp_path, container(files)) == files


@pytest.mark.parametrize("container", [eml, msg, portfolio])
def test_a_file_past_the_limit_is_named_and_the_others_still_come_out(tmp_path, container):
    files = unpacked(tmp_path, container({"a.bin": bytes(200_000), "b.jpg": PHOTO}), Limits(file_bytes=100_000))
    assert "too large" in files["a.bin"]
    assert files["b.jpg"] == PHOTO


@pytest.mark.parametrize("container", [eml, msg])
def test_a_name_keeps_its_accents_and_gains_no_folders(tmp_path, container):
    assert list(unpacked(tmp_path, container({"../Müller 請求.pdf": SCAN}))) == [".._Müller 請求.pdf"]


@pytest.mark.parametrize("container", [eml, msg])
def test_logos_in_the_text_are_passed_over_but_a_pasted_photo_or_screenshot_is_not(tmp_path, container):
    logos = {
        "icon.png": encoded(photo(size=(48, 48)), "png"),
        "logo.png": lettering((600, 180), ["Example Mutual"], 60),
        "logo.jpg": lettering((320, 90), ["Example Mutual"], 30, "jpeg"),
    }
    evidence = {"photo.jpg": PHOTO, "payment.png": lettering((400, 200), ["Paid 1,250.00 on 3 May 2026"] * 5, 20)}
    assert unpacked(tmp_path, container(pasted=logos | evidence)) == evidence


@pytest.mark.parametrize("container", [eml, msg])
def test_a_small_picture_that_was_attached_on_purpose_is_kept(tmp_path, container):
    assert list(unpacked(tmp_path, container({"stamp.png": encoded(photo(size=(48, 48)), "png")}))) == ["stamp.png"]


def test_a_picture_written_into_the_html_comes_out(tmp_path):
    html = f'<img src="data:image/jpeg;base64,{base64.b64encode(PHOTO).decode()}">'
    assert unpacked(tmp_path, mail(html=html).as_bytes()) == {"pasted-1.jpg": PHOTO}


@pytest.mark.parametrize(
    "content",
    [
        eml({"Fwd": mail({"scan.pdf": SCAN})}),
        eml({"Fwd": eml({"scan.pdf": SCAN}), "thanks.eml": eml()}),
        eml({"Fwd": eml({"scan.pdf": SCAN})}).replace(b"application/octet-stream", b"message/rfc822"),
        eml({"Fwd": msg({"scan.pdf": SCAN})}),
        eml({"Fwd": winmail({"scan.pdf": SCAN})}),
        msg({"Fwd": outlook.message(outlook.attachment("scan.pdf", SCAN))}),
        msg({"Fwd": eml({"scan.pdf": SCAN})}),
    ],
    ids=["eml", "eml as a file", "eml in base64", "msg in eml", "winmail.dat", "msg", "eml in msg"],
)
def test_the_files_of_a_forwarded_mail_come_out_under_its_name(tmp_path, content):
    assert unpacked(tmp_path, content) == {"Fwd/scan.pdf": SCAN}


def test_forwarding_stops_at_a_limit(tmp_path):
    message = mail({"scan.pdf": SCAN})
    for _ in range(25):
        message = mail({"Fwd": message})
    [error] = unpacked(tmp_path, message.as_bytes()).values()
    assert "nested too deeply" in error


@pytest.mark.parametrize(
    "start", [b"\xef\xbb\xbf", b"From a@example.org Sat Jan  2 10:00:00 2027\n", b"Received: by x\n\tfor y\n" * 200]
)
def test_a_mail_is_known_however_it_was_saved(tmp_path, start):
    assert unpacked(tmp_path, (start + eml({"scan.pdf": SCAN})).replace(b"\n", b"\r\n")) == {"scan.pdf": SCAN}


def test_every_mail_of_a_mailbox_is_read(tmp_path):
    mailbox = b"\n".join(mail({name: PHOTO}).as_bytes(unixfrom=True) for name in ("a.jpg", "b.jpg"))
    assert list(unpacked(tmp_path, mailbox)) == ["a.jpg", "b.jpg"]


def test_a_signature_and_a_contact_card_are_not_evidence(tmp_path):
    message = mail({"scan.pdf": SCAN, "me.vcf": b"BEGIN:VCARD"})
    message.add_attachment(b"0\x82", "application", "pkcs7-signature", filename="smime.p7s")
    assert list(unpacked(tmp_path, message.as_bytes())) == ["scan.pdf"]


def test_what_a_mail_lacks_is_said(tmp_path):
    assert "cut short" in unpacked(tmp_path, eml({"a.jpg": PHOTO, "b.jpg": PHOTO})[:-3000])["rest of the e-mail"]
    assert "only a link" in unpacked(tmp_path, msg({"cloud.pdf": None}))["cloud.pdf"]
    with pytest.raises(Unreadable, match="no attachment"):
        unpacked(tmp_path, eml())


@pytest.mark.parametrize("container", [eml, msg, zipped])
def test_a_mail_or_an_archive_has_no_pages(tmp_path, container):
    with pytest.raises(NoPages):
        pages_of(tmp_path, container({"scan.pdf": SCAN}))


@pytest.mark.parametrize("open_it", [pages_of, unpacked])
def test_an_old_office_document_is_no_outlook_message(tmp_path, open_it):
    with pytest.raises(Unreadable, match="office document"):
        open_it(tmp_path, outlook.compound_file({"WordDocument": bytes(100)}))


def test_an_ordinary_pdf_gives_up_only_attachments_that_can_be_screened(tmp_path):
    files = {"factur-x.xml": b"<?xml version='1.0'?><invoice/>", "receipt.pdf": SCAN}
    assert unpacked(tmp_path, portfolio(files, collection="")) == {"receipt.pdf": SCAN}
    assert unpacked(tmp_path, SCAN) == unpacked(tmp_path, PHOTO) == {}


def test_a_portfolios_missing_member_is_named(tmp_path):
    assert "missing" in unpacked(tmp_path, portfolio({"gone.pdf": None, "here.pdf": SCAN}))["gone.pdf"]


@cache
def small(container):
    return container({"a.png": encoded(np.zeros((9, 9), np.uint8), "png")})


@pytest.mark.parametrize("container", [eml, msg, portfolio])
@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 4000), st.binary(min_size=1, max_size=4)), max_size=4))
def test_a_damaged_container_gives_files_or_a_refusal(tmp_path_factory, container, damage):
    content, folder = bytearray(small(container)), tmp_path_factory.getbasetemp()
    for at, junk in damage:
        content[at % len(content) : at % len(content) + len(junk)] = junk
    try:
        assert all(unpacked(folder, bytes(content)))
    except Unreadable as refusal:
        assert str(folder) not in str(refusal)
