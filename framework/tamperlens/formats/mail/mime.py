"""Takes a MIME message (.eml) apart, with the standard library's parser."""

from __future__ import annotations

import binascii
import codecs
import email
import email.policy
import mimetypes
import re
from collections.abc import Iterator
from email.errors import CloseBoundaryNotFoundDefect, StartBoundaryNotFoundDefect
from typing import Any

from tamperlens.formats.mail.parts import Forwarded, Part

# Signatures and delivery reports, which are about the mail and not sent with it.
_BOOKKEEPING = re.compile(
    r"application/((x-)?pkcs7-signature|pgp-(signature|keys)|applefile)"
    r"|message/(delivery-status|disposition-notification)|text/rfc822-headers"
)
_TEXT_AFTER_ATTACHMENT = re.compile(r"ATT\d+\.(txt|html?)")  # Exchange's name for a further piece of the body
_DATA_URL = re.compile(rb"data:(image/[\w.+-]+);base64,([A-Za-z0-9+/\s]+)")
_NEXT_IN_MAILBOX = re.compile(rb"\n\r?\n(?=From \S+ [^\n]*\d\d:\d\d[^\n]*\n[!-9;-~]+:)")


def parts(data: bytes) -> Iterator[Part | Forwarded]:
    data = data.removeprefix(codecs.BOM_UTF8).lstrip()
    for message in _NEXT_IN_MAILBOX.split(data) if data.startswith(b"From ") else [data]:
        yield from _parts(email.message_from_bytes(message, policy=email.policy.default))


def pictures_in_html(html: bytes) -> Iterator[Part]:
    """The pictures that are written into the text itself, as webmail does with a pasted one."""
    for number, found in enumerate(_DATA_URL.finditer(html), 1):
        name = f"pasted-{number}{mimetypes.guess_extension(found[1].decode()) or ''}"
        try:
            yield Part(name, binascii.a2b_base64(found[2] + b"=="), in_text=True)
        except binascii.Error:
            yield Part(name, error="The picture in the e-mail's text is cut short.")


def _parts(message: Any) -> Iterator[Part | Forwarded]:
    media_type, name = message.get_content_type(), message.get_filename() or ""
    if _BOOKKEEPING.fullmatch(media_type):
        return
    if message.get_content_maintype() == "multipart":
        for part in message.iter_parts():
            yield from _parts(part)
        if any(
            isinstance(defect, CloseBoundaryNotFoundDefect | StartBoundaryNotFoundDefect) for defect in message.defects
        ):
            yield Part("rest of the e-mail", error="The e-mail is cut short, so attachments may be missing.")
    elif message.is_multipart():
        yield _forwarded(message, name)
    elif message.get_content_maintype() == "text" and (not name or _TEXT_AFTER_ATTACHMENT.fullmatch(name)):
        yield from pictures_in_html(message.get_payload(decode=True))
    else:
        in_text = "Content-ID" in message or not message.is_attachment()
        name = name or f"unnamed{mimetypes.guess_extension(media_type) or ''}"
        yield Part(name, message.get_payload(decode=True), in_text)


def _forwarded(message: Any, name: str) -> Part | Forwarded:
    inner = message.get_payload(0)
    if not inner.keys() and str(message["Content-Transfer-Encoding"]).strip().lower() == "base64":
        # The standard forbids this coding for a mail, so the parser took it for a body. Some programs use it anyway.
        return Part(name or "forwarded.eml", binascii.a2b_base64(inner.get_payload(decode=True) + b"=="))
    return Forwarded(name or f"{inner['Subject'] or 'forwarded'}.eml", _parts(inner))
