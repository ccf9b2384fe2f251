"""Takes a MIME message (.eml) apart, with the standard library's parser."""

from __future__ import annotations

import binascii
import codecs
import email
import email.policy
import mimetypes
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from email import errors
from email.parser import BytesHeaderParser
from typing import Any
from urllib.parse import unquote

from tamperlens.formats import signatures
from tamperlens.formats.mail.parts import ASK_AGAIN, ASK_FOR_FILE, ENCRYPTED, Envelope, Forwarded, Part

# Signatures and delivery reports, which are about the mail and not sent with it.
_BOOKKEEPING = re.compile(
    r"application/((x-)?pkcs7-signature|pgp-(signature|keys)|applefile)"
    r"|message/(delivery-status|disposition-notification)|text/rfc822-headers"
)
_TEXT_AFTER_ATTACHMENT = re.compile(r"ATT\d+\.(txt|html?)")  # Exchange's name for a further piece of the body
_DATA_URL = re.compile(rb"(?i)data:(image/[\w.+-]+|application/pdf)(?:;[\w.+=-]+){0,4};base64,([A-Za-z0-9+/\s]+)")
_CONTENT_ID_URL = re.compile(rb"""(?i)cid:([^\s"'<>)]+)""")
_UUENCODED = re.compile(rb"(?m)^begin [0-7]{3,4} ([^\r\n]+)\r?\n((?:[ -`]+\r?\n)+)")
_NEXT_IN_MAILBOX = re.compile(rb"\n\r?\n(?=From \S+ [^\n]*\d\d:\d\d[^\n]*\n[!-9;-~]+:)")
_PARTS_MISSING = (
    errors.CloseBoundaryNotFoundDefect | errors.StartBoundaryNotFoundDefect | errors.NoBoundaryInMultipartDefect
)
_CUT_SHORT = Part(
    "rest of the e-mail", error=f"The e-mail is cut short or damaged, so attachments may be missing. {ASK_AGAIN}"
)


class _Forgiving(email.policy.EmailPolicy):
    """Reads headers as mail programs do, where the standard library gives up on a part or on the whole mail."""

    def header_fetch_parse(self, name: str, value: str) -> Any:
        if name.lower() == "content-transfer-encoding":  # The library decodes only a bare name.
            coding = re.search(r"base64|quoted-printable|uue", value.lower())
            value = coding[0] if coding else "8bit"
        if (header := self._parsed(name, value)) is not None:
            return header
        first, *parameters = value.split(";")
        kept = [parameter for parameter in parameters if self._parsed(name, f"{first};{parameter}") is not None]
        return self._parsed(name, ";".join([first, *kept])) or super().header_fetch_parse("unstructured", value)

    def _parsed(self, name: str, value: str) -> Any:
        with suppress(Exception):  # The parser has no one error for a malformed header.
            return super().header_fetch_parse(name, value)


_POLICY = _Forgiving()


def envelope(data: bytes) -> Envelope:
    headers = BytesHeaderParser(policy=_POLICY).parsebytes(_bare(data))
    sent = getattr(headers["Date"], "datetime", None)
    return Envelope(
        str(headers["From"] or "") or None, str(headers["Subject"] or "") or None, sent and sent.isoformat()
    )


def parts(data: bytes) -> Iterator[Part | Forwarded]:
    data = _bare(data)
    for message in _NEXT_IN_MAILBOX.split(data) if data.startswith(b"From ") else [data]:
        yield from _parts_of_mail(email.message_from_bytes(message, policy=_POLICY))


def content_ids(html: bytes) -> set[str]:
    """The Content-IDs of the parts that this text shows. Having one says nothing: Gmail gives one to attachments."""
    return {unquote(found) for found in _CONTENT_ID_URL.findall(html)}


def files_in_text(text: bytes) -> Iterator[Part]:
    """The files that are written into the text itself: a picture pasted in webmail, or a uuencoded attachment."""
    for number, found in enumerate(_DATA_URL.finditer(text), 1):
        name = f"pasted-{number}{mimetypes.guess_extension(found[1].decode()) or ''}"
        try:
            yield Part(name, binascii.a2b_base64(found[2] + b"=="), in_text=True)
        except binascii.Error:
            yield Part(name, error=f"The picture in the e-mail's text is cut short. {ASK_FOR_FILE}")
    for found in _UUENCODED.finditer(text):
        name = found[1].decode(errors="replace")
        try:
            yield Part(name, b"".join(map(binascii.a2b_uu, found[2].splitlines())))
        except binascii.Error:
            yield Part(name, error=f"The file in the e-mail's text is damaged. {ASK_FOR_FILE}")
    if b"-----BEGIN PGP MESSAGE-----" in text:
        yield Part("encrypted text", error=ENCRYPTED)


def _bare(data: bytes) -> bytes:
    return data.removeprefix(codecs.BOM_UTF8).lstrip()


def _parts_of_mail(message: Any) -> Iterator[Part | Forwarded]:
    texts = (part.get_payload(decode=True) for part in message.walk() if part.get_content_type() == "text/html")
    return _parts(message, set().union(*map(content_ids, texts)))


def _parts(message: Any, shown: Collection[str]) -> Iterator[Part | Forwarded]:
    media_type, name = message.get_content_type(), message.get_filename() or ""
    if media_type == "multipart/encrypted":
        yield Part("encrypted text", error=ENCRYPTED)
    elif media_type in ("message/partial", "message/external-body"):
        yield Part(name, error=f"The e-mail holds only a piece of this file, or a link to it. {ASK_FOR_FILE}")
    elif message.get_content_maintype() == "multipart":
        for part in message.iter_parts():
            yield from _parts(part, shown)
        if any(isinstance(defect, _PARTS_MISSING) for defect in message.defects):
            yield _CUT_SHORT
    elif message.is_multipart():
        yield _forwarded(message, name)
    else:
        yield from _leaf(message, name, shown)


def _leaf(message: Any, name: str, shown: Collection[str]) -> Iterator[Part]:
    media_type, data = message.get_content_type(), message.get_payload(decode=True)
    # A malformed line ends the headers early, and the part's real type and coding are then taken for its text.
    headers_cut = any(isinstance(defect, errors.MissingHeaderBodySeparatorDefect) for defect in message.defects)
    if headers_cut and re.search(rb"(?im)^content-(type|disposition|transfer-encoding):", data):
        yield _CUT_SHORT
        return
    if signatures.format_of(data) in (None, "eml"):  # A file that can be screened is one, whatever its label says.
        if _BOOKKEEPING.fullmatch(media_type):
            return
        is_body = _TEXT_AFTER_ATTACHMENT.fullmatch(name) or not (name or message.is_attachment())
        if message.get_content_maintype() == "text" and is_body:
            yield from files_in_text(data)
            return
    in_text = str(message["Content-ID"] or "").strip("<> \t") in shown
    yield Part(name or f"unnamed{mimetypes.guess_extension(media_type) or ''}", data, in_text)


def _forwarded(message: Any, name: str) -> Part | Forwarded:
    inner = message.get_payload(0)
    if not inner.keys() and message["Content-Transfer-Encoding"] == "base64":
        # The standard forbids this coding for a mail, so the parser took it for a body. Some programs use it anyway.
        try:
            return Part(name or "forwarded.eml", binascii.a2b_base64(inner.get_payload(decode=True) + b"=="))
        except binascii.Error:
            return _CUT_SHORT
    return Forwarded(name or f"{inner['Subject'] or 'forwarded'}.eml", _parts_of_mail(inner))
