"""Notes on a picture's EXIF and XMP: who saved the file, and what in them contradicts itself or the picture."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from PIL.ExifTags import GPS, Base

from tamperlens.toolkit.evidence import Evidence, not_checked
from tamperlens.toolkit.metadata import EDITORS, Metadata, exif_date
from tamperlens.toolkit.origin.cameras import SAVING_TIME
from tamperlens.toolkit.wording import quoted

if TYPE_CHECKING:
    from tamperlens import PageSummary

TIME_ZONES = timedelta(days=2)  # the GPS date is in UTC, and has no time of day


def metadata_notes(metadata: Metadata, page: PageSummary) -> Iterator[Evidence]:
    for summary in (*_history(metadata), *_contradictions(metadata, page), *_gaps(metadata, page)):
        yield Evidence("metadata", summary)
    if metadata.damaged:
        yield not_checked("metadata", "Some of the metadata is damaged or too long, and could not be read.")


def _history(metadata: Metadata) -> Iterator[str]:
    programs = [metadata.exif.get(Base.Software), metadata.exif.get(Base.ProcessingSoftware)]
    editors = [name for name in [*programs, *metadata.xmp["CreatorTool"]] if name and EDITORS.search(str(name))]
    if editors:
        yield f"The file was saved by editing software: {_listed(editors)}."
    if agents := metadata.xmp["softwareAgent"]:
        yield f"The XMP history lists {len(agents)} step{'s' * (len(agents) > 1)} in {_listed(agents)}."


def _listed(names: list[Any]) -> str:
    return ", ".join(list(dict.fromkeys(map(quoted, names)))[:3])


def _contradictions(metadata: Metadata, page: PageSummary) -> Iterator[str]:
    taken, digitised, saved = (
        metadata.date(tag) for tag in (Base.DateTimeOriginal, Base.DateTimeDigitized, Base.DateTime)
    )
    if taken:
        if saved and saved - taken > SAVING_TIME:
            yield f"The picture is dated {taken}, and the file was saved again on {saved}."
        if earlier := next((date for date in (saved, digitised) if date and taken - date > SAVING_TIME), None):
            yield f"The dates contradict each other: the file was written on {earlier}, but taken later, on {taken}."
        located = exif_date(f"{metadata.gps.get(GPS.GPSDateStamp)} 00:00:00")
        if located and abs(taken - located) > TIME_ZONES:
            yield f"The dates contradict each other: the camera's says {taken.date()}, and the GPS {located.date()}."
    width, height = metadata.exif.get(Base.ExifImageWidth), metadata.exif.get(Base.ExifImageHeight)
    stated = isinstance(width, int) and isinstance(height, int) and width and height
    if stated and {width, height} != {page.width, page.height}:
        yield (
            f"The metadata gives a size of {width}×{height}, but the picture is {page.width}×{page.height}: "
            "it was cropped or resized."
        )


def _gaps(metadata: Metadata, page: PageSummary) -> Iterator[str]:
    if page.kind == "photo" and not metadata.damaged and not metadata.device:
        yield "The file has no camera metadata. Messengers and websites routinely remove it."
    if any(address.startswith("http") for address in metadata.xmp["provenance"]):
        yield "The file points to C2PA content credentials on a server. They were not fetched."
    if metadata.animated:
        yield "The file is an animation. Only its first frame was examined."
