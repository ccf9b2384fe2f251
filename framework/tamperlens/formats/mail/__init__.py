"""E-mails: MIME (.eml) and Outlook's .msg. They have no pages, only attachments and pictures pasted into the text."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from tamperlens.api.errors import Unreadable
from tamperlens.api.hooks import Attachment
from tamperlens.api.limits import Limits
from tamperlens.api.page import Exhibit
from tamperlens.formats import signatures
from tamperlens.formats.bounds import too_large
from tamperlens.formats.mail import logos, mime, outlook, smime, tnef
from tamperlens.formats.mail.parts import ASK_AGAIN, ASK_FOR_FILE, Envelope, Forwarded, Part

MAX_FORWARDS = 20  # mails within mails
NOTHING_TO_SCREEN = (
    "The e-mail has no attachment, and no picture in its text but logos. Ask the sender for the files as attachments."
)
_STATIONERY = (b"BEGIN:VCARD", b"BEGIN:VCALENDAR")
_MOST_HEADER_BYTES = 1 << 20


def is_mail(exhibit: Exhibit) -> bool:
    return exhibit.format == "eml" or outlook.is_message(exhibit.path)


def envelope(path: Path) -> Envelope | None:
    """A mail's sender, subject and date, or None if the file is no mail. It parses the file: call it in a sandbox."""
    with path.open("rb") as file:
        format = signatures.format_of(file.read(signatures.HEAD_BYTES))
        if format == "eml":
            file.seek(0)
            return mime.envelope(file.read(_MOST_HEADER_BYTES))
    return outlook.envelope(path) if format == "msg" and outlook.is_message(path) else None


def unpack(exhibit: Exhibit, limits: Limits) -> Iterator[Attachment]:
    """The files in a mail. Those of a mail that it forwards have that mail's name as their folder."""
    parts = _parts_of(exhibit.path.read_bytes())
    if parts is None:
        raise Unreadable(signatures.OFFICE)
    found = False
    for attachment in _flattened(parts, limits, (), 0):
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


def _flattened(
    parts: Iterator[Part | Forwarded], limits: Limits, folders: tuple[str, ...], depth: int
) -> Iterator[Attachment]:
    for number, part in enumerate(parts, 1):
        # A sender chooses the name, so it may not add folders of its own.
        path = (*folders, " ".join(part.name.replace("/", "_").replace("\\", "_").split()) or f"part-{number}")
        name = "/".join(path)
        inner: Iterator[Part | Forwarded] | None
        try:
            if isinstance(part, Part) and smime.is_wrapped(part.data):
                inner, path = _signed(part), folders
            else:
                inner = part.parts if isinstance(part, Forwarded) else _parts_of(part.data)
            if inner is not None and depth >= MAX_FORWARDS:
                too_deep = f"The e-mail is nested too deeply: the limit is {MAX_FORWARDS} mails. {ASK_FOR_FILE}"
                yield Attachment(name, error=too_deep)
            elif inner is not None:
                yield from _flattened(inner, limits, path, depth + 1)
            elif isinstance(part, Part) and _is_evidence(part):
                within_limit = len(part.data) <= limits.file_bytes
                yield Attachment(name, part.data, part.error) if within_limit else too_large(name, limits)
        except Unreadable as error:
            yield Attachment(name, error=str(error))
        except MemoryError:
            raise
        except Exception:  # Parsers have no one error, and a damaged part must not lose the mail's other files.
            yield Attachment(name, error=f"This part of the e-mail is damaged. {ASK_AGAIN}")


def _signed(part: Part) -> Iterator[Part | Forwarded]:
    """What stands in the place of a signed wrapper: the mail's real body, or one file."""
    content = smime.content(part.data) or b""
    if signatures.starts_with_header(content):
        yield from mime.parts(content)
    elif content:
        yield Part(part.name.removesuffix(".p7m"), content)


def _is_evidence(part: Part) -> bool:
    """Contact cards and invitations come with honest mail, and are no evidence unless they carry a file."""
    if part.data.startswith(_STATIONERY):
        return b"\nATTACH" in part.data or signatures.format_of(part.data) is not None
    return not (part.in_text and logos.is_logo(part.data))
