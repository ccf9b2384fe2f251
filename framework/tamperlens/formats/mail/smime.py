"""Opens the CMS wrapper (RFC 5652) in which S/MIME signs or encrypts a mail, and CAdES a file (.p7m)."""

import re

from tamperlens.api.errors import Unreadable
from tamperlens.formats.mail.parts import ENCRYPTED

# A sequence of any length, which starts with an object identifier under PKCS #7 or S/MIME.
_WRAPPER = re.compile(rb"\x30.{1,5}\x06.\x2a\x86\x48\x86\xf7\x0d\x01[\x07\x09]", re.DOTALL)


def is_wrapped(data: bytes) -> bool:
    return _WRAPPER.match(data) is not None


def content(data: bytes) -> bytes | None:
    """What was signed, or None if this is only a signature or a certificate. The signature is not verified."""
    from asn1crypto import cms

    wrapper = cms.ContentInfo.load(data)
    if wrapper["content_type"].native != "signed_data":
        raise Unreadable(ENCRYPTED)
    return wrapper["content"]["encap_content_info"]["content"].native
