"""E-mails: MIME (.eml) and Outlook's .msg. They have no pages, only attachments and pictures pasted into the text."""

from __future__ import annotations

from collections.abc import Iterator

from tamperlens.api.errors import Unreadable
from tamperlens.api.hooks import Attachment
from tamperlens.api.limits import Limits
from tamperlens.api.page import Exhibit
from tamperlens.formats import signatures
from tamperlens.formats.bounds import too_large
from tamperlens.formats.mail import logos, mime, outlook, tnef
from tamperlens.formats.mail.parts import Forwarded, Part

MAX_FORWARDS = 20  # mails within mails
NOTHING_TO_SCREEN = "The e-mail has no attachment, and no picture in its text but logos."
# Contact cards and invitations come with honest mail, and nobody submits them as evidence.
_STATIONERY = (b"BEGIN:VCARD", b"BEGIN:VCALENDAR")


def is_mail(exhibit: Exhibit) -> bool:
    return exhibit.format == "eml" or outlook.is_message(exhibit.path)


def unpack(exhibit: Exhibit, limits: Limits) -> Iterator[Attachment]:
    """The files in a mail. Those of a mail that it forwards have that mail's name as their folder."""
    parts = _parts_of(exhibit.path.read_bytes())
    if parts is None:
        raise Unreadable(signatures.OFFICE)
    found = False
    for attachment in _flattened(parts, limits, ()):
        found = True
        yield attachment
    if not found:
        raise Unreadable(NOTHING_TO_SCREEN)


def _parts_of(data: bytes) -> Iterator[Part | Forwarded] | None:
    """The parts of a mail in any of its codings, or None if this is no mail."""
    if data.startswith(tnef.SIGNATURE):
        return tnef.parts(data)
    format = signatures.format_of(data)
    if format == "msg" and outlook.is_message(data):
        return outlook.parts(data)
    return mime.parts(data) if format == "eml" else None


def _flattened(parts: Iterator[Part | Forwarded], limits: Limits, folders: tuple[str, ...]) -> Iterator[Attachment]:
    for number, part in enumerate(parts, 1):
        # A sender chooses the name, so it may not add folders of its own.
        path = (*folders, " ".join(part.name.replace("/", "_").replace("\\", "_").split()) or f"part-{number}")
        name = "/".join(path)
        try:
            inner = part.parts if isinstance(part, Forwarded) else _parts_of(part.data)
            if inner is not None and len(folders) >= MAX_FORWARDS:
                yield Attachment(name, error=f"The e-mail is nested too deeply: the limit is {MAX_FORWARDS} mails.")
            elif inner is not None:
                yield from _flattened(inner, limits, path)
            elif isinstance(part, Part) and _is_evidence(part):
                within_limit = len(part.data) <= limits.file_bytes
                yield Attachment(name, part.data, part.error) if within_limit else too_large(name, limits)
        except (OSError, ValueError, EOFError):  # one damaged mail in another must not lose that one's other files
            yield Attachment(name, error="The attached e-mail is damaged.")


def _is_evidence(part: Part) -> bool:
    return not (part.data.startswith(_STATIONERY) or (part.in_text and logos.is_logo(part.data)))
