import base64
import binascii
import io
import struct
import zipfile
import zlib
from email.message import EmailMessage
from functools import cache

import numpy as np
import pytest
from asn1crypto import cms
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

from tamperlens import Limits, Unreadable
from tamperlens.formats import NoPages, unpack
from tamperlens.formats.mail import envelope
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


def showing(pasted):
    return "".join(f'<img src="cid:{name}">' for name in pasted)


def mail(files=(), pasted=(), html="<p>Attached.</p>"):
    message = EmailMessage()
    message["From"], message["Subject"] = "a@example.org", "Claim"
    message.set_content(html + showing(pasted), subtype="html")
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
    return outlook.compound_file(outlook.message(*folders) | {"__substg1.0_10130102": showing(pasted).encode()})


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


def test_a_content_id_makes_no_logo_of_a_picture_that_the_text_does_not_show(tmp_path):
    plain, gmail, apple = lettering((600, 180), ["Example Mutual"], 60), mail(), mail()
    gmail.add_attachment(plain, "image", "png", filename="a.png", cid="<f_abc>")
    apple.add_attachment(plain, "image", "png", filename="a.png", disposition="inline")
    in_outlook = outlook.compound_file(outlook.message(outlook.attachment("a.png", plain, content_id="f_abc")))
    for content in (gmail.as_bytes(), apple.as_bytes(), in_outlook):
        assert unpacked(tmp_path, content) == {"a.png": plain}
    assert unpacked(tmp_path, eml({"w": winmail({"a.png": plain})})) == {"w/a.png": plain}


def test_outlooks_own_flag_marks_a_logo_where_the_text_is_not_html(tmp_path):
    logo = outlook.attachment("logo.png", lettering((600, 180), ["Example Mutual"], 60), content_id="a")
    logo["__properties_version1.0"] = struct.pack("<8xI4xQ", 0x37140003, 4)
    content = outlook.compound_file(outlook.message(logo, outlook.attachment("scan.pdf", SCAN)))
    assert list(unpacked(tmp_path, content)) == ["scan.pdf"]


@pytest.mark.parametrize("size", [(600, 180), (600, 60)])
def test_a_pasted_snippet_that_shows_an_amount_is_no_logo(tmp_path, size):
    snippet = {"paid.png": lettering(size, ["Total 1,250.00"], 30)}
    assert unpacked(tmp_path, eml(pasted=snippet)) == snippet


@pytest.mark.parametrize(
    ("clean", "odd"),
    [
        (b"Encoding: base64", b"Encoding: base64 "),
        (b"Encoding: base64", b"Encoding:\n\tBASE64"),
        (b"Encoding: base64", b"Encoding: base64 (as usual);"),
        (b"application/octet-stream", b"application/pdf; name*"),
        (b"multipart/mixed;", b"multipart/mixed; name*;"),
        (b'filename="scan.pdf"', b'filename="scan.pdf"; size*'),
        (b"application/octet-stream", b"application/pkcs7-signature"),
        (b"From: a@example.org", b"From: a@\nContent-ID: <"),
    ],
)
def test_an_odd_header_loses_no_attachment(tmp_path, clean, odd):
    files = {"scan.pdf": SCAN, "photo.jpg": PHOTO}
    assert clean in eml(files)
    assert unpacked(tmp_path, eml(files).replace(clean, odd)) == files


def test_a_file_that_is_labelled_as_the_text_or_written_into_it_comes_out(tmp_path):
    labelled = eml({"ATT00001.txt": SCAN}).replace(b"application/octet-stream", b"text/plain")
    assert unpacked(tmp_path, labelled) == {"ATT00001.txt": SCAN}
    lines = b"".join(binascii.b2a_uu(PHOTO[at : at + 45]) for at in range(0, len(PHOTO), 45))
    assert unpacked(tmp_path, b"From: a@example.org\n\nbegin 644 a.jpg\n" + lines + b"`\nend\n") == {"a.jpg": PHOTO}


