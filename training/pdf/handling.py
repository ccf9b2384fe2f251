"""What honest people do to a PDF. Each function also takes a rectangle around an amount on the first page."""

import io
import subprocess
from collections.abc import Callable

import pikepdf
from pypdf import PdfWriter
from pypdf.annotations import FreeText
from reportlab.pdfgen.canvas import Canvas

from training.pdf.drawing import annotated, appended, merged, saved, text, with_appearance

Rectangle = tuple[float, float, float, float]
RED = "0.8 0 0 rg"


def compressed_by_qpdf(data: bytes, _: Rectangle | None = None) -> bytes:
    with pikepdf.open(io.BytesIO(data)) as pdf:
        pdf.docinfo["/Producer"] = "iLovePDF"
        pdf.save(packed := io.BytesIO(), object_stream_mode=pikepdf.ObjectStreamMode.generate, linearize=True)
    return packed.getvalue()


def compressed_by_ghostscript(data: bytes, _: Rectangle | None = None) -> bytes:
    options = ["-q", "-sDEVICE=pdfwrite", "-dPDFSETTINGS=/ebook", "-dLastPage=1", "-sstdout=%stderr"]
    return subprocess.run(["gs", *options, "-o", "-", "-"], input=data, capture_output=True, check=True).stdout


def printed_by_cairo(data: bytes, _: Rectangle | None = None) -> bytes:
    return subprocess.run(
        ["pdftocairo", "-pdf", "-l", "1", "-", "-"], input=data, capture_output=True, check=True
    ).stdout


def merged_and_numbered(data: bytes, _: Rectangle) -> bytes:
    writer = PdfWriter()
    for _ in range(2):
        writer.append(io.BytesIO(data), pages=(0, 1))
    return appended(saved(writer), text("000123", 520, 14, 9))


def highlighted(data: bytes, amount: Rectangle) -> bytes:
    return with_appearance(data, "Highlight", amount, "/Tint gs 1 1 0 rg 0 0 9999 9999 re f")


def blacked_out(data: bytes, amount: Rectangle) -> bytes:
    left, bottom, right, top = amount
    return appended(data, f"0 g {left} {bottom} {right - left} {top - bottom} re f")


def stamped_received(data: bytes, amount: Rectangle) -> bytes:
    """On an opaque label, which may hide anything."""

    def draw(canvas: Canvas) -> None:
        canvas.translate(amount[0] - 90, amount[1] - 30)
        canvas.addLiteral("1 g 0.8 0 0 RG 0 0 130 50 re B")
        canvas.setFillColorRGB(0.8, 0, 0)
        canvas.setFont("Helvetica-Bold", 14)
        canvas.drawString(8, 30, "RECEIVED")
        canvas.setFont("Courier", 10)
        canvas.drawString(8, 10, "02.01.2027")

    return merged(data, draw)


def stamped_paid(data: bytes, amount: Rectangle) -> bytes:
    """In black, right under an amount."""
    return appended(data, text("Paid 02.01.2027 EUR 120.00", amount[2] - 130, amount[1] - 12, 10))


def remarked(data: bytes, amount: Rectangle) -> bytes:
    _, bottom, right, top = amount
    return annotated(
        data,
        FreeText(text="my share 60.00", rect=(right + 4, bottom, right + 90, top), background_color=None),
        incremental=True,
    )


def amount_noted_in_red(data: bytes, amount: Rectangle) -> bytes:
    _, bottom, right, top = amount
    return with_appearance(
        data, "FreeText", (right + 9, bottom, right + 50, top), text("60.00", right + 10, bottom + 2, 9, RED)
    )


ALL: list[Callable[[bytes, Rectangle], bytes]] = [
    compressed_by_qpdf,
    compressed_by_ghostscript,
    printed_by_cairo,
    merged_and_numbered,
    highlighted,
    blacked_out,
    stamped_received,
    stamped_paid,
    remarked,
    amount_noted_in_red,
]
