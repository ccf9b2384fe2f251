"""What each coding of e-mail is taken apart into."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

ASK_FOR_FILE = "Ask the sender for the file as an ordinary attachment."
ASK_AGAIN = "Ask the sender for the e-mail again."
ENCRYPTED = "The e-mail is encrypted, so nothing in it was checked. Ask the sender for the files without encryption."


class Envelope(NamedTuple):
    """What a mail says of itself, none of which is verified. `date` is ISO 8601. What it does not say is None."""

    sender: str | None
    subject: str | None
    date: str | None


class Part(NamedTuple):
    """A file in a mail. `in_text` says that the mail's text shows it, as it does a signature's logo."""

    name: str
    data: bytes = b""
    in_text: bool = False
    error: str | None = None


class Forwarded(NamedTuple):
    """A mail in a mail."""

    name: str
    parts: Iterator[Part | Forwarded]