def signed(content):
    inside = {"content_type": "data", "content": content}
    fields = {"version": "v1", "digest_algorithms": [], "encap_content_info": inside, "signer_infos": []}
    return cms.ContentInfo({"content_type": "signed_data", "content": fields}).dump()


def smime(wrapper):
    headers = b"From: a@example.org\nContent-Type: application/pkcs7-mime\nContent-Transfer-Encoding: base64\n\n"
    return headers + base64.encodebytes(wrapper)


@pytest.mark.parametrize(
    "content",
    [
        smime(signed(eml({"scan.pdf": SCAN}))),
        smime(signed(smime(signed(eml({"scan.pdf": SCAN}))))),
        msg({"smime.p7m": signed(eml({"scan.pdf": SCAN}))}),
        eml({"scan.pdf.p7m": signed(SCAN), "smime.p7s": signed(None)}),
    ],
    ids=["eml", "signed twice", "msg", "a signed file"],
)
def test_what_is_signed_opaquely_comes_out(tmp_path, content):
    assert unpacked(tmp_path, content) == {"scan.pdf": SCAN}


@pytest.mark.parametrize(
    ("part", "cause"),
    [
        (smime(signed(b"x").replace(b"\1\7\2", b"\1\7\3")), "encrypted"),
        (smime(signed(SCAN)[:200]), "damaged"),
        (b"Content-Type: multipart/encrypted; boundary=c\n\n--c\n\nVersion: 1\n--c--", "encrypted"),
        (b"\n-----BEGIN PGP MESSAGE-----", "encrypted"),
        (b"Content-Type: message/external-body\n\nContent-Type: image/png\n", "a link"),
        (b"Content-Type: multipart/mixed\n\n--c\n\nlost", "may be missing"),
        (b"no header\nContent-Type: application/pdf\n\nlost", "may be missing"),
    ],
)
def test_a_part_that_cannot_be_opened_says_what_to_ask_for_and_the_others_come_out(tmp_path, part, cause):
    readable = b"Content-Disposition: attachment; filename=a.jpg\nContent-Transfer-Encoding: base64\n\n"
    parts = b"\n--b\n".join([b"", part, readable + base64.encodebytes(PHOTO)])
    files = unpacked(tmp_path, b"Content-Type: multipart/mixed; boundary=b\n" + parts + b"--b--\n")
    assert files.pop("a.jpg") == PHOTO
    [error] = files.values()
    assert cause in error
    assert "Ask the sender for" in error


def test_a_mail_says_who_sent_it_about_what_and_when(tmp_path):
    message = mail()
    message.replace_header("From", "Zoë Müller <zoe@example.org>")
    message["Date"] = "Tue, 10 Mar 2026 09:12:00 +0000"
    texts = {"0037": "Claim", "0C1A": "Zoë Müller", "5D01": "zoe@example.org"}
    tree = {f"__substg1.0_{tag}001F": text.encode("utf-16-le") for tag, text in texts.items()}
    tree["__properties_version1.0"] = struct.pack("<32xI4xQ", 0x00390040, (1773133920 + 11644473600) * 10**7)
    for content in (message.as_bytes(), outlook.compound_file(tree)):
        said = envelope(written(tmp_path, content))
        assert said == ("Zoë Müller <zoe@example.org>", "Claim", "2026-03-10T09:12:00+00:00")
    assert envelope(written(tmp_path, b"From: a@\nDate: soon\n\n"))[1:] == (None, None)
    assert envelope(written(tmp_path, PHOTO)) is None


def test_a_picture_in_an_archive_is_no_clutter_whatever_its_name(tmp_path):
    files = {"._a.jpg": PHOTO, "._b.jpg": b"\0\5\26\7", "Thumbs.db": outlook.compound_file({})}
    assert list(unpacked(tmp_path, zipped(files))) == ["._a.jpg"]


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
