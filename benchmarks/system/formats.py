"""Memory and time of reading, and refusals under a cap on both: `python -m benchmarks.system.formats`.

Each file is generated, and then read by a process of its own, on Linux.
"""

import io
import resource
import struct
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image

from tamperlens import Unreadable, read
from training.pdf.writer import FULL_PAGE, Pdf, text

CAPPED_BYTES, CAPPED_SECONDS = 1 << 30, 5  # address space, and processor time
SMALL_PAGE = (160, 200)


def picture(width: int, height: int, seed: int = 0) -> Image.Image:
    noise = np.random.default_rng(seed).integers(0, 256, (height // 8, width // 8, 3), np.uint8)
    return Image.fromarray(noise).resize((width, height), Image.Resampling.BILINEAR)


def saved(image: Image.Image, format: str, **options: object) -> bytes:
    image.save(packed := io.BytesIO(), format, **options)
    return packed.getvalue()


def scanned_pdf(pages: int, size: tuple[int, int] = (1000, 1400)) -> bytes:
    """Each page holds its own copy of a JPEG."""
    pdf, jpeg = Pdf(), saved(picture(*size), "jpeg")
    entries = (
        f"/Subtype/Image/Width {size[0]}/Height {size[1]}/BitsPerComponent 8/ColorSpace/DeviceRGB/Filter/DCTDecode"
    )
    for _ in range(pages):
        pdf.page(FULL_PAGE, Scan=pdf.stream(jpeg, entries))
    return pdf.save()


def long_tiff(pages: int) -> bytes:
    with tifffile.TiffWriter(packed := io.BytesIO()) as tiff:
        page = np.asarray(picture(*SMALL_PAGE))
        for _ in range(pages):
            tiff.write(page, compression="zlib", compressionargs={"level": 1}, metadata=None)
    return packed.getvalue()


def typeset_pdf(pages: int) -> bytes:
    """Born-digital A4 pages of 50 lines."""
    pdf = Pdf()
    for _ in range(pages):
        lines = (text(f"Card payment number {row}, 1,250.00 " * 2, 40, 40 + 15 * row) for row in range(50))
        pdf.page("".join(lines))
    return pdf.save().replace(b"[0 0 300 400]", b"[0 0 595 842]")


def long_files() -> Iterator[tuple[str, bytes]]:
    """Their pages are small, so that any cost which grows faster than their number shows."""
    for pages in (200, 2000):
        yield f"TIFF, {pages:,} small pages", long_tiff(pages)
        yield f"PDF, {pages:,} small scans", scanned_pdf(pages, SMALL_PAGE)


def admitted() -> Iterator[tuple[str, bytes]]:
    yield "PDF, 5 pages", scanned_pdf(5)
    yield "PDF, 200 pages", scanned_pdf(200)
    yield "PDF, 50 typeset pages", typeset_pdf(50)
    yield "JPEG, 20 MP", saved(picture(5160, 3872), "jpeg")
    yield "JPEG, 200 MP", saved(picture(16320, 12240), "jpeg")
    yield "TIFF, A3 at 600 dpi", saved(picture(7016, 9921), "tiff")


def refused() -> Iterator[tuple[str, bytes]]:
    small, vast = picture(64, 48), 60_000
    jpeg, png, gif, bmp, tiff = (saved(small, format) for format in ("jpeg", "png", "gif", "bmp", "tiff"))
    yield "empty", b""
    yield "text", b"Dear Sir or Madam\n" * 10**6
    yield "JPEG cut short", saved(picture(4000, 3000), "jpeg")[:500_000]
    yield "PDF cut short", scanned_pdf(5)[:500_000]
    yield "JPEG of 3.6 GP", jpeg.replace(struct.pack(">BHH", 8, 48, 64), struct.pack(">BHH", 8, vast, vast))
    header = b"IHDR" + struct.pack(">II", vast, vast) + png[24:29]
    yield "PNG of 3.6 GP", png[:12] + header + zlib.crc32(header).to_bytes(4) + png[33:]
    yield "GIF of 3.6 GP", gif.replace(struct.pack("<HH", 64, 48), struct.pack("<HH", vast, vast))
    yield "BMP of 3.6 GP", bmp[:18] + struct.pack("<II", vast, vast) + bmp[26:]
    for tag, length in ((256, 64), (257, 48)):
        tiff = tiff.replace(struct.pack("<HHII", tag, 4, 1, length), struct.pack("<HHII", tag, 4, 1, vast))
    yield "TIFF of 3.6 GP", tiff
    yield "PDF of 2.1 GP", scanned_pdf(1).replace(b"/Width 1000", b"/Width 1500000")
    pdf = Pdf()
    for _ in range(2001):
        pdf.page("")
    yield "PDF of 2,001 pages", pdf.save()


def report(path: str, capped: bool) -> None:
    if capped:
        resource.setrlimit(resource.RLIMIT_AS, (CAPPED_BYTES, CAPPED_BYTES))
        resource.setrlimit(resource.RLIMIT_CPU, (CAPPED_SECONDS, CAPPED_SECONDS))
    start = time.process_time()
    try:
        outcome = f"{sum(1 for _ in read(path))} read"
    except Unreadable as refusal:
        outcome = str(refusal)
    # `ru_maxrss` would count the parent's memory too.
    peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    print(f"{time.process_time() - start:6.2f} s {peak >> 10:5} MiB  {outcome}")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "exhibit")
        for capped, files in ((False, long_files()), (False, admitted()), (True, refused())):
            for name, content in files:
                path.write_bytes(content)
                print(f"{name:26}", end="", flush=True)
                code = f"from benchmarks.formats import report; report({str(path)!r}, {capped})"
                subprocess.run([sys.executable, "-c", code], check=True)


if __name__ == "__main__":
    main()
