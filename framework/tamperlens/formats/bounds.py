"""Refusals that are made from a header, before anything large is decoded."""

from tamperlens.api.errors import Unreadable
from tamperlens.api.hooks import Attachment
from tamperlens.api.limits import Limits

ASK_SMALLER = "Ask the sender for a smaller copy."
ASK_IN_PARTS = "Ask the sender for it in several smaller files."
ANIMATED = "This is an animation, and only one frame of it was checked. Ask the sender for a still picture."


def check_pixels(width: int, height: int, limits: Limits) -> None:
    if width < 1 or height < 1:
        raise ValueError("the picture has no size")
    if width * height > limits.pixels:
        raise Unreadable(
            f"The picture is too large: {width}×{height} is past the limit of {limits.pixels:,} pixels. {ASK_SMALLER}"
        )


def too_large(name: str, limits: Limits) -> Attachment:
    return Attachment(name, error=f"The file is too large: the limit is {limits.file_bytes:,} bytes. {ASK_IN_PARTS}")


def check_pages(count: int, limits: Limits) -> None:
    if count > limits.pages:
        raise Unreadable(f"The file has too many pages: the limit is {limits.pages:,} pages. {ASK_IN_PARTS}")


def check_number(number: int, count: int) -> None:
    if not 1 <= number <= count:
        raise Unreadable(f"The file has no page {number}.")
