"""What a file's metadata say of when, where and with what it was made."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING, Any

from PIL.ExifTags import Base

from tamperlens.api.facts import Fact
from tamperlens.toolkit.metadata import metadata_of

if TYPE_CHECKING:
    from tamperlens.api.page import Exhibit

_PDF_DATE = re.compile(r"(?:D:)?(\d{8})(\d{6}|\d{4}|\d\d)?(?:(Z)|([-+]\d\d)'?(\d\d)?)?")


def container_facts(exhibit: Exhibit) -> Iterator[Fact]:
    values = _of_pdf(exhibit) if exhibit.format == "pdf" else _of_picture(exhibit)
    return (Fact(name, value) for name, value in values.items() if value)


def _of_picture(exhibit: Exhibit) -> dict[str, Any]:
    metadata = exhibit.cached(metadata_of)
    taken, offset = metadata.date(Base.DateTimeOriginal), metadata.text(Base.OffsetTimeOriginal)
    return {
        "taken_at": taken and (_moment(taken.isoformat() + offset) or taken.isoformat()),
        "place": metadata.place and dict(zip(("latitude", "longitude"), metadata.place, strict=True)),
        "device": metadata.device,
        "producer": metadata.text(Base.Software) or metadata.texts.get("Software"),
    }


def _of_pdf(exhibit: Exhibit) -> dict[str, Any]:
    from tamperlens.toolkit.pdf.documents import properties_of

    said = {key: value.replace("\0", "").strip() for key, value in exhibit.cached(properties_of).items()}
    return {
        "producer": said.get("Producer") or said.get("Creator"),
        "created_at": _pdf_date(said.get("CreationDate", "")),
        "modified_at": _pdf_date(said.get("ModDate", "")),
    }


def _pdf_date(text: str) -> str | None:
    if not (match := _PDF_DATE.match(text)):
        return _moment(text)
    day, time, utc, hours, minutes = match.groups("")
    return _moment(f"{day}T{time or '00'}{utc}{hours}{minutes}")


def _moment(text: str) -> str | None:
    """An ISO 8601 time in its usual form, with an offset from UTC only if it has one."""
    try:
        return datetime.fromisoformat(text).isoformat()
    except ValueError:
        return None
