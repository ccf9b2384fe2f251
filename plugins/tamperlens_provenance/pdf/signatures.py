"""Whether a PDF's digital signatures still match the bytes that they signed. No certificate chain is built."""

from __future__ import annotations

import hashlib
import logging
import warnings
from typing import TYPE_CHECKING, Any, NamedTuple

from tamperlens.toolkit.byte_search import match_ends
from tamperlens.toolkit.evidence import Evidence, not_checked
from tamperlens.toolkit.pdf.documents import password_of
from tamperlens.toolkit.wording import quoted
from tamperlens_provenance.scoring import PROVEN

if TYPE_CHECKING:
    from tamperlens import Exhibit

_UNCHECKED = not_checked(
    "signature", "The PDF carries a digital signature that could not be checked.", "the file as its signer sent it"
)


class Signature(NamedTuple):
    """What to say of a signature and, if it is intact, the length of the revision that it signed."""

    evidence: Evidence
    length: int | None = None


def signatures_of(exhibit: Exhibit) -> list[Signature]:
    # A signature's dictionary cannot be compressed, since it holds its own offsets.
    if not any(match_ends(exhibit.path, rb"/ByteRange")):
        return []
    with warnings.catch_warnings(action="ignore"):  # that DSA, which old signatures use, is deprecated
        from pyhanko.pdf_utils.reader import PdfFileReader
        from pyhanko.sign.fields import enumerate_sig_fields

    logging.getLogger("pyhanko").setLevel(logging.CRITICAL)  # it logs a traceback for each oddity that it tolerates
    with exhibit.path.open("rb") as file:
        try:
            reader = PdfFileReader(file, strict=False)
            if reader.encrypted:
                reader.decrypt(exhibit.cached(password_of))
            fields = list(enumerate_sig_fields(reader, filled_status=True))
        except Exception:  # pyHanko has no one error for a file that it cannot parse
            return [Signature(_UNCHECKED)]
        return [_checked(reader, name, field) for name, _, field in fields]


def _checked(reader: Any, name: str, field: Any) -> Signature:
    from pyhanko.sign.validation import EmbeddedPdfSignature

    try:
        signature = EmbeddedPdfSignature(reader, field, name)
        intact = _is_intact(signature)
        subject = signature.signer_cert.subject
        signer = quoted(subject.native.get("common_name") or subject.human_friendly)
        length = int(signature.byte_range[-2] + signature.byte_range[-1])
    except Exception:  # as above, and for algorithms that it does not know
        return Signature(_UNCHECKED)
    if not intact:
        summary = f"The digital signature of {signer} is broken: the PDF was changed after it was signed."
        return Signature(Evidence("signature", summary, PROVEN))
    if _breaks_certification(signature):
        summary = f"{signer} certified the PDF and allowed no changes, but it was changed afterwards."
        return Signature(Evidence("signature", summary, PROVEN), length)
    summary = f"The digital signature of {signer} matches the revision that it signed. The signer was not verified."
    return Signature(Evidence("signature", summary), length)


def _breaks_certification(signature: Any) -> bool:
    """Time stamps and validation data may be added even where no changes are allowed."""
    from pyhanko.sign.fields import MDPPerm

    try:
        if signature.docmdp_level != MDPPerm.NO_CHANGES:
            return False
        signature.compute_integrity_info()
        return signature.summarise_integrity_info()["docmdp_ok"] is False
    except Exception:  # as above; the revisions are still compared page by page
        return False


def _is_intact(signature: Any) -> bool:
    from pyhanko.sign.validation.generic_cms import validate_sig_integrity

    wrapped = signature.signed_data["encap_content_info"]
    kind, content = wrapped["content_type"].native, wrapped["content"]
    # A time stamp, or the older adbe.pkcs7.sha1, signs a message that holds the file's digest.
    if kind == "tst_info":
        matches = content.parsed["message_imprint"]["hashed_message"].native == signature.compute_digest()
        digest = hashlib.new(signature.md_algorithm, bytes(content)).digest()
    elif signature.sig_object.get("/SubFilter") == "/adbe.pkcs7.sha1":
        matches = bytes(content) == signature.compute_digest("sha1")
        digest = hashlib.new(signature.md_algorithm, bytes(content)).digest()
    else:
        matches, digest = True, signature.compute_digest()
    return matches and all(validate_sig_integrity(signature.signer_info, signature.signer_cert, kind, digest))
