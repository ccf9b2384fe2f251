"""What each coding of e-mail is taken apart into."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple


class Part(NamedTuple):
    """A file in a mail. `in_text` says that the mail's text may show it, as it does a signature's logo."""

    name: str
    data: bytes = b""
    in_text: bool = False
    error: str | None = None


class Forwarded(NamedTuple):
    """A mail in a mail."""

    name: str
    parts: Iterator[Part | Forwarded]
